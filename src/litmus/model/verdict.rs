//! What the model says of a program.

use std::fmt;

use serde::Serialize;

use crate::litmus::program::{Observable, Program, Proposition, Quantifier, Value};

/// A final state is a slice with one value for each of [`Verdict::observables`].
#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    /// The registers and cells that a state shows, sorted. They include all that the condition and
    /// the filter name.
    pub observables: Vec<Observable>,
    /// The final states that the model allows and the filter keeps, sorted by their values.
    pub states: Vec<State>,
    /// Those that an interleaving reaches but the model leaves out, sorted. Only a racy program
    /// has any: the model lets a plain read see no write that it races with.
    pub racy_states: Vec<State>,
    pub race: Option<Race>,
    /// In some execution, the threads of a work-group do not all pass the same barriers.
    pub barrier_divergence: bool,
    /// A line on which some execution indexes outside an array, and so has no final state.
    pub out_of_bounds: Option<usize>,
    /// How many rounds of a loop were followed, of those that depend on what is read.
    pub loop_bound: usize,
    /// Some execution was still in a loop at the bound.
    pub loop_bound_hit: bool,
    /// The loop bound hides no state and no race. If false, an unlisted state may be allowed.
    pub exhaustive: bool,
    /// Some read can return values out of thin air, of which `states` has a sample.
    pub thin_air: bool,
    quantifier: Quantifier,
    condition: Proposition,
    filter: Option<Proposition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    pub values: Vec<Value>,
    pub kind: StateKind,
}

/// The first of these kinds of run that can end in a state. The first two are sequentially
/// consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StateKind {
    /// Whole threads, one after another. Any other state proves that threads overlapped.
    Serial,
    /// An interleaving of the threads' accesses.
    Interleaved,
    /// No interleaving.
    Weak,
}

/// Two conflicting accesses that nothing orders in some allowed execution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Race {
    pub location: String,
    pub accesses: [RacingAccess; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct RacingAccess {
    /// The `n` of `Pn`.
    pub thread: u32,
    pub line: usize,
    pub writes: bool,
    pub atomic: bool,
    /// Never true of an atomic access.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub volatile: bool,
}

impl Verdict {
    pub(super) fn empty(
        program: &Program,
        observables: &[Observable],
        loop_bound: usize,
    ) -> Verdict {
        Verdict {
            observables: observables.to_vec(),
            states: Vec::new(),
            racy_states: Vec::new(),
            race: None,
            barrier_divergence: false,
            out_of_bounds: None,
            loop_bound,
            loop_bound_hit: false,
            exhaustive: true,
            thin_air: false,
            quantifier: program.condition.quantifier,
            condition: program.condition.proposition.clone(),
            filter: program.filter.clone(),
        }
    }

    /// Whether an allowed state meets the condition, whatever its quantifier.
    pub fn reachable(&self) -> bool {
        self.states.iter().any(|state| self.meets_condition(&state.values))
    }

    /// Whether the condition is true with its quantifier.
    pub fn holds(&self) -> bool {
        match self.quantifier {
            Quantifier::Exists => self.reachable(),
            Quantifier::NotExists => !self.reachable(),
            Quantifier::ForAll => {
                self.states.iter().all(|state| self.meets_condition(&state.values))
            }
        }
    }

    /// Whether `state` satisfies what follows the condition's quantifier.
    pub fn meets_condition(&self, state: &[Value]) -> bool {
        self.satisfies(state, &self.condition)
    }

    /// Whether `state` is what the test looks for: it meets the condition, or breaks a `forall`.
    pub fn is_sought(&self, state: &[Value]) -> bool {
        self.meets_condition(state) != matches!(self.quantifier, Quantifier::ForAll)
    }

    /// Whether the test's filter keeps `state`. The verdict says nothing of any other state.
    pub fn passes_filter(&self, state: &[Value]) -> bool {
        self.filter.as_ref().is_none_or(|filter| self.satisfies(state, filter))
    }

    fn satisfies(&self, state: &[Value], proposition: &Proposition) -> bool {
        proposition.holds(&|wanted| state[self.observables.partition_point(|&o| o < wanted)])
    }
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [a, b] = self.accesses;
        write!(f, "on {}, {a} races with {b}", self.location)?;
        if a.atomic && b.atomic {
            f.write_str(", as they do not share one scope that holds both threads")?;
        } else if a.volatile || b.volatile {
            f.write_str(", as `volatile` does not make an access atomic")?;
        }
        Ok(())
    }
}

impl fmt::Display for RacingAccess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let manner = match (self.atomic, self.volatile) {
            (true, _) => "atomic",
            (false, true) => "volatile",
            (false, false) => "plain",
        };
        let access = if self.writes { "write" } else { "read" };
        write!(f, "P{}'s {manner} {access} (line {})", self.thread, self.line)
    }
}
