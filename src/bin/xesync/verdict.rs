//! From results to the exit code, with a line on standard error for each thing that is wrong.

use xesync::report::document::{Document, Shard, is_idle, place};
use xesync::report::{Report, Status};

use crate::{Exit, say};

/// For runs that have just ended. One shard of several may rightly have nothing to run.
pub fn of_fresh(document: &Document, strict: bool, shard: Option<Shard>) -> Exit {
    let may_idle = shard.is_some_and(Shard::is_one_of_several);
    worst(document, strict, |_| may_idle)
}

/// For runs that were read from files. A missing shard is bad input, unless there is worse.
pub fn of_saved(document: &Document, strict: bool) -> Exit {
    let exit = worst(document, strict, |run| document.may_be_idle(run));
    let gaps: Vec<&String> = document.gaps().collect();
    gaps.iter().for_each(|gap| complain(gap));
    if exit == Exit::Success && !gaps.is_empty() { Exit::BadInput } else { exit }
}

fn worst(document: &Document, strict: bool, may_idle: impl Fn(&Report) -> bool) -> Exit {
    let exits = document.runs().iter().filter_map(|run| {
        let (exit, message) = fault(run, strict, may_idle(run))?;
        match document.runs() {
            [_] => complain(&message),
            _ => complain(&format!("{}: {message}", place(run))),
        }
        Some(exit)
    });
    exits.max_by_key(|&exit| exit as u8).unwrap_or(Exit::Success)
}

fn fault(run: &Report, strict: bool, may_idle: bool) -> Option<(Exit, String)> {
    let names = |status: Status| {
        let results = run.results.iter().filter(|result| result.status == status);
        results.map(|result| result.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    Some(if let Some(error) = &run.error {
        (Exit::DeviceFailed, error.clone())
    } else if run.count(Status::Fail) > 0 {
        (Exit::TestFailed, format!("failed: {}", names(Status::Fail)))
    } else if !run.errors.is_empty() {
        let files: Vec<_> = run.errors.iter().map(|refusal| refusal.file.as_str()).collect();
        (Exit::BadInput, format!("refused: {}", files.join(", ")))
    } else if strict && run.count(Status::Unproven) > 0 {
        (Exit::TestFailed, format!("unproven, with --strict: {}", names(Status::Unproven)))
    } else if run.interrupted {
        (Exit::DeviceFailed, "the run was interrupted".to_owned())
    } else if is_idle(run) && !may_idle {
        (Exit::DeviceFailed, "this device can run none of these tests".to_owned())
    } else {
        return None;
    })
}

fn complain(message: &str) {
    say(&format!("error: {}", message.replace(|c: char| c.is_control() && c != '\n', " ")));
}
