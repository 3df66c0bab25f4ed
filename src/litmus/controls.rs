//! Asks the model which weakenings of a test make controls.

use super::model::{self, StateKind, Verdict};
use super::program::{Program, Value};
use super::weaken::{self, Weakening};
use crate::report::Evidence;

/// The model judges at most this many changes in search of those that show overlap.
const MAX_INTERLEAVINGS: usize = 12;

/// A weakening that admits something which the test forbids.
#[derive(Clone, Debug)]
pub(super) struct Broken {
    pub weakening: Weakening,
    pub verdict: Verdict,
    /// The states that show it to be broken.
    pub witnesses: Vec<Vec<Value>>,
    /// Whether the witnesses are the states that the test's condition rules out.
    is_on_point: bool,
}

/// The controls of a race-free `test`, of which the model said `verdict`.
pub(super) fn derive(test: &Program, verdict: &Verdict) -> Vec<Broken> {
    let is_change = |weakening: &Weakening| weakening.program.threads != test.threads;
    let confirm = |weakening| confirm(weakening, verdict);
    let mut controls: Vec<Broken> =
        weaken::orderings(test).into_iter().filter(is_change).filter_map(confirm).collect();
    if !controls.iter().any(|control| control.is_on_point) {
        let unordered = Some(weaken::unordered(test)).filter(is_change).and_then(confirm);
        let unordered = unordered.filter(|it| it.is_on_point || controls.is_empty());
        controls.extend(unordered);
    }
    // Within a work-group, accesses often share one in-order path, so a control can show only that
    // threads overlapped. Between work-groups, overlap is enough only for a test that has no
    // ordering to remove.
    if controls.is_empty() || !weaken::spans_groups(test) {
        // One of each kind: a device may merge two stores, and yet let another between two loads.
        for change in weaken::interleavings(test).filter(is_change).take(MAX_INTERLEAVINGS) {
            if controls.iter().all(|control| control.weakening.name != change.name) {
                controls.extend(confirm(change));
            }
        }
    }
    // A control that breaks some other part of the test must not earn it a pass.
    if controls.iter().any(|control| control.is_on_point) {
        controls.retain(|control| control.is_on_point);
    }
    controls
}

/// Makes `weakening` a control, if the model finds a state that shows it to be broken. A state that
/// the threads could give by running one after another does not count.
pub(super) fn confirm(weakening: Weakening, test: &Verdict) -> Option<Broken> {
    let verdict = model::judge(&weakening.program).ok()?;
    let kind = match weakening.evidence {
        Evidence::Reordering => StateKind::Weak,
        Evidence::Overlap => StateKind::Interleaved,
    };
    let is_forbidden =
        |values: &Vec<Value>| test.states.binary_search_by(|it| it.values.cmp(values)).is_err();
    let states = verdict.states.iter().chain(&verdict.racy_states);
    let mut witnesses: Vec<Vec<Value>> = states
        .filter(|state| state.kind == kind && is_forbidden(&state.values))
        .map(|state| state.values.clone())
        .collect();
    // If the test cannot reach the states that its condition looks for, only those states show that
    // it could fail.
    let is_on_point = !test.states.iter().any(|state| test.is_sought(&state.values))
        && witnesses.iter().any(|state| test.is_sought(state));
    if is_on_point {
        witnesses.retain(|state| test.is_sought(state));
    }
    (!witnesses.is_empty()).then_some(Broken { weakening, verdict, witnesses, is_on_point })
}

#[cfg(test)]
#[path = "../../tests/internal/litmus/controls.rs"]
mod tests;
