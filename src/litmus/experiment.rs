//! A `.litmus` file made ready to run: judged, placed, given controls, and lowered.

use std::time::Duration;

use super::controls::{self, Broken};
use super::encoding::Encoding;
use super::file::LitmusTest;
use super::generate::{self, Body};
use super::harness::Harness;
use super::mapping::Mapping;
use super::model::{self, StateKind, Verdict};
use super::plan::{Limits, TestShape};
use super::program::{Condition, Observable, Program, Quantifier, Scope, Thread};
use super::stress::Stress;
use super::verdict::{Claim, Control, Outcome, State, Subject};
use super::{campaign, suite, verdict};
use crate::report::TestResult;
use crate::{Error, KernelFormat, Queue, Result};

/// The rounds of its loops after which a thread gives up. More could make a launch long enough
/// for the kernel driver to reset the device.
const MAX_ROUNDS: usize = 256;

/// All that a run needs, whatever the device.
#[derive(Clone, Debug)]
pub(crate) struct Experiment {
    pub(super) shape: TestShape,
    pub(super) subject: Subject,
    pub(super) body: Body,
}

impl Experiment {
    /// The error is [`Error::Litmus`] if the test is past the model's limits. Any other says why
    /// it cannot run.
    pub(crate) fn new(test: &LitmusTest) -> Result<Experiment> {
        Mapping::new(&test.program)?.shape.check(Limits::ANY_DEVICE)?;
        // The device also runs the executions that the filter leaves out, with their faults. This
        // comes first so that a test past the model's limits is judged only once.
        let shown = test.program.observables();
        let unfiltered = judge(test, &Program { filter: None, shown, ..test.program.clone() })?;
        if let Some(line) = unfiltered.out_of_bounds {
            return Err(Error::Unsupported(format!("line {line} may index outside its array")));
        }
        Experiment::observing(test, &unfiltered, true)
            .or_else(|_| Experiment::observing(test, &unfiltered, false))
    }

    /// A state is what the test names, or with `everything`, all its registers and memory.
    fn observing(test: &LitmusTest, unfiltered: &Verdict, everything: bool) -> Result<Experiment> {
        let mutator = suite::mutator(test);
        let mut program = test.program.clone();
        let mut mutants = mutator.map(|mutator| mutator.apply(&mut program));
        if everything {
            program.shown = program.all_observables();
            for mutant in mutants.iter_mut().flatten() {
                mutant.program.shown.clone_from(&program.shown);
            }
        }
        let mapping = Mapping::new(&program)?;
        mapping.shape.check(Limits::ANY_DEVICE)?;
        let mut verdict = judge(test, &program)?;
        verdict.race = verdict.race.or_else(|| unfiltered.race.clone());
        if let Some(line) = verdict.out_of_bounds {
            return Err(Error::Unsupported(format!("line {line} may index outside its array")));
        }

        let controls = match mutants {
            _ if verdict.race.is_some() => Vec::new(),
            Some(mutants) => {
                mutants.into_iter().filter_map(|it| controls::confirm(it, &verdict)).collect()
            }
            None => controls::derive(&program, &verdict),
        };
        let verdicts = [&verdict].into_iter().chain(controls.iter().map(|it| &it.verdict));
        let encoding = Encoding::new(&program, &verdicts.collect::<Vec<_>>())?;
        let variants =
            [&program].into_iter().chain(controls.iter().map(|it| &it.weakening.program));
        // Unless the model has covered every round of the loops, the device makes no more rounds
        // than the model did.
        let rounds = if verdict.exhaustive { MAX_ROUNDS } else { verdict.loop_bound };
        let body = generate::lower(&variants.collect::<Vec<_>>(), &mapping, &encoding, rounds);

        let control = |(Broken { weakening, witnesses, .. }, variant): (&Broken, u32)| Control {
            name: weakening.name.to_owned(),
            variant,
            evidence: weakening.evidence,
            witnesses: witnesses.iter().map(|state| encoding.number(state)).collect(),
            mc_mutants: mutator.is_some(),
        };
        let states = states(&program, &test.program.observables(), &verdict, &encoding);
        let subject = Subject {
            claim: claim(&program, &states, &encoding),
            has_system_scope: has_system_scope(&program),
            states,
            controls: controls.iter().zip(1..).map(control).collect(),
            race_free: verdict.race.is_none(),
            race: verdict.race.as_ref().map(ToString::to_string),
            source: Some(program.source.to_string()),
        };
        let shape = TestShape { states: subject.states.len() as u32, ..mapping.shape };
        Ok(Experiment { shape, subject, body })
    }

    /// Runs it and its controls for about `duration`, after compiling.
    pub(crate) fn run(&self, queue: &Queue, seed: u64, duration: Duration) -> Result<TestResult> {
        self.run_as(queue.info().kernel_format, queue, seed, duration)
    }

    pub(super) fn run_as(
        &self,
        format: KernelFormat,
        queue: &Queue,
        seed: u64,
        duration: Duration,
    ) -> Result<TestResult> {
        let module = self.body.load(&self.shape, queue.context(), format)?;
        // SAFETY: the module has this shape's constants, and a lowered body keeps every index
        // within its own locations.
        let mut harness =
            unsafe { Harness::new(queue, self.shape.clone(), |it| module.kernel(it))? };
        let opening = Stress { lanes: 4, ..Stress::CALM };
        let findings = campaign::run(&mut harness, &self.subject, &opening, seed, duration)?;
        Ok(verdict::judge(&self.subject, &findings))
    }
}

fn judge(test: &LitmusTest, program: &Program) -> Result<Verdict> {
    model::judge(program).map_err(|limit| Error::Litmus(format!("{}: {limit}", test.file)))
}

/// What each number that the device counts means.
fn states(
    program: &Program,
    named: &[Observable],
    verdict: &Verdict,
    encoding: &Encoding,
) -> Vec<State> {
    // A race allows anything.
    let unlisted = if verdict.race.is_some() { Outcome::Reordered } else { Outcome::Forbidden };
    let mut outcomes = vec![unlisted; encoding.count()];
    for state in verdict.states.iter().chain(&verdict.racy_states) {
        outcomes[encoding.number(&state.values)] = match state.kind {
            StateKind::Weak => Outcome::Reordered,
            StateKind::Serial | StateKind::Interleaved => Outcome::Sequential,
        };
    }
    let state = |(number, outcome): (usize, Outcome)| {
        let digits = encoding.state(number);
        let is_true = |proposition| encoding.truth(proposition, &digits) == Some(true);
        let is_kept = program.filter.as_ref().is_none_or(is_true);
        State {
            text: encoding.text(program, named, number),
            outcome: if is_kept { outcome } else { Outcome::Filtered },
            meets_condition: is_kept && is_true(&program.condition.proposition),
        }
    };
    let unfinished =
        State { text: String::new(), outcome: Outcome::Unfinished, meets_condition: false };
    outcomes.into_iter().enumerate().map(state).chain([unfinished]).collect()
}

/// What a `~exists` or a `forall` rules out among `states`. An `exists` promises nothing of a run.
fn claim(program: &Program, states: &[State], encoding: &Encoding) -> Option<Claim> {
    let Condition { quantifier, proposition, text } = &program.condition;
    let ruled_out = match quantifier {
        Quantifier::Exists => return None,
        Quantifier::NotExists => true,
        Quantifier::ForAll => false,
    };
    let is_breach = |&number: &usize| {
        states[number].outcome != Outcome::Filtered
            && encoding.truth(proposition, &encoding.state(number)) == Some(ruled_out)
    };
    Some(Claim { text: text.clone(), breaches: (0..encoding.count()).filter(is_breach).collect() })
}

fn has_system_scope(program: &Program) -> bool {
    let mut statements = program.threads.iter().flat_map(Thread::statements);
    statements.any(|statement| statement.action.scope() == Some(Scope::AllDevices))
}
