//! From counts to `pass`, `unproven` or `fail`. Nothing here touches a device.

use std::time::Duration;

use crate::report::{ControlCounts, Evidence, LitmusCounts, Status, TestResult};

/// What a final state means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Allowed,
    /// The test's condition: forbidden to the test, and what its controls look for.
    Weak,
    /// Forbidden too, but no evidence from a control: say, a value that nobody wrote.
    Impossible,
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// Such as `flag=1 data=0`.
    pub text: String,
    pub outcome: Outcome,
}

/// A change to a test that lets its condition be met.
#[derive(Clone, Debug)]
pub(super) struct Control {
    pub name: String,
    /// What the test's `litmus_thread` knows it by.
    pub variant: u32,
    pub evidence: Evidence,
}

/// How to read a test's counts.
#[derive(Clone, Debug)]
pub(super) struct Subject {
    /// By their numbers.
    pub states: Vec<State>,
    pub controls: Vec<Control>,
    pub race_free: bool,
}

/// All launches of a test, or of one control.
#[derive(Clone, Debug)]
pub(super) struct Totals {
    pub histogram: Vec<u64>,
    pub time: Duration,
}

/// A launch whose instances did not all end in some state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Miscount {
    pub launched: u64,
    pub counted: u64,
}

/// All that a run saw.
#[derive(Clone, Debug)]
pub(super) struct Findings {
    pub test: Totals,
    /// In the order of the subject's.
    pub controls: Vec<Totals>,
    pub miscount: Option<Miscount>,
    pub launches: u64,
    pub launches_out_of_step: u64,
    pub longest_launch: Duration,
}

impl Totals {
    pub(super) fn add(&mut self, histogram: &[u32], time: Duration) {
        for (total, &count) in self.histogram.iter_mut().zip(histogram) {
            *total += u64::from(count);
        }
        self.time += time;
    }

    pub(super) fn count(&self, subject: &Subject, outcome: Outcome) -> u64 {
        let states = subject.states.iter().zip(&self.histogram);
        states.filter(|(state, _)| state.outcome == outcome).map(|(_, count)| count).sum()
    }

    fn instances(&self) -> u64 {
        self.histogram.iter().sum()
    }
}

impl Findings {
    pub(super) fn new(subject: &Subject) -> Findings {
        let empty = Totals { histogram: vec![0; subject.states.len()], time: Duration::ZERO };
        Findings {
            controls: vec![empty.clone(); subject.controls.len()],
            test: empty,
            miscount: None,
            launches: 0,
            launches_out_of_step: 0,
            longest_launch: Duration::ZERO,
        }
    }
}

pub(super) fn judge(subject: &Subject, findings: &Findings) -> TestResult {
    let counts = counts(subject, findings);
    let (status, reason) = match (failure(subject, findings), counts.evidence) {
        (Some(reason), _) => (Status::Fail, Some(reason)),
        (None, Some(_)) => (Status::Pass, None),
        (None, None) => (Status::Unproven, Some(why_unproven(&counts))),
    };
    TestResult {
        summary: findings.miscount.is_none().then(|| summary(&counts)),
        litmus: Some(counts),
        ..TestResult::new(status, reason)
    }
}

fn counts(subject: &Subject, findings: &Findings) -> LitmusCounts {
    let controls: Vec<ControlCounts> = (subject.controls.iter().zip(&findings.controls))
        .map(|(control, totals)| ControlCounts {
            name: control.name.clone(),
            evidence: control.evidence,
            instances: totals.instances(),
            observed: totals.count(subject, Outcome::Weak),
            seconds: totals.time.as_secs_f64(),
        })
        .collect();
    let seen = controls.iter().filter(|control| control.observed > 0);
    LitmusCounts {
        instances: findings.test.instances(),
        observed: findings.test.count(subject, Outcome::Weak),
        control_observed: controls.iter().map(|control| control.observed).sum(),
        evidence: seen.map(|control| control.evidence).max(),
        race_free: subject.race_free,
        controls,
        launches: findings.launches,
        launches_out_of_step: findings.launches_out_of_step,
        longest_launch_seconds: findings.longest_launch.as_secs_f64(),
    }
}

fn failure(subject: &Subject, findings: &Findings) -> Option<String> {
    let instances = findings.test.instances();
    let forbidden = (subject.states.iter().zip(&findings.test.histogram))
        .find(|(state, count)| state.outcome != Outcome::Allowed && **count > 0);
    if let Some((State { text, .. }, count)) = forbidden {
        let caveat = match subject.race_free {
            true => "",
            false => {
                "\nthe test has a data race, so this faults the hardware's fence, not OpenCL's"
            }
        };
        return Some(format!(
            "forbidden outcome {text} in {count} of {instances} instances{caveat}"
        ));
    }
    match findings.miscount {
        Some(Miscount { launched, counted }) => Some(format!(
            "a launch of {launched} instances counted {counted} final states: the device did not \
             run the kernels, or ran them wrongly"
        )),
        None => (instances == 0).then(|| "no instance of the test ran".to_owned()),
    }
}

fn why_unproven(counts: &LitmusCounts) -> String {
    let mut reason = format!("0 of {} forbidden, but no control was seen", short(counts.instances));
    let (late, launches) = (counts.launches_out_of_step, counts.launches);
    if late > launches / 2 {
        reason +=
            &format!("; the work-groups did not run together in {late} of {launches} launches");
    }
    reason
}

fn summary(counts: &LitmusCounts) -> String {
    let controls: Vec<String> = (counts.controls.iter())
        .map(|control| format!("{} {}", control.name, short(control.observed)))
        .collect();
    let evidence = match counts.evidence {
        Some(Evidence::Reordering) => "reordering seen",
        Some(Evidence::Overlap) => "only overlap seen",
        None => "no control seen",
    };
    let (observed, instances) = (short(counts.observed), short(counts.instances));
    format!("{observed} of {instances} forbidden; {evidence}: {}", controls.join(", "))
}

/// Such as `8135`, `81.4k` or `8.1G`.
fn short(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.1}G", count as f64 / 1e9),
    }
}
