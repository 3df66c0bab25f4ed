//! Judges each candidate execution, and keeps what it adds to the verdict.

use std::collections::HashMap;

use super::axioms::{Model, Witness};
use super::budget::{Budget, Limit, MAX_STATES};
use super::path::{Cell, EarlyEnd, Kind, Symbol};
use super::schedule;
use super::search::{self, Candidate, Visitor};
use super::skeleton::Skeleton;
use super::values::{ThinAir, Values};
use super::verdict::{Race, RacingAccess, State, StateKind, Verdict};
use crate::litmus::program::{Observable, Program, Value};

pub(super) struct Tally<'a> {
    program: &'a Program,
    budget: &'a Budget,
    guesses: Vec<Value>,
    /// How many values the condition and the filter look at.
    operands: usize,
    /// The final state of every candidate so far; `None` if the filter drops it.
    states: HashMap<Vec<Value>, Option<Seen>>,
    /// The verdict so far, without its states.
    verdict: Verdict,
}

#[derive(Clone, Copy)]
struct Seen {
    allowed: bool,
    kind: StateKind,
}

impl Seen {
    const NEVER: Seen = Seen { allowed: false, kind: StateKind::Weak };
    /// No further execution can change it.
    const SETTLED: Seen = Seen { allowed: true, kind: StateKind::Serial };
}

/// Where an observable's final value comes from.
enum Final {
    Symbol(Symbol),
    /// The last write to the skeleton's cell with this index.
    LastWrite(usize),
}

/// A skeleton, and what all its candidates share.
struct Case<'a> {
    skeleton: &'a Skeleton<'a>,
    model: Model,
    /// `None` if a thread is cut short, so that there is no final state.
    finals: Option<Vec<Final>>,
}

impl<'a> Tally<'a> {
    pub fn new(
        program: &'a Program,
        observables: &[Observable],
        loop_bound: usize,
        budget: &'a Budget,
    ) -> Self {
        let propositions = program.filter.iter().chain([&program.condition.proposition]);
        Tally {
            program,
            budget,
            guesses: ThinAir::guesses(program),
            operands: propositions.map(|proposition| proposition.operands().len()).sum(),
            states: HashMap::new(),
            verdict: Verdict::empty(program, observables, loop_bound),
        }
    }

    /// Takes in every execution of `skeleton`.
    pub fn add(&mut self, skeleton: &Skeleton) -> Result<(), Limit> {
        self.budget.spend(self.verdict.observables.len() * (10 + skeleton.cells.len()))?;
        let finishes = skeleton.paths.iter().all(|path| path.early_end.is_none());
        let finals = self.verdict.observables.iter().map(|&wanted| source_of(skeleton, wanted));
        let case = Case {
            skeleton,
            model: Model::new(skeleton),
            finals: finishes.then(|| finals.collect()),
        };
        let observed = case.finals.iter().flatten().filter_map(|source| match source {
            Final::Symbol(symbol) => Some(*symbol),
            Final::LastWrite(_) => None,
        });
        let (order, idle) = (&case.model.always_before, skeleton.idle_reads(observed));
        search::each_candidate(skeleton, order, idle, self.budget, (self, &case))
    }

    pub fn finish(mut self) -> Verdict {
        for (values, seen) in self.states {
            match seen {
                Some(Seen { allowed: true, kind }) => {
                    self.verdict.states.push(State { values, kind })
                }
                Some(Seen { kind: StateKind::Weak, .. }) | None => {}
                Some(Seen { kind, .. }) => self.verdict.racy_states.push(State { values, kind }),
            }
        }
        self.verdict.states.sort_by(|a, b| a.values.cmp(&b.values));
        self.verdict.racy_states.sort_by(|a, b| a.values.cmp(&b.values));
        self.verdict
    }

    /// Whether completing `candidate` could add to the verdict.
    fn could_add(
        &self,
        case: &Case,
        candidate: &Candidate,
        values: &Values,
    ) -> Result<bool, Limit> {
        self.budget.spend(self.cost_of_a_look(case))?;
        let state = case.final_state(candidate, values);
        let seen = match (&case.finals, state.and_then(|state| self.states.get(&state))) {
            (None, _) => Seen::SETTLED,
            (_, Some(None)) => return Ok(false),
            (_, Some(Some(seen))) => *seen,
            (_, None) => Seen::NEVER,
        };
        let any_would_add = !seen.allowed || self.has_new_fault(case);
        let may_race = self.verdict.race.is_none() && case.model.may_race();
        if seen.kind == StateKind::Serial && !any_would_add && !may_race {
            return Ok(false);
        }
        self.budget.spend(cost_of_schedule(case))?;
        let witness = candidate.witness();
        let plainest = schedule::kind(case.skeleton, &witness);
        if plainest < seen.kind || (any_would_add && plainest != StateKind::Weak) {
            return Ok(true);
        }
        if !any_would_add && !may_race {
            return Ok(false);
        }
        // Further choices only add to happens-before, so they mend no cycle and make no race.
        self.budget.spend(cost_of_axioms(case))?;
        let execution = case.model.execution(&witness);
        Ok(execution.could_be_consistent() && (any_would_add || execution.race().is_some()))
    }

    /// Whether any allowed execution of the case would show a fault that is not yet noted.
    fn has_new_fault(&self, case: &Case) -> bool {
        let verdict = &self.verdict;
        let is_new = |early_end| match early_end {
            EarlyEnd::Waiting => !verdict.loop_bound_hit,
            EarlyEnd::LoopBound => verdict.exhaustive,
            EarlyEnd::OutOfBounds { .. } => verdict.out_of_bounds.is_none(),
        };
        (case.skeleton.diverges && !verdict.barrier_divergence)
            || case.skeleton.paths.iter().filter_map(|path| path.early_end).any(is_new)
    }

    fn cost_of_a_look(&self, case: &Case) -> usize {
        100 + 10 * (self.verdict.observables.len() + case.skeleton.events.len())
    }

    fn circular_candidate(
        &mut self,
        case: &Case,
        candidate: &Candidate,
        values: &Values,
    ) -> Result<(), Limit> {
        self.budget.spend(cost_of_axioms(case))?;
        if !case.model.execution(&candidate.witness()).is_consistent() {
            return Ok(());
        }
        let guesses = std::mem::take(&mut self.guesses);
        let (skeleton, sources) = (case.skeleton, &candidate.sources);
        let mut first = None;
        ThinAir { skeleton, sources, guesses: &guesses, budget: self.budget }.solve(
            values,
            &mut |values| {
                self.verdict.thin_air |= first.get_or_insert_with(|| values.clone()) != values;
                self.candidate(case, candidate, values)
            },
        )?;
        self.guesses = guesses;
        Ok(())
    }

    fn candidate(
        &mut self,
        case: &Case,
        candidate: &Candidate,
        values: &Values,
    ) -> Result<(), Limit> {
        self.budget.spend(self.cost_of_a_look(case))?;
        let witness = candidate.witness();
        let Some(state) = case.final_state(candidate, values) else {
            return self.judge(case, &witness).map(drop);
        };
        let Some(mut seen) = self.look_up(&state)? else { return Ok(()) };
        if seen.kind != StateKind::Serial {
            self.budget.spend(cost_of_schedule(case))?;
            seen.kind = seen.kind.min(schedule::kind(case.skeleton, &witness));
        }
        // The axioms cost most, so they are skipped where they could add nothing.
        let may_race = self.verdict.race.is_none() && case.model.may_race();
        if !seen.allowed || may_race || self.has_new_fault(case) {
            seen.allowed |= self.judge(case, &witness)?;
        }
        self.states.insert(state, Some(seen));
        Ok(())
    }

    fn look_up(&mut self, state: &[Value]) -> Result<Option<Seen>, Limit> {
        if let Some(seen) = self.states.get(state) {
            return Ok(*seen);
        }
        if self.states.len() == MAX_STATES {
            return Err(Limit::States);
        }
        self.budget.keep(100 + 4 * size_of_val(state))?;
        self.budget.spend(50 * self.operands)?;
        let seen = self.verdict.passes_filter(state).then_some(Seen::NEVER);
        self.states.insert(state.to_vec(), seen);
        Ok(seen)
    }

    /// Whether the model allows the execution. If so, notes its faults.
    fn judge(&mut self, case: &Case, witness: &Witness) -> Result<bool, Limit> {
        self.budget.spend(cost_of_axioms(case))?;
        let execution = case.model.execution(witness);
        if !execution.is_consistent() {
            return Ok(false);
        }
        let (skeleton, verdict) = (case.skeleton, &mut self.verdict);
        if verdict.race.is_none() {
            verdict.race = execution.race().and_then(|pair| race(self.program, skeleton, pair));
        }
        verdict.barrier_divergence |= skeleton.diverges;
        for early_end in skeleton.paths.iter().filter_map(|path| path.early_end) {
            match early_end {
                EarlyEnd::Waiting => verdict.loop_bound_hit = true,
                EarlyEnd::LoopBound => (verdict.loop_bound_hit, verdict.exhaustive) = (true, false),
                EarlyEnd::OutOfBounds { line } => verdict.out_of_bounds = Some(line),
            }
        }
        Ok(true)
    }
}

impl Visitor for (&mut Tally<'_>, &Case<'_>) {
    fn is_promising(&mut self, candidate: &Candidate, values: &Values) -> Result<bool, Limit> {
        self.0.could_add(self.1, candidate, values)
    }

    fn visit(&mut self, candidate: &Candidate, values: &Values) -> Result<(), Limit> {
        match values.are_all_known() {
            true => self.0.candidate(self.1, candidate, values),
            false => self.0.circular_candidate(self.1, candidate, values),
        }
    }
}

impl Case<'_> {
    /// The candidate's final state. It is `None` if there is none, or if the choices so far leave
    /// it open.
    fn final_state(&self, candidate: &Candidate, values: &Values) -> Option<Vec<Value>> {
        let value = |source: &Final| match *source {
            Final::Symbol(symbol) => values.get(symbol),
            Final::LastWrite(cell) => {
                let count = self.skeleton.cells[cell].writes.count_ones() as usize;
                let last = *candidate.writes[cell].get(count - 1)?;
                values.get(self.skeleton.events[last].written()?)
            }
        };
        self.finals.as_ref()?.iter().map(value).collect()
    }
}

fn cost_of_schedule(case: &Case) -> usize {
    let events = case.skeleton.events.len();
    200 + 30 * events + events * events
}

fn cost_of_axioms(case: &Case) -> usize {
    let events = case.skeleton.events.len();
    1000 + 150 * events + 8 * events * events
}

fn source_of(skeleton: &Skeleton, observable: Observable) -> Final {
    match observable {
        Observable::Register { thread, register } => Final::Symbol(
            skeleton.paths[thread].registers[register].shifted(skeleton.starts[thread]),
        ),
        Observable::Memory { location, index } => {
            let initial = Symbol::Known(skeleton.program.locations[location].initial[index]);
            let cell = skeleton.cells.iter().position(|c| c.cell == Cell { location, index });
            cell.map_or(Final::Symbol(initial), Final::LastWrite)
        }
    }
}

fn race(program: &Program, skeleton: &Skeleton, (a, b): (usize, usize)) -> Option<Race> {
    let access = |index: usize| {
        let event = &skeleton.events[index];
        Some(RacingAccess {
            thread: program.threads[skeleton.owners[index]?].number,
            line: event.line,
            writes: event.written().is_some(),
            atomic: event.atomic.is_some(),
            volatile: event.atomic.is_none()
                && matches!(event.kind, Kind::Access { volatile: true, .. }),
        })
    };
    let Cell { location, index } = skeleton.events[a].cell()?;
    let location = program.name_of(Observable::Memory { location, index });
    Some(Race { location, accesses: [access(a)?, access(b)?] })
}
