//! From counts to `pass`, `unproven` or `fail`. Nothing here touches a device.

use std::time::Duration;

use crate::report::{
    ControlCounts, Evidence, LitmusCounts, Mutant, StateCount, StateKind, Status, TestResult,
    repeat_chance, short,
};

const RACE_CAVEAT: &str = "\nthis test has a data race, so no rule of OpenCL is broken; but code \
                           that counts on fences to order plain accesses is unsafe on this device";

/// What a final state means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// An interleaving of the threads gives it.
    Sequential,
    /// Allowed, though no interleaving gives it.
    Reordered,
    Forbidden,
    /// The test's filter leaves it out.
    Filtered,
    /// A thread gave up on a loop, so there is no final state.
    Unfinished,
}

impl Outcome {
    /// `None` if it is no part of the result.
    fn kind(self) -> Option<StateKind> {
        match self {
            Outcome::Sequential => Some(StateKind::Sequential),
            Outcome::Reordered => Some(StateKind::Weak),
            Outcome::Forbidden => Some(StateKind::Forbidden),
            Outcome::Filtered | Outcome::Unfinished => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// Such as `flag=1 data=0`.
    pub text: String,
    pub outcome: Outcome,
    pub meets_condition: bool,
}

/// A change to a test that lets it reach a forbidden state.
#[derive(Clone, Debug)]
pub(super) struct Control {
    pub name: String,
    /// What the test's `litmus_thread` knows it by.
    pub variant: u32,
    pub evidence: Evidence,
    /// The numbers of the states that count as seeing it.
    pub witnesses: Vec<usize>,
    /// Whether a mutator of MC Mutants made it.
    pub mc_mutants: bool,
}

/// How to read a test's counts.
#[derive(Clone, Debug)]
pub(super) struct Subject {
    /// By their numbers.
    pub states: Vec<State>,
    pub controls: Vec<Control>,
    pub race_free: bool,
    /// The race that the model found, which leaves nothing forbidden.
    pub race: Option<String>,
    pub source: Option<String>,
}

impl Subject {
    /// The numbers of the states with `outcome`.
    pub(super) fn numbers(&self, outcome: Outcome) -> Vec<usize> {
        (0..self.states.len()).filter(|&number| self.states[number].outcome == outcome).collect()
    }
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

    pub(super) fn count(&self, states: &[usize]) -> u64 {
        states.iter().map(|&number| self.histogram[number]).sum()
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
    let (status, reason) = match (failure(subject, findings, &counts), counts.evidence) {
        (Some(reason), _) => (Status::Fail, Some(reason)),
        (None, Some(_)) if counts.instances > 0 => (Status::Pass, None),
        (None, _) => (Status::Unproven, Some(why_unproven(subject, &counts))),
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
            observed: totals.count(&control.witnesses),
            seconds: totals.time.as_secs_f64(),
            repeat_chance: repeat_chance(totals.count(&control.witnesses)),
        })
        .collect();
    let mutants = subject.controls.iter().zip(&controls).map(|(control, counts)| Mutant {
        name: counts.name.clone(),
        mc_mutants: control.mc_mutants,
        instances: counts.instances,
        observed: counts.observed,
        seconds: counts.seconds,
        repeat_chance: counts.repeat_chance,
    });
    let histogram: Vec<StateCount> = (subject.states.iter().zip(&findings.test.histogram))
        .filter(|(_, count)| **count > 0)
        .filter_map(|(State { text, outcome, meets_condition }, &count)| {
            let (state, meets_condition) = (text.clone(), *meets_condition);
            Some(StateCount { state, count, kind: outcome.kind()?, meets_condition })
        })
        .collect();
    let seen = controls.iter().filter(|control| control.observed > 0);
    LitmusCounts {
        instances: histogram.iter().map(|bar| bar.count).sum(),
        observed: histogram.iter().filter(|bar| bar.meets_condition).map(|bar| bar.count).sum(),
        unfinished: findings.test.count(&subject.numbers(Outcome::Unfinished)),
        filtered: findings.test.count(&subject.numbers(Outcome::Filtered)),
        histogram,
        source: subject.source.clone(),
        mutants: mutants.collect(),
        control_observed: controls.iter().map(|control| control.observed).sum(),
        evidence: seen.map(|control| control.evidence).max(),
        race_free: subject.race_free,
        controls,
        launches: findings.launches,
        launches_out_of_step: findings.launches_out_of_step,
        longest_launch_seconds: findings.longest_launch.as_secs_f64(),
    }
}

fn failure(subject: &Subject, findings: &Findings, counts: &LitmusCounts) -> Option<String> {
    let instances = counts.instances;
    let forbidden = counts.histogram.iter().find(|bar| bar.kind == StateKind::Forbidden);
    if let Some(StateCount { state, count, .. }) = forbidden {
        let text = state.trim_end_matches(';');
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
        None => (findings.test.instances() == 0).then(|| "no instance of the test ran".to_owned()),
    }
}

fn why_unproven(subject: &Subject, counts: &LitmusCounts) -> String {
    if let Some(race) = &subject.race {
        return format!("the test has a data race, so no outcome is forbidden: {race}");
    }
    let instances = short(counts.instances);
    let mut reason = match (counts.instances, &counts.controls[..]) {
        (0, _) => format!(
            "no instance counts: {} gave up on a loop, and the filter left out {}",
            short(counts.unfinished),
            short(counts.filtered)
        ),
        (_, []) => format!(
            "0 of {instances} forbidden, but it has no control: weakening it allows nothing new"
        ),
        _ => format!("0 of {instances} forbidden, but no control was seen"),
    };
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
    let forbidden = counts.histogram.iter().filter(|bar| bar.kind == StateKind::Forbidden);
    let (forbidden, instances) =
        (short(forbidden.map(|bar| bar.count).sum()), short(counts.instances));
    let text = format!("{forbidden} of {instances} forbidden; {evidence}: {}", controls.join(", "));
    text.trim_end_matches([':', ' ']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges counts of an allowed, a weak and an impossible state, for a test, a control that
    /// needs a reordering, and one that needs an overlap.
    fn judged(counts: [[u32; 3]; 3], change: impl Fn(&mut Subject, &mut Findings)) -> TestResult {
        let state = |text: &str, outcome: Outcome| State {
            text: text.to_owned(),
            outcome,
            meets_condition: text == "r=0",
        };
        let control = |name: &str, evidence: Evidence| Control {
            name: name.to_owned(),
            variant: 1,
            evidence,
            witnesses: vec![1],
            mc_mutants: false,
        };
        let mut subject = Subject {
            states: vec![
                state("r=1", Outcome::Sequential),
                state("r=0", Outcome::Forbidden),
                state("r=9", Outcome::Forbidden),
            ],
            controls: vec![control("a", Evidence::Reordering), control("b", Evidence::Overlap)],
            race_free: true,
            race: None,
            source: None,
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
    fn unfinished_and_filtered_instances_neither_fail_nor_prove() {
        for outcome in [Outcome::Unfinished, Outcome::Filtered] {
            for (test, status) in [(IMPOSSIBLE, Status::Pass), ([0, 0, 2], Status::Unproven)] {
                let result = judged([test, WEAK, CLEAN], |it, _| it.states[2].outcome = outcome);
                assert_eq!(result.status, status);
                let counts = result.litmus.unwrap();
                assert_eq!(
                    (counts.instances, counts.unfinished + counts.filtered),
                    (test[0].into(), 2)
                );
            }
        }
    }

    #[test]
    fn an_unproven_result_says_what_was_lacking() {
        let reason = |test, change: fn(&mut Subject)| {
            judged([test, CLEAN, CLEAN], |subject, _| change(subject)).reason.unwrap()
        };
        assert_eq!(reason(CLEAN, |_| {}), "0 of 100 forbidden, but no control was seen");
        assert!(reason(CLEAN, |it| it.controls.clear()).contains("it has no control"));
        assert!(reason(CLEAN, |it| it.race = Some("on x".into())).ends_with("forbidden: on x"));
        let left_out = reason([0, 3, 2], |it| {
            (it.states[1].outcome, it.states[2].outcome) = (Outcome::Unfinished, Outcome::Filtered);
        });
        assert_eq!(left_out, "no instance counts: 3 gave up on a loop, and the filter left out 2");
    }

    #[test]
    fn the_histogram_has_the_states_that_were_seen() {
        let result = judged([WEAK, CLEAN, CLEAN], |_, findings| {
            findings.test.add(&WEAK, Duration::ZERO);
        });
        assert_eq!(result.summary.unwrap(), "14 of 200 forbidden; no control seen: a 0, b 0");
        let counts = result.litmus.unwrap();
        let bars: Vec<_> = counts.histogram.iter().map(|bar| (bar.count, bar.kind)).collect();
        assert_eq!(bars, [(186, StateKind::Sequential), (14, StateKind::Forbidden)]);
        assert_eq!(counts.observed, 14);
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
        for (late, said) in [(1, false), (5, false), (6, true)] {
            let result = judged([CLEAN; 3], |_, findings| {
                (findings.launches_out_of_step, findings.launches) = (late, 10);
            });
            assert_eq!(result.reason.unwrap().contains("did not run together"), said);
        }
    }
}
