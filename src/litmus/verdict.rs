//! From counts to `pass`, `unproven` or `fail`. Nothing here touches a device.

use std::time::Duration;

use crate::report::{ControlCounts, Evidence, LitmusCounts, Status, TestResult, short};

const RACE_CAVEAT: &str = "\nthis test has a data race, so no rule of OpenCL is broken; but code \
                           that counts on fences to order plain accesses is unsafe on this device";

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
            repeat_chance: crate::report::repeat_chance(totals.count(subject, Outcome::Weak)),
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
        ..LitmusCounts::default()
    }
}

fn failure(subject: &Subject, findings: &Findings) -> Option<String> {
    let instances = findings.test.instances();
    let forbidden = (subject.states.iter().zip(&findings.test.histogram))
        .find(|(state, count)| state.outcome != Outcome::Allowed && **count > 0);
    if let Some((State { text, .. }, count)) = forbidden {
        let caveat = if subject.race_free { "" } else { RACE_CAVEAT };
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges counts of an allowed, a weak and an impossible state, for a test, a control that
    /// needs a reordering, and one that needs an overlap.
    fn judged(counts: [[u32; 3]; 3], change: impl Fn(&mut Subject, &mut Findings)) -> TestResult {
        let state = |text: &str, outcome: Outcome| State { text: text.to_owned(), outcome };
        let control = |name: &str, evidence: Evidence| Control {
            name: name.to_owned(),
            variant: 1,
            evidence,
        };
        let mut subject = Subject {
            states: vec![
                state("r=1", Outcome::Allowed),
                state("r=0", Outcome::Weak),
                state("r=9", Outcome::Impossible),
            ],
            controls: vec![control("a", Evidence::Reordering), control("b", Evidence::Overlap)],
            race_free: true,
        };
        let mut findings = Findings::new(&subject);
        findings.test.add(&counts[0], Duration::ZERO);
        findings.controls[0].add(&counts[1], Duration::from_secs(2));
        findings.controls[1].add(&counts[2], Duration::ZERO);
        change(&mut subject, &mut findings);
        judge(&subject, &findings)
    }

    const CLEAN: [u32; 3] = [100, 0, 0];
    const WEAK: [u32; 3] = [93, 7, 0];
    const IMPOSSIBLE: [u32; 3] = [98, 0, 2];

    #[test]
    fn a_pass_needs_a_clean_test_and_a_control_that_was_seen() {
        for (counts, status, evidence) in [
            ([CLEAN, WEAK, CLEAN], Status::Pass, Some(Evidence::Reordering)),
            ([CLEAN, WEAK, WEAK], Status::Pass, Some(Evidence::Reordering)),
            ([CLEAN, CLEAN, WEAK], Status::Pass, Some(Evidence::Overlap)),
            ([CLEAN, CLEAN, CLEAN], Status::Unproven, None),
            ([CLEAN, IMPOSSIBLE, CLEAN], Status::Unproven, None),
            ([WEAK, WEAK, CLEAN], Status::Fail, Some(Evidence::Reordering)),
            ([WEAK, CLEAN, CLEAN], Status::Fail, None),
            ([IMPOSSIBLE, WEAK, CLEAN], Status::Fail, Some(Evidence::Reordering)),
            ([[0; 3], WEAK, CLEAN], Status::Fail, Some(Evidence::Reordering)),
        ] {
            let result = judged(counts, |_, _| {});
            assert_eq!(result.reason.is_none(), status == Status::Pass);
            let found = (result.status, result.litmus.unwrap().evidence);
            assert_eq!(found, (status, evidence), "{counts:?}");
        }
    }

    #[test]
    fn each_control_has_its_own_counts() {
        let result = judged([CLEAN, WEAK, [0, 25_000, 0]], |_, _| {});
        assert_eq!(result.summary.unwrap(), "0 of 100 forbidden; reordering seen: a 7, b 25.0k");
        let counts = result.litmus.unwrap();
        assert_eq!((counts.instances, counts.observed, counts.control_observed), (100, 0, 25_007));
        let first = &counts.controls[0];
        assert_eq!((first.instances, first.observed, first.seconds), (100, 7, 2.0));
    }

    #[test]
    fn a_failure_names_the_first_forbidden_outcome_and_any_race() {
        let counts = [[90, 7, 3], CLEAN, CLEAN];
        let reason = judged(counts, |_, _| {}).reason.unwrap();
        assert_eq!(reason, "forbidden outcome r=0 in 7 of 100 instances");
        let racy = judged(counts, |subject, _| subject.race_free = false).reason.unwrap();
        assert!(racy.starts_with(&reason) && racy.contains("data race"), "{racy}");
    }

    #[test]
    fn lost_instances_spoil_what_would_be_a_pass() {
        let miscount = Some(Miscount { launched: 64, counted: 63 });
        let result = judged([CLEAN, WEAK, CLEAN], |_, findings| findings.miscount = miscount);
        assert_eq!(result.status, Status::Fail);
        assert!(result.reason.unwrap().starts_with("a launch of 64 instances counted 63"));
    }

    #[test]
    fn an_unproven_result_says_if_the_work_groups_mostly_missed_each_other() {
        for (late, said) in [(1, false), (9, true)] {
            let result = judged([CLEAN; 3], |_, findings| {
                (findings.launches_out_of_step, findings.launches) = (late, 10);
            });
            assert_eq!(result.reason.unwrap().contains("did not run together"), said);
        }
    }
}
