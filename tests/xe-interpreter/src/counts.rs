//! What a launch executed. Counts are not times: they say nothing of latency or of overlap.

use serde::{Deserialize, Serialize};

use crate::assembly::{Access, AccessKind, Space};
use crate::memory::LINE_BYTES;

/// Our model of local memory has this many banks of 4 bytes.
const BANKS: u64 = 16;

/// The work of all threads of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Every instruction, whatever its number of lanes.
    pub instructions: u64,
    /// Loads, stores and atomics in local memory.
    pub local_messages: u64,
    /// The turns that those take beyond the fewest that their number of words allows. A bank serves
    /// one word in a turn. Lanes that load or store the same word share a turn; atomics do not.
    pub bank_conflicts: u64,
    /// Loads, stores and atomics in global memory.
    pub global_messages: u64,
    /// The cache lines that each of those touches, added up.
    pub cache_lines: u64,
}

impl Counts {
    pub(crate) fn add_access(&mut self, access: &Access, addresses: impl Iterator<Item = u64>) {
        let last = (access.elements * access.element_bytes) as u64 - 1;
        let unit = if access.space == Space::Local { 4 } else { LINE_BYTES as u64 };
        let mut units: Vec<u64> =
            addresses.flat_map(|address| address / unit..=(address + last) / unit).collect();
        if access.space != Space::Local || !matches!(access.kind, AccessKind::Atomic { .. }) {
            units.sort_unstable();
            units.dedup();
        }
        match access.space {
            Space::Payload => {}
            Space::Local => {
                let in_bank = |bank: u64| units.iter().filter(|&word| word % BANKS == bank).count();
                let turns = (0..BANKS).map(in_bank).max().unwrap_or(0);
                self.local_messages += 1;
                self.bank_conflicts += (turns - units.len().div_ceil(BANKS as usize)) as u64;
            }
            Space::Flat | Space::Table(_) | Space::Bindless(_) => {
                self.global_messages += 1;
                self.cache_lines += units.len() as u64;
            }
        }
    }
}
