//! `xesync litmus tune`.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::exit::Exit;
use crate::options::{Common, seconds};
use crate::output::ReportOutput;
use crate::runs::{self, Agenda};
use crate::targets;

#[derive(Debug, Args)]
pub struct Arguments {
    /// How long the whole search may take, compiling aside
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "150")]
    budget: Duration,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Exit> {
    runs::run(common, &ReportOutput::for_run(common, false, &[])?, || {
        ensure!(
            common.duration.is_none(),
            "--duration is for one test; give the search a --budget"
        );
        let steps = xesync::check::litmus_tuning(arguments.budget)?;
        Ok(Agenda::new(steps, vec![targets::one(common)?]))
    })
}
