//! The litmus tests, as checks.

use super::{Check, Options};
use crate::litmus::experiment::Experiment;
use crate::litmus::fences::{FenceTest, TESTS};
use crate::litmus::suite::{BuiltIn, SUITE};
use crate::report::TestResult;
use crate::{Error, LitmusTest, Queue, Result};

const COMMAND: &str = "litmus run";

/// The files of the suite that `xesync check` runs too: the patterns that our kernels rely on.
const SELECTION: [&str; 6] = [
    "litmus/barrier-readers-local",
    "litmus/grid-barrier",
    "litmus/grid-roll-call",
    "litmus/look-back-fallback",
    "litmus/look-back-words",
    "litmus/sort-last-group",
];

/// For `xesync check`, which keeps no mutation score.
pub(super) fn checks() -> Vec<Check> {
    let selected = SUITE.iter().filter(|test| SELECTION.contains(&test.name));
    let unscored = |Check { name, body, .. }: Check| {
        Check::new(name, move |queue, options| {
            let mut result = body(queue, options)?;
            result.litmus.iter_mut().for_each(|counts| counts.mutants.clear());
            Ok(result)
        })
    };
    TESTS.iter().map(fence_test).chain(selected.map(built_in)).map(unscored).collect()
}

/// The built-in tests of `xesync litmus run` whose names begin with one of `filters`; with none,
/// all of them. A filter that matches nothing is an error.
pub fn litmus_suite(filters: &[impl AsRef<str>]) -> Result<Vec<Check>> {
    let fence_tests = TESTS.iter().filter(|test| test.name.starts_with("litmus/"));
    let checks = fence_tests.map(fence_test).chain(SUITE.iter().map(built_in));
    super::filter(checks.map(|check| Check { command: COMMAND, ..check }).collect(), filters)
}

impl Check {
    /// Runs `test` beside controls made by weakening it, and calls the result `name`.
    ///
    /// This asks the memory model, and fails only if the test is past one of its limits. A test
    /// that one device cannot run gives a check that is skipped.
    pub fn litmus(name: &str, test: &LitmusTest) -> Result<Check> {
        let experiment = match Experiment::new(test) {
            Err(error @ Error::Litmus(_)) => return Err(error),
            other => other,
        };
        let check = Check::new(name, move |queue, options| {
            run(experiment.as_ref().map_err(Error::clone)?, queue, options)
        });
        Ok(Check { command: COMMAND, file: Some(test.file.clone()), ..check })
    }
}

fn fence_test(test: &'static FenceTest) -> Check {
    Check::new(test.name, |queue, options| test.run(queue, options.seed, options.duration))
}

fn built_in(test: &'static BuiltIn) -> Check {
    Check::new(test.name, |queue, options| run(&test.experiment()?, queue, options))
}

fn run(experiment: &Experiment, queue: &Queue, options: &Options) -> Result<TestResult> {
    experiment.run(queue, options.seed, options.duration)
}
