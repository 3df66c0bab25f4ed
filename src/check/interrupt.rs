//! Ending a run early, from another thread.

use crate::Queue;

/// Ends the present [`run`](super::run) on `queue`, or else the next. A litmus test stops after a
/// few more launches and gives its counts so far; any other check finishes first.
pub fn interrupt(queue: &Queue) {
    queue.set_interrupted(true);
}

/// Whether there was an interruption, which is then forgotten.
pub(super) fn take(queue: &Queue) -> bool {
    queue.set_interrupted(false)
}
