//! `xesync report` and `xesync compare`, which work on saved results and need no device.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use xesync::report::document::{Comparison, Document, printable};

use crate::arguments::{Common, Format};
use crate::output::{self, Output, ReportOutput};
use crate::{Exit, memory, say, verdict};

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
    memory::limit();
    let document = Document::read(&arguments.files)?;
    let mut output =
        ReportOutput::for_saved(common, arguments.strict, &arguments.files, &document)?;
    output.histograms = arguments.histograms;
    output.write(&document)?;
    document.warnings().iter().for_each(|warning| say(&format!("warning: {}", printable(warning))));
    Ok(verdict::of_runs(&document, arguments.strict))
}

pub fn compare(common: &Common, arguments: &Compare) -> Result<Exit> {
    memory::limit();
    let output = Output::for_saved(common, &[arguments.old.clone(), arguments.new.clone()])?;
    let (old, new) = (Document::read(&[&arguments.old])?, Document::read(&[&arguments.new])?);
    let comparison = Comparison::new(old, new, arguments.partial);
    output.write(|format| match format {
        Format::Table => Ok(comparison.to_table()),
        Format::Json => output::json(&comparison),
    })?;
    Ok(verdict::of_comparison(&comparison))
}
