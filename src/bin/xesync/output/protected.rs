//! The files that `--output` must not replace.
//!
//! The command's inputs are not all of them. Given `--output tests/*`, the shell makes the first
//! file the output and only the others inputs, so that one has to be known by what it is.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use xesync::report::document::Document;
use xesync::{LitmusTest, files};

/// A file of tuning is far shorter than this.
const MOST_TUNING_BYTES: u64 = 1 << 20;

fn refuse(output: &Path, why: &str) -> Result<()> {
    bail!("will not write {}: {why}; give --output a file of its own", output.display())
}

/// Fails if `output` is one of `inputs`, by whatever name.
pub fn check_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    // A terminal can be read and written at once.
    match inputs.iter().find(|input| output.is_file() && files::is_same(output, input)) {
        Some(input) => refuse(output, &format!("it is the input {}", input.display())),
        None => Ok(()),
    }
}

/// Fails if `file`, which `output` leads to, is of a kind that xesync reads and no output is.
pub fn check_kind(output: &Path, file: &Path) -> Result<()> {
    if has_litmus_ending(output) || has_litmus_ending(file) {
        refuse(output, "a file that ends in .litmus is a litmus test")
    } else if is_litmus_test(file) {
        refuse(output, "it is a litmus test")
    } else if is_tuning(file) {
        refuse(output, "it holds a device's tuning")
    } else {
        Ok(())
    }
}

pub fn has_litmus_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("litmus"))
}

/// One with a mistake in it still has its header.
fn is_litmus_test(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    start.trim_start_matches('\u{feff}').split_whitespace().next() == Some("OPENCL")
        || LitmusTest::read(path).is_ok()
}

fn is_tuning(path: &Path) -> bool {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "it only matters that the fields are there")]
    struct Tuning {
        format_version: u32,
        driver_version: String,
        value: IgnoredAny,
    }
    File::open(path).is_ok_and(|file| {
        serde_json::from_reader::<_, Tuning>(BufReader::new(file.take(MOST_TUNING_BYTES))).is_ok()
    })
}

/// Fails if `output` holds saved results, which a command that only shows `inputs` would lose.
/// `merged` is what it is to hold, if that is saved results again.
pub fn check_results(output: &Path, inputs: &[PathBuf], merged: Option<&Document>) -> Result<()> {
    if merged.is_some() && !may_be_first_of_pattern(output, inputs) {
        return Ok(());
    }
    let Ok(saved) = Document::read(&[output]) else { return Ok(()) };
    match merged {
        None => refuse(output, "it holds saved results"),
        Some(merged) if is_earlier_merge(&saved, merged, inputs) => Ok(()),
        Some(_) => bail!(
            "will not write {}: it holds saved results, and may be the first of the files that a \
             pattern stood for; to replace it, put --output after the inputs",
            output.display()
        ),
    }
}

/// Whether the command line is what a shell makes of `--output *.json`.
fn may_be_first_of_pattern(output: &Path, inputs: &[PathBuf]) -> bool {
    let Some(next) = inputs.first() else { return false };
    let words: Vec<OsString> = std::env::args_os().collect();
    let expansion = ["--output".as_ref(), output.as_os_str(), next.as_os_str()];
    // A shell sorts by bytes, or as a dictionary does.
    let letters = |path: &Path| {
        path.to_string_lossy().to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
    };
    words.windows(3).any(|words| words == expansion)
        && output.extension() == next.extension()
        && (output.as_os_str() < next.as_os_str() || letters(output) < letters(next))
}

/// Whether `saved` is what the same command made before, and so not one more of its `inputs`.
fn is_earlier_merge(saved: &Document, merged: &Document, inputs: &[PathBuf]) -> bool {
    fn names(document: &Document) -> Vec<&str> {
        let results = document.runs().iter().flat_map(|run| &run.results);
        let mut names: Vec<&str> = results.map(|result| result.name.as_str()).collect();
        names.sort_unstable();
        names
    }
    let has_fewer = |input: &PathBuf| {
        input.is_file() && Document::read(&[input]).is_ok_and(|it| names(&it) != names(saved))
    };
    saved.runs() == merged.runs() || names(saved) == names(merged) && inputs.iter().all(has_fewer)
}
