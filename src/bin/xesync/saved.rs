//! `xesync report` and `xesync compare`, which work on saved results and need no device.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use xesync::Error;
use xesync::report::FORMAT_VERSION;
use xesync::report::document::{Comparison, Document, printable, run_without_device};

use crate::exit::Exit;
use crate::messages::say;
use crate::options::{Common, Format, ReportFormat};
use crate::output::{self, Output, ReportOutput};
use crate::{memory, targets, verdict};

#[derive(Debug, Args)]
pub struct Report {
    /// Files written with --format json
    #[arg(value_name = "RESULTS.json", required = true)]
    files: Vec<PathBuf>,
    /// Print each litmus test's final states before the table
    #[arg(long)]
    histograms: bool,
    /// Count as a failure an unproven or skipped test, and a CPU that was not named
    #[arg(long)]
    strict: bool,
}

#[derive(Debug, Args)]
pub struct Compare {
    /// The earlier results
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The later ones
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// The later run left tests out on purpose, so those that it lacks are no loss
    #[arg(long)]
    partial: bool,
}

pub fn report(common: &Common, arguments: &Report) -> Result<Exit> {
    let mut output = ReportOutput::for_report(common, arguments.strict, &arguments.files)?;
    output.histograms = arguments.histograms;
    let record = |cause: &str| record_failed_report(common, &output, cause);
    let document = read(common, &arguments.files, record, || Document::read(&arguments.files))?;
    output.write(&document)?;
    document.warnings().iter().for_each(|warning| say(&format!("warning: {}", printable(warning))));
    Ok(verdict::of_runs(&document, arguments.strict))
}

pub fn compare(common: &Common, arguments: &Compare) -> Result<Exit> {
    let inputs = [arguments.old.clone(), arguments.new.clone()];
    let output = Output::for_saved(common, &inputs)?;
    let (old, new) = read(
        common,
        &inputs,
        |cause| record_failed_comparison(&output, cause),
        || Ok((Document::read(&[&arguments.old])?, Document::read(&[&arguments.new])?)),
    )?;
    let comparison = Comparison::new(old, new, arguments.partial);
    output.write(|format| match format {
        Format::Table => Ok(comparison.to_table()),
        Format::Json => output::json(&comparison),
    })?;
    Ok(verdict::of_comparison(&comparison))
}

/// Calls `read_inputs`. If the command does not reach its end, `record` will have written the cause
/// to the output's file, so that an earlier answer there cannot be taken for this one.
fn read<T>(
    common: &Common,
    inputs: &[PathBuf],
    record: impl Fn(&str) -> Result<()>,
    read_inputs: impl FnOnce() -> xesync::Result<T>,
) -> Result<T> {
    // What comes through a pipe may be drawn from the JSON that is to be replaced.
    let is_piped = inputs.iter().any(|input| input.exists() && !input.is_file());
    if !is_piped || common.format() != ReportFormat::Json {
        // Nothing can be written once memory has run out, so this is written in advance. If writing
        // fails for a lasting reason, the final write reports it.
        let _ = record("xesync ran out of memory, was stopped, or has not finished yet");
    }
    memory::limit();
    Ok(read_inputs().inspect_err(|error| drop(record(&error.to_string())))?)
}

pub fn record_failed_report(common: &Common, output: &ReportOutput, cause: &str) -> Result<()> {
    let unread = Error::NoDevice("no results were read".to_owned());
    let mut run = run_without_device(common.seed, targets::backend(common), &unread);
    run.error = Some(format!("reading the saved results: {cause}"));
    output.write_interim(|| Document::from_iter([run])).inspect_err(|_| output.erase())
}

pub fn record_failed_comparison(output: &Output, cause: &str) -> Result<()> {
    let failure = format!("nothing was compared: {}", printable(cause));
    output.write_interim(|format| match format {
        Format::Table => Ok(format!("error: {failure}\n")),
        Format::Json => output::json(&json!({
            "format_version": FORMAT_VERSION,
            "new_failures": [failure],
            "lost_evidence": [],
            "devices": [],
        })),
    })
}
