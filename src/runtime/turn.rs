//! Makes each call one unit among other threads' calls on the same memory.
//!
//! A call can be many commands, and each of them trusts what the earlier ones found. So a call
//! waits for its turn on its ranges, and keeps it until it has enqueued its last command. The
//! queues then run all of its commands before those of the next call, whichever queue that is on.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use super::footprint::Footprint;
use super::{Span, lock};

/// The calls of one context that have their turn or are waiting for it, in the order they came.
#[derive(Default)]
pub(super) struct Turns {
    calls: Mutex<Vec<Call>>,
    call_ended: Condvar,
}

struct Call {
    thread: ThreadId,
    accesses: Vec<Access>,
}

/// It goes by address, so memory that was borrowed twice is still the same memory.
struct Access {
    footprint: Footprint,
    writes: bool,
}

/// While this lives, no other thread enqueues a command that conflicts with the call's ranges.
#[must_use = "keep it until the call has enqueued its last command"]
pub(crate) struct Turn<'a>(Option<(&'a Turns, ThreadId)>);

impl Turns {
    /// Waits until no earlier call writes what this one uses, or uses what this one writes.
    ///
    /// A call takes all its ranges at once, and before any other lock, so turns cannot deadlock.
    /// Its steps ask again and get nothing more: they touch only those ranges and scratch memory.
    pub(super) fn take(&self, inputs: &[Span<'_>], outputs: &[Span<'_>]) -> Turn<'_> {
        let thread = thread::current().id();
        let mut calls = lock(&self.calls);
        if calls.iter().any(|call| call.thread == thread) {
            return Turn(None);
        }
        let reads =
            inputs.iter().map(|&span| Access { footprint: span.footprint(), writes: false });
        let writes =
            outputs.iter().map(|&span| Access { footprint: span.footprint(), writes: true });
        calls.push(Call { thread, accesses: reads.chain(writes).collect() });

        let must_wait = |calls: &mut Vec<Call>| {
            let own = calls.iter().position(|call| call.thread == thread);
            own.is_some_and(|own| calls[..own].iter().any(|call| call.conflicts_with(&calls[own])))
        };
        drop(self.call_ended.wait_while(calls, must_wait).unwrap_or_else(PoisonError::into_inner));
        Turn(Some((self, thread)))
    }
}

impl Call {
    fn conflicts_with(&self, other: &Call) -> bool {
        self.accesses.iter().any(|own| other.accesses.iter().any(|other| own.conflicts_with(other)))
    }
}

impl Access {
    fn conflicts_with(&self, other: &Access) -> bool {
        (self.writes || other.writes) && self.footprint.overlaps(other.footprint)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let Some((turns, thread)) = self.0 else { return };
        let mut calls = lock(&turns.calls);
        calls.retain(|call| call.thread != thread);
        if !calls.is_empty() {
            turns.call_ended.notify_all();
        }
    }
}
