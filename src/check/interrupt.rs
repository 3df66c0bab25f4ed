//! Ending a run early, from another thread.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::Queue;

#[derive(Default)]
struct Flag(AtomicBool);

/// Ends the present [`run`](super::run) on `queue`, or else the next. A litmus test stops after a
/// few more launches and gives its counts so far; any other check finishes first.
pub fn interrupt(queue: &Queue) {
    queue.attachment::<Flag>().0.store(true, Ordering::Relaxed);
}

/// Whether there was an interruption, which is then forgotten.
pub(super) fn take(queue: &Queue) -> bool {
    queue.attachment::<Flag>().0.swap(false, Ordering::Relaxed)
}

impl Queue {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.attachment::<Flag>().0.load(Ordering::Relaxed)
    }
}
