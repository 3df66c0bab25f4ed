//! `xesync completions`.

use anyhow::{Result, ensure};
use clap::Args;
use clap_complete::Shell;

use crate::exit::Exit;
use crate::options::Common;
use crate::output;

#[derive(Debug, Args)]
pub struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

/// Prints the script for `command`, which describes the whole command line.
pub fn run(common: &Common, arguments: &Arguments, mut command: clap::Command) -> Result<Exit> {
    ensure!(common.output.is_none(), "the script goes to standard output; redirect that");
    let mut script: Vec<u8> = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "xesync", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(Exit::Success)
}
