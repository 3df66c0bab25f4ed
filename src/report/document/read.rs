//! From a saved file to its runs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Shard, printable};
use crate::report::{FORMAT_VERSION, LitmusCounts, Report};
use crate::{Error, Result};

const MAX_BYTES: u64 = 128 << 20;
const REMEDY: &str = "give a file that check, bench, litmus run or report wrote with --format json";

#[derive(Deserialize)]
struct Several {
    runs: Vec<Report>,
}

impl Document {
    /// Reads and merges files of JSON results.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Document> {
        let mut runs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            runs.extend(read_text(path).and_then(|text| parse(&text)).map_err(|problem| {
                Error::InvalidArgument(printable(&format!("{}: {problem}", path.display())))
            })?);
        }
        let mut document: Document = runs.into_iter().collect();
        document.audit_shards();
        Ok(document)
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read it: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} MiB; {REMEDY}", MAX_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as that".to_owned())
}

fn parse(text: &str) -> Result<Vec<Report>, String> {
    let text = text.trim_start_matches('\u{feff}');
    let json: Value = serde_json::from_str(text)
        .map_err(|error| format!("it is not complete JSON ({error}); {REMEDY}"))?;
    match json["format_version"].as_u64() {
        None => return Err(format!("it has no whole number as its format_version; {REMEDY}")),
        Some(version) if version > FORMAT_VERSION.into() => {
            return Err(format!(
                "it has format_version {version}, and this xesync reads up to {FORMAT_VERSION}; \
                 use a newer xesync"
            ));
        }
        Some(_) => {}
    }

    // Read from the text once more, so that an error has its line.
    let (runs, sources) = match json["runs"].as_array() {
        Some(sources) => (serde_json::from_str(text).map(|it: Several| it.runs), &sources[..]),
        None => (serde_json::from_str(text).map(|run| vec![run]), std::slice::from_ref(&json)),
    };
    if sources.is_empty() || sources.iter().any(|run| run["device"].is_null()) {
        return Err(format!("it holds no run on a device; {REMEDY}"));
    }
    let runs = runs.map_err(|error| error.to_string())?;
    runs.iter().zip(sources).try_for_each(|(run, source)| check_results(run, source))?;
    Ok(runs)
}

fn check_results(run: &Report, source: &Value) -> Result<(), String> {
    for part in &run.shards {
        Shard::new(part.index, part.count).map_err(|problem| format!("shards: {problem}"))?;
    }
    for (index, result) in run.results.iter().enumerate() {
        let source = &source["results"][index];
        // Serde takes flattened counts that it cannot read for counts that are not there.
        if result.litmus.is_none() && source.get("instances").is_some() {
            LitmusCounts::deserialize(source)
                .map_err(|error| format!("{}: {error}", result.name))?;
        }
    }
    Ok(())
}
