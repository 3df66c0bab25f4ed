//! What `xesync check` does, from a program of your own. The arguments are its filters.

use std::process::ExitCode;

use xesync::Queue;
use xesync::check::{self, Options};
use xesync::report::Status;

fn main() -> xesync::Result<ExitCode> {
    let filters: Vec<String> = std::env::args().skip(1).collect();
    let report =
        check::run(&Queue::open()?, &check::select(&filters)?, &Options::default(), |_| {});
    print!("{}", report.to_table());

    let passed = report.count(Status::Pass) > 0 && report.count(Status::Fail) == 0;
    Ok(if passed && report.error.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
