//! Which bytes a range is, however often its memory was borrowed.

/// A range of bytes in one address space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// What `start` counts from: a `cl_mem`'s handle, or 0 for an address.
    pub space: usize,
    pub start: usize,
    pub bytes: usize,
}

impl Footprint {
    pub(super) fn overlaps(self, other: Footprint) -> bool {
        self.space == other.space && self.start.max(other.start) < self.end().min(other.end())
    }

    pub(super) fn covers(self, other: Footprint) -> bool {
        self.space == other.space && self.start <= other.start && other.end() <= self.end()
    }

    fn end(self) -> usize {
        self.start + self.bytes
    }
}
