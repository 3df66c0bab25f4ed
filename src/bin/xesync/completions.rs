//! `xesync completions`.

use anyhow::{Result, ensure};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::arguments::{self, Common};
use crate::{Exit, output};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Exit> {
    ensure!(common.output.is_none(), "the script goes to standard output; redirect that");
    let mut script: Vec<u8> = Vec::new();
    let mut command = arguments::Arguments::command();
    clap_complete::generate(arguments.shell, &mut command, "xesync", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(Exit::Success)
}
