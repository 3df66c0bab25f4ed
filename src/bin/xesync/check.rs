//! `xesync check`, `bench` and `tune`.

use anyhow::Result;
use xesync::check::{self, Options};

use crate::arguments::{Check, Common, Tests, Tune};
use crate::output::{self, ReportOutput};
use crate::runs::Job;
use crate::{Exit, targets};

pub fn check(common: &Common, arguments: &Check) -> Result<Exit> {
    let mut checks = check::select(&arguments.tests.filters)?;
    let shard = arguments.fleet.shard;
    if arguments.tests.list {
        shard.inspect(|shard| shard.keep_own(&mut checks));
        return list(&checks);
    }
    let output = ReportOutput::open(common, arguments.strict)?;
    arguments.kernels.apply(&mut checks)?;
    Job { shard, ..Job::new(checks) }.run(common, &targets::find(common, arguments.fleet)?, &output)
}

pub fn bench(common: &Common, tests: &Tests) -> Result<Exit> {
    let output = ReportOutput::open(common, false)?;
    let targets = targets::one(common)?;
    // Which benchmarks there are depends on the device.
    let checks = match &targets {
        [Ok(device)] => xesync::bench::select(device.info(), &tests.filters)?,
        [Err(error)] if tests.list => return Err(error.clone().into()),
        [Err(_)] => Vec::new(),
    };
    if tests.list {
        return list(&checks);
    }
    Job::new(checks).run(common, &targets, &output)
}

pub fn tune(common: &Common, arguments: &Tune) -> Result<Exit> {
    let checks = xesync::bench::tune(&arguments.tests.filters, arguments.budget)?;
    if arguments.tests.list {
        return list(&checks);
    }
    let output = ReportOutput::open(common, false)?;
    Job::new(checks).run(common, &targets::one(common)?, &output)
}

/// What the command line asks of each test.
pub fn options(common: &Common) -> Options {
    let mut options = Options::default();
    options.seed = common.seed;
    options.duration = common.duration.unwrap_or(options.duration);
    options
}

fn list(checks: &[check::Check]) -> Result<Exit> {
    output::print(&checks.iter().flat_map(|check| [check.name(), "\n"]).collect::<String>())?;
    Ok(Exit::Success)
}
