//! The self-check that `xesync check` runs: litmus tests, and primitives against the host.
//!
//! ```
//! use xesync::check::{self, Options};
//! use xesync::report::Status;
//!
//! let queue = xesync::Queue::open()?;
//! let checks = check::select(&["scan/inclusive-add-u32"])?;
//! let report = check::run(&queue, &checks, &Options::default(), |_| {});
//! assert_eq!(report.count(Status::Pass), 1);
//! # Ok::<(), xesync::Error>(())
//! ```

mod litmus;

use std::fmt;
use std::time::{Duration, Instant};

use crate::report::{Report, Status, TestResult};
use crate::{Error, Queue, Result};

/// How to run the checks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What the random data and stress parameters are drawn from.
    pub seed: u64,
    /// How long each litmus test runs, its controls included.
    pub duration: Duration,
}

impl Default for Options {
    fn default() -> Options {
        Options { seed: 1, duration: Duration::from_secs(1) }
    }
}

type Body = dyn Fn(&Queue, &Options) -> Result<TestResult> + Send + Sync;

/// One named test.
pub struct Check {
    name: String,
    body: Box<Body>,
}

/// What [`run`] tells its observer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The check with this name begins.
    Started(&'a str),
    /// It has ended.
    Finished(&'a TestResult),
}

impl Check {
    fn new(
        name: impl Into<String>,
        body: impl Fn(&Queue, &Options) -> Result<TestResult> + Send + Sync + 'static,
    ) -> Check {
        Check { name: name.into(), body: Box::new(body) }
    }

    /// The name that its result will have.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn run(&self, queue: &Queue, options: &Options) -> Result<TestResult> {
        let start = Instant::now();
        let mut result = match (self.body)(queue, options) {
            Err(error @ (Error::Unsupported(_) | Error::TooLarge { .. })) => {
                TestResult::new(Status::Skipped, Some(error.to_string()))
            }
            outcome => outcome?,
        };
        result.name.clone_from(&self.name);
        result.seconds = start.elapsed().as_secs_f64();
        if result.status == Status::Fail {
            let (name, device, seed) = (&self.name, queue.info().selector(), options.seed);
            let mut command = format!("xesync check {name} --device {device} --seed {seed}");
            if result.litmus.is_some() {
                command += &format!(" --duration {}", options.duration.as_secs_f64());
            }
            result.repeat = Some(command);
        }
        Ok(result)
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Check").field(&self.name).finish()
    }
}

fn all() -> Vec<Check> {
    [litmus::checks()].into_iter().flatten().collect()
}

/// The checks whose names begin with one of `filters`; with none, all of them.
///
/// A filter that matches nothing is an error, so that a typo cannot pass for a green run.
pub fn select(filters: &[impl AsRef<str>]) -> Result<Vec<Check>> {
    let mut checks = all();
    let filters: Vec<&str> = filters.iter().map(AsRef::as_ref).collect();
    for filter in &filters {
        if !checks.iter().any(|check| check.name.starts_with(filter)) {
            let mut families: Vec<&str> =
                checks.iter().filter_map(|check| check.name.split_inclusive('/').next()).collect();
            families.sort_unstable();
            families.dedup();
            return Err(Error::InvalidArgument(format!(
                "no check's name begins with {filter:?}; they begin with {}",
                families.join(", ")
            )));
        }
    }
    if !filters.is_empty() {
        checks.retain(|check| filters.iter().any(|filter| check.name.starts_with(filter)));
    }
    Ok(checks)
}

/// Runs `checks` in order. If the device fails or times out, the report has the results so far,
/// and says why in [`Report::error`].
pub fn run(
    queue: &Queue,
    checks: &[Check],
    options: &Options,
    mut observer: impl FnMut(Progress<'_>),
) -> Report {
    let mut report = Report::new(options.seed, queue.info());
    for check in checks {
        observer(Progress::Started(&check.name));
        match check.run(queue, options) {
            Ok(result) => {
                observer(Progress::Finished(&result));
                report.results.push(result);
            }
            Err(error) => {
                report.error = Some(format!("{}: {error}", check.name));
                break;
            }
        }
    }
    report
}
