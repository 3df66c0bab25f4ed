//! `xesync check`, `bench` and `tune`.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use xesync::Queue;
use xesync::check::{self, Options, Progress};
use xesync::report::document::Document;
use xesync::report::{Refusal, Report, Status};

use crate::arguments::{Check, Common, Tests, Tune};
use crate::output::{self, ReportOutput};
use crate::signals::Signals;
use crate::{Exit, open_queue, say};

pub fn check(common: &Common, arguments: &Check) -> Result<Exit> {
    let checks = check::select(&arguments.tests.filters)?;
    if arguments.tests.list {
        return list(&checks);
    }
    let output = ReportOutput::open(common, arguments.strict)?;
    let report = run(common, &open_queue(common)?, &checks, &output)?;
    Ok(conclude(&report, arguments.strict))
}

pub fn bench(common: &Common, tests: &Tests) -> Result<Exit> {
    let output = ReportOutput::open(common, false)?;
    let queue = open_queue(common)?;
    let checks = xesync::bench::select(queue.info(), &tests.filters)?;
    if tests.list {
        return list(&checks);
    }
    Ok(conclude(&run(common, &queue, &checks, &output)?, false))
}

pub fn tune(common: &Common, arguments: &Tune) -> Result<Exit> {
    let checks = xesync::bench::tune(&arguments.tests.filters, arguments.budget)?;
    if arguments.tests.list {
        return list(&checks);
    }
    let output = ReportOutput::open(common, false)?;
    Ok(conclude(&run(common, &open_queue(common)?, &checks, &output)?, false))
}

fn list(checks: &[check::Check]) -> Result<Exit> {
    output::print(&checks.iter().flat_map(|check| [check.name(), "\n"]).collect::<String>())?;
    Ok(Exit::Success)
}

/// Runs `checks` and writes their results. After Ctrl-C it writes those so far, and never returns.
pub fn run(
    common: &Common,
    queue: &Queue,
    checks: &[check::Check],
    output: &ReportOutput,
) -> Result<Report> {
    run_despite(&[], common, queue, checks, output)
}

/// As [`run`], with `refusals` in the report.
pub fn run_despite(
    refusals: &[Refusal],
    common: &Common,
    queue: &Queue,
    checks: &[check::Check],
    output: &ReportOutput,
) -> Result<Report> {
    let mut options = Options::default();
    options.seed = common.seed;
    options.duration = common.duration.unwrap_or(options.duration);

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(checks.len() as u64).with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_secs(1));
    }
    let finish = |report: &Report| {
        bar.finish_and_clear();
        queue.context().warnings().iter().for_each(|warning| say(&format!("warning: {warning}")));
        output.write(&Document::from_iter([report.clone()]))
    };

    // What is written if a test cannot be stopped.
    let so_far = Mutex::new(check::run(queue, &[], &options, |_| {}));
    let so_far = || so_far.lock().unwrap_or_else(PoisonError::into_inner);
    let rescue = || {
        let mut report = so_far().clone();
        report.interrupted = true;
        report.errors = refusals.to_vec();
        finish(&report).unwrap_or_else(|error| say(&format!("error: {error:#}")));
    };
    let observe = |progress: Progress<'_>| match progress {
        Progress::Started(name) => bar.set_message(name.to_owned()),
        Progress::Finished(result) => {
            so_far().results.push(result.clone());
            bar.inc(1);
            // A log gets a line for each test, in place of the bar.
            if bar.is_hidden() {
                let (done, total) = (bar.position(), checks.len());
                say(&format!("[{done}/{total}] {}: {}", result.name, result.status));
            }
        }
        _ => {}
    };

    let signals = Signals::get();
    let work = || check::run(queue, checks, &options, observe);
    let mut report = signals.watch(work, || check::interrupt(queue), rescue);
    report.errors = refusals.to_vec();
    // A signal must not hide that the results were not saved.
    let written = finish(&report);
    if let (Err(error), true) = (&written, report.interrupted) {
        say(&format!("error: {error:#}"));
    }
    signals.release();
    written?;
    Ok(report)
}

/// The exit code for `report`, with a line on standard error unless it is success.
pub fn conclude(report: &Report, strict: bool) -> Exit {
    let names = |status: Status| {
        let results = report.results.iter().filter(|result| result.status == status);
        results.map(|result| result.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let (exit, message) = if let Some(error) = &report.error {
        (Exit::DeviceFailed, error.clone())
    } else if report.count(Status::Fail) > 0 {
        (Exit::TestFailed, format!("failed: {}", names(Status::Fail)))
    } else if !report.errors.is_empty() {
        let files: Vec<_> = report.errors.iter().map(|refusal| refusal.file.as_str()).collect();
        (Exit::BadInput, format!("refused: {}", files.join(", ")))
    } else if strict && report.count(Status::Unproven) > 0 {
        (Exit::TestFailed, format!("unproven, with --strict: {}", names(Status::Unproven)))
    } else if report.interrupted {
        (Exit::DeviceFailed, "the run was interrupted".to_owned())
    } else if report.count(Status::Skipped) == report.results.len() {
        (Exit::DeviceFailed, "this device can run none of these tests".to_owned())
    } else {
        return Exit::Success;
    };
    say(&format!("error: {}", message.replace(|c: char| c.is_control() && c != '\n', " ")));
    exit
}
