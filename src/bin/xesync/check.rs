//! `xesync check`, `bench` and `tune`.

use anyhow::Result;
use xesync::check::{self, Options};

use crate::arguments::{Check, Common, Tests, Tune};
use crate::output::{self, ReportOutput};
use crate::runs::{self, Job};
use crate::{Exit, targets};

pub fn check(common: &Common, arguments: &Check) -> Result<Exit> {
    let (tests, shard) = (&arguments.tests, arguments.fleet.shard);
    if tests.list {
        let mut checks = check::select(&tests.filters)?;
        shard.inspect(|shard| shard.keep_own(&mut checks));
        return list(&checks);
    }
    runs::run(common, &ReportOutput::for_run(common, arguments.strict, &[])?, || {
        let mut checks = check::select(&tests.filters)?;
        arguments.kernels.apply(&mut checks)?;
        Ok(Job { shard, ..Job::new(checks, targets::find(common, arguments.fleet)?) })
    })
}

/// Which benchmarks there are depends on the device.
pub fn bench(common: &Common, tests: &Tests) -> Result<Exit> {
    if tests.list {
        let device = targets::one(common)??;
        return list(&xesync::bench::select(device.info(), &tests.filters)?);
    }
    runs::run(common, &ReportOutput::for_run(common, false, &[])?, || {
        let target = targets::one(common)?;
        let checks = match &target {
            Ok(device) => xesync::bench::select(device.info(), &tests.filters)?,
            Err(_) => Vec::new(),
        };
        Ok(Job::new(checks, vec![target]))
    })
}

pub fn tune(common: &Common, arguments: &Tune) -> Result<Exit> {
    let searches = || xesync::bench::tune(&arguments.tests.filters, arguments.budget);
    if arguments.tests.list {
        return list(&searches()?);
    }
    runs::run(common, &ReportOutput::for_run(common, false, &[])?, || {
        Ok(Job::new(searches()?, vec![targets::one(common)?]))
    })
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
