//! A request that the tests on a queue end early. Any thread may make it, and the tests look for it
//! between their launches.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Queue;

#[derive(Default)]
struct Interrupted(AtomicBool);

impl Queue {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.attachment::<Interrupted>().0.load(Ordering::Relaxed)
    }

    /// Makes or withdraws the request, and returns whether there was one before.
    pub(crate) fn set_interrupted(&self, interrupted: bool) -> bool {
        self.attachment::<Interrupted>().0.swap(interrupted, Ordering::Relaxed)
    }
}
