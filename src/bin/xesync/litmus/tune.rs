//! `xesync litmus tune`.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::arguments::{Common, seconds};
use crate::output::ReportOutput;
use crate::runs::Job;
use crate::{Exit, targets};

#[derive(Debug, Args)]
pub struct Arguments {
    /// How long the whole search may take, compiling aside
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "150")]
    budget: Duration,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Exit> {
    ensure!(common.duration.is_none(), "--duration is for one test; give the search a --budget");
    let output = ReportOutput::open(common, false)?;
    let steps = xesync::check::litmus_tuning(arguments.budget)?;
    Job::new(steps).run(common, &targets::one(common)?, &output)
}
