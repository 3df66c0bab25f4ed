//! Finds the allocations that are really the same memory, so that queues keep order between them.
//!
//! A caller can borrow memory twice, or borrow a buffer whose handle it has read out.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};

use super::buffer::Allocation;
use super::footprint::Footprint;
use super::lock;

/// The allocations of one context whose memory the caller knows.
#[derive(Default)]
pub(super) struct Exposed(Mutex<Vec<(Footprint, Weak<Allocation>)>>);

impl Allocation {
    /// Notes that the caller knows this memory, and links it with every other that overlaps it.
    pub(super) fn expose(self: &Arc<Allocation>) {
        let mut exposed = lock(&self.context.exposed.0);
        if self.is_exposed.swap(true, Ordering::Relaxed) {
            return;
        }
        exposed.retain(|(_, allocation)| allocation.strong_count() > 0);
        let overlapping = exposed.iter().filter(|(other, _)| other.overlaps(self.footprint()));
        for other in overlapping.filter_map(|(_, allocation)| allocation.upgrade()) {
            self.link(&other);
            other.link(self);
        }
        exposed.push((self.footprint(), Arc::downgrade(self)));
    }

    fn link(&self, alias: &Arc<Allocation>) {
        let mut aliases = lock(&self.aliases);
        aliases.retain(|alias| alias.strong_count() > 0);
        aliases.push(Arc::downgrade(alias));
    }

    /// The other live allocations that overlap it.
    pub(super) fn aliases(&self) -> Vec<Arc<Allocation>> {
        lock(&self.aliases).iter().filter_map(Weak::upgrade).collect()
    }
}
