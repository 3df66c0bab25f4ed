//! The files that `--output` must not replace.
//!
//! The command's inputs are not all of them. Given `--output tests/*`, the shell makes the first
//! file the output and only the others inputs, so that one has to be known by what it is.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use xesync::files;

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

/// Fails if `file`, which `output` leads to, is a litmus test or a tuning file.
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

/// Even a test with a mistake in it begins with its header or with a comment, and no output does.
fn is_litmus_test(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = open_text(path).map(|text| text.take(64).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start).replace('\0', "");
    ["(*", "/*", "//"].iter().any(|comment| start.starts_with(comment))
        || start.split_whitespace().next().is_some_and(|it| it.eq_ignore_ascii_case("OPENCL"))
}

/// The file from its first visible ASCII character, which is after any byte-order mark.
fn open_text(path: &Path) -> Option<impl BufRead> {
    let mut text = BufReader::new(File::open(path).ok()?);
    while !text.fill_buf().ok()?.first()?.is_ascii_graphic() {
        text.consume(1);
    }
    Some(text)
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

/// Fails if `output` holds results that may be the only copy, and a command that reads the saved
/// results in `inputs` would lose them. Only a merge, which is saved results again, may replace them.
pub fn check_results(output: &Path, inputs: &[PathBuf], is_merge: bool) -> Result<()> {
    let Some(sources) = sources_of_results(output) else { return Ok(()) };
    if !is_merge {
        return refuse(output, "it holds saved results");
    }
    // No pattern stands for a file that is not there.
    let is_made_again = names(inputs).iter().any(|name| sources.contains(name))
        || !sources.is_empty() && !inputs.iter().any(|input| input.exists());
    if !is_made_again && may_be_first_of_pattern(output, inputs) {
        bail!(
            "will not write {}: it holds saved results, and may be the first of the files that a \
             pattern stood for; to replace it, put --output after the inputs",
            output.display()
        )
    }
    Ok(())
}

/// The files' names without their folders, as a merge records them.
pub fn names(files: &[PathBuf]) -> Vec<String> {
    let names = files.iter().filter_map(|file| file.file_name());
    names.map(|name| name.to_string_lossy().into_owned()).collect()
}

/// Whether an input follows `output`, as when a shell expands `--output *.json`.
fn may_be_first_of_pattern(output: &Path, inputs: &[PathBuf]) -> bool {
    let words: Vec<OsString> = std::env::args_os().collect();
    words.windows(3).any(|it| {
        it[0] == "--output" && it[1] == output && inputs.iter().any(|input| it[2] == *input)
    })
}

/// If it holds results, the names of the files that they were merged from; a run's own have none.
/// JSON that cannot be read may be results too.
fn sources_of_results(path: &Path) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Saved {
        device: Option<IgnoredAny>,
        runs: Option<IgnoredAny>,
        merged_from: Option<Vec<String>>,
    }
    let mut text = open_text(path)?;
    text.fill_buf().ok().filter(|start| start.starts_with(b"{"))?;
    let Ok(saved) = serde_json::from_reader::<_, Saved>(text) else { return Some(Vec::new()) };
    match saved.merged_from {
        // A merge of no files is the error that a failed one has left.
        Some(sources) => Some(sources).filter(|it| !it.is_empty()),
        None => saved.device.or(saved.runs).map(|_| Vec::new()),
    }
}
