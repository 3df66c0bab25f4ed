//! `xesync litmus run` and `xesync litmus list`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde_json::json;
use xesync::LitmusTest;
use xesync::check::{Check, litmus_suite};
use xesync::report::{FORMAT_VERSION, Status};

use super::files;
use crate::arguments::{Common, Format};
use crate::output::{self, Output, ReportOutput};
use crate::{Exit, check, open_queue, say};

const PREFIX: &str = "litmus/";

#[derive(Debug, Args)]
pub struct Arguments {
    /// A .litmus file, a folder to search for them, or the start of built-in tests' names, such as
    /// mp- or mc/ [default: every built-in test]
    #[arg(value_name = "NAME_FILE_OR_DIR")]
    tests: Vec<PathBuf>,
    /// Exit with 1 if a test is unproven
    #[arg(long)]
    strict: bool,
}

pub fn list(common: &Common) -> Result<Exit> {
    let suite = litmus_suite(&[PREFIX])?;
    Output::open(common)?.write(|format| match format {
        Format::Table => Ok(suite.iter().flat_map(|check| [check.name(), "\n"]).collect()),
        Format::Json => {
            let names: Vec<_> = suite.iter().map(|check| json!({ "name": check.name() })).collect();
            output::json(&json!({ "format_version": FORMAT_VERSION, "results": names }))
        }
    })?;
    Ok(Exit::Success)
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Exit> {
    let mut output = ReportOutput::open(common, arguments.strict)?;
    output.histograms = true;
    let Gathered { checks, refused } = gather(&arguments.tests)?;
    if checks.is_empty() {
        return Ok(Exit::BadInput);
    }
    let report = check::run(common, &open_queue(common)?, &checks, &output)?;
    let exit = check::conclude(&report, arguments.strict);
    if refused == 0 {
        return Ok(exit);
    }
    say(&format!("error: {refused} refused, as shown above"));
    let is_worse = report.error.is_some() || report.count(Status::Fail) > 0;
    Ok(if is_worse { exit } else { Exit::BadInput })
}

#[derive(Default)]
struct Gathered {
    checks: Vec<Check>,
    refused: usize,
}

fn gather(arguments: &[PathBuf]) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    if arguments.is_empty() {
        gathered.checks = litmus_suite(&[PREFIX])?;
    }
    for argument in arguments {
        if argument.exists() || argument.extension().is_some_and(|ending| ending == "litmus") {
            for file in files::expand(argument) {
                let added = file
                    .map_err(|refusal| refusal.error)
                    .and_then(|path| gathered.add_file(&path).map_err(|error| error.to_string()));
                added.unwrap_or_else(|error| gathered.refuse(&error));
            }
        } else {
            gathered.add_built_in(&argument.to_string_lossy());
        }
    }
    Ok(gathered)
}

impl Gathered {
    fn refuse(&mut self, error: &str) {
        say(&format!("error: {error}"));
        self.refused += 1;
    }

    fn has(&self, name: &str) -> bool {
        self.checks.iter().any(|check| check.name() == name)
    }

    fn add_built_in(&mut self, name: &str) {
        let filter = format!("{PREFIX}{}", name.strip_prefix(PREFIX).unwrap_or(name));
        let Ok(mut checks) = litmus_suite(&[filter]) else {
            return self.refuse(&format!(
                "{name}: there is no such file or folder, and no built-in test's name begins so; \
                 see xesync litmus list"
            ));
        };
        checks.retain(|check| !self.has(check.name()));
        self.checks.extend(checks);
    }

    /// Results are told apart by name, so a second test of the same name gets its file's too.
    fn add_file(&mut self, path: &Path) -> xesync::Result<()> {
        let test = LitmusTest::read(path)?;
        let name = format!("{PREFIX}{}", test.name());
        let longer = format!("{name} ({})", path.display());
        if let Some(name) = [name, longer].into_iter().find(|name| !self.has(name)) {
            self.checks.push(Check::litmus(&name, &test)?);
        }
        Ok(())
    }
}
