//! The `xesync` command: arguments, progress and exit codes.

mod arguments;
mod check;
mod compile;
mod completions;
mod devices;
mod litmus;
mod memory;
mod output;
mod runs;
mod saved;
mod signals;
mod targets;
mod unparsed;
mod verdict;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use xesync::Error;

use arguments::{Arguments, Command};

/// The process's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    TestFailed = 1,
    BadInput = 2,
    DeviceFailed = 3,
}

fn main() -> ExitCode {
    let Arguments { command, common } =
        Arguments::try_parse().unwrap_or_else(|error| unparsed::exit(&error));
    let outcome = match command {
        Command::Devices => devices::run(&common),
        Command::Check(arguments) => check::check(&common, &arguments),
        Command::Litmus(command) => litmus::run(&common, &command),
        Command::Bench(tests) => check::bench(&common, &tests),
        Command::Tune(arguments) => check::tune(&common, &arguments),
        Command::Report(arguments) => saved::report(&common, &arguments),
        Command::Compare(arguments) => saved::compare(&common, &arguments),
        Command::Compile(arguments) => compile::run(&common, &arguments),
        Command::Completions(arguments) => completions::run(&common, &arguments),
    };
    let exit = outcome.unwrap_or_else(|error| {
        say(&format!("error: {error:#}"));
        match error.downcast_ref::<Error>() {
            None | Some(Error::InvalidArgument(_) | Error::Litmus(_)) => Exit::BadInput,
            Some(_) => Exit::DeviceFailed,
        }
    });
    ExitCode::from(exit as u8)
}

/// Writes a line to standard error, which may be closed.
fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
