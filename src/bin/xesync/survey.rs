//! `xesync survey`: one run that shows what a card does, in a file that can be made public.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use xesync::bench;

use crate::check::{Tests, list};
use crate::exit::Exit;
use crate::messages::say;
use crate::options::{Common, seconds};
use crate::output::ReportOutput;
use crate::runs::{self, Agenda};
use crate::targets;

const USUAL_FILE: &str = "xesync-survey.json";

#[derive(Debug, Args)]
pub struct Arguments {
    #[command(flatten)]
    tests: Tests,
    /// About how long to take in all; the litmus suite gets what the checks and benchmarks leave
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "300")]
    budget: Duration,
}

pub fn run(common: &Common, Arguments { tests, budget }: &Arguments) -> Result<Exit> {
    if tests.list {
        return list(&bench::survey(targets::one(common)??.info(), &tests.filters, *budget)?);
    }
    let file = common.output.as_deref().unwrap_or(Path::new(USUAL_FILE));
    let output = ReportOutput::for_survey(common, file)?;
    let agenda = || -> Result<Agenda> {
        let (checks, target) = match targets::one(common)? {
            Ok(device) => (bench::survey(device.info(), &tests.filters, *budget)?, Ok(device)),
            Err(absence) if common.output.is_none() && file.exists() => {
                say(&format!(
                    "{USUAL_FILE} is left as it was. To save this failure, give --output."
                ));
                return Err(absence.into());
            }
            Err(absence) => (Vec::new(), Err(absence)),
        };
        Ok(Agenda::new(checks, vec![target]))
    };
    // A slip in the arguments must not cost an earlier survey, whose file the user has not named.
    let checked = common.output.is_none().then(agenda).transpose()?;
    let exit = runs::run(common, &output, || checked.map_or_else(agenda, Ok))?;
    say(&format!(
        "Open {} to look at the results. To report them, attach {}, which holds no user name, \
         host name or home path. Nothing has been sent anywhere.",
        file.with_extension("html").display(),
        file.display()
    ));
    Ok(exit)
}
