//! Whether an execution needs weak memory, or even threads that overlap.

use super::StateKind;
use super::axioms::Witness;
use super::relation::{Relation, set_of};
use super::skeleton::Skeleton;

/// Whether a serial run, an interleaving, or only weak memory gives this execution. For a witness
/// that is not complete, this is the first of those that it could still turn out to be.
pub(super) fn kind(skeleton: &Skeleton, witness: &Witness) -> StateKind {
    let Witness { rf, co } = witness;
    let fr = rf.inverse().then(co).without_identity();
    // An interleaving is a total order that extends this one.
    let order = fr | rf | co | &skeleton.sb | &skeleton.meets;
    if !order.is_acyclic() {
        return StateKind::Weak;
    }
    let threads = &skeleton.threads;
    let thread_order = Relation::from_rows(threads.len(), |thread| {
        let later = order.image(threads[thread]) & !threads[thread];
        set_of((0..threads.len()).filter(|&other| threads[other] & later != 0))
    });
    if thread_order.is_acyclic() { StateKind::Serial } else { StateKind::Interleaved }
}
