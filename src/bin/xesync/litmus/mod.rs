//! `xesync litmus`.

mod files;
mod model;
mod tune;

use anyhow::Result;
use clap::Subcommand;

use crate::Exit;
use crate::arguments::Common;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Say what the OpenCL memory model allows of .litmus files; needs no device
    Model(model::Arguments),
    /// Search for the stress that provokes this device, and save it for later runs
    Tune(tune::Arguments),
}

pub fn run(common: &Common, command: &Command) -> Result<Exit> {
    match command {
        Command::Model(arguments) => model::run(common, arguments),
        Command::Tune(arguments) => tune::run(common, arguments),
    }
}
