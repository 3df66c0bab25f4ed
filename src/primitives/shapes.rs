//! Tile shapes for each architecture: data, apart from the algorithms.
//!
//! The NVIDIA rows are measured on an H100. The Intel rows are chosen from machine code, and
//! have never been timed.

use serde::{Deserialize, Serialize};

use crate::{Architecture, DeviceInfo};

/// The group size of the kernels that only stream through memory. Every usable device has it.
pub(crate) const PLAIN_GROUP: u32 = 256;

/// How a single-pass kernel cuts up its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub sub_group: u32,
    pub group: u32,
    /// For each work-item: 16-byte vectors in a scan, elements in a sort or selection.
    pub items: u32,
    /// How many reads of earlier tiles' statuses each work-item of a sort has in flight.
    pub depth: u32,
    /// How many bytes ahead of its tile a group prefetches; 0 for not at all.
    pub lead: u32,
    /// Whether groups draw their tiles from a counter. Needless where they start in order.
    pub tickets: bool,
}

const fn shape(sub_group: u32, group: u32, items: u32) -> Shape {
    Shape { sub_group, group, items, depth: 4, lead: 0, tickets: true }
}

const fn nvidia(group: u32, items: u32, lead_mib: u32) -> Shape {
    Shape { lead: lead_mib << 20, tickets: false, ..shape(32, group, items) }
}

/// What the shapes depend on. It can be written down for a card that is not there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub architecture: Architecture,
    pub default_sub_group: u32,
    pub has_sub_groups_of_8: bool,
    pub max_group: u32,
    pub local_bytes: usize,
}

impl From<&DeviceInfo> for Target {
    fn from(device: &DeviceInfo) -> Target {
        Target {
            architecture: device.architecture,
            default_sub_group: device.default_sub_group_size() as u32,
            has_sub_groups_of_8: device.sub_group_sizes.contains(&8),
            max_group: device.max_group_size.min(1024) as u32,
            local_bytes: device.local_memory_bytes,
        }
    }
}

/// The sort's local memory that does not depend on its shape.
const SORT_FIXED_LOCAL_BYTES: usize = 1600;

impl Shape {
    /// The bytes of a sort pass's `places` and `exchange`, if its widest element has `bytes`.
    pub(crate) fn sort_local_bytes(self, bytes: usize) -> [usize; 2] {
        let counts = (self.group / self.sub_group) as usize * 1024;
        [counts / 2, counts.max((self.group * self.items) as usize * bytes)]
    }
}

impl Target {
    /// For a scan of elements of `bytes` each.
    pub(crate) fn scan(self, bytes: usize, segmented: bool) -> Shape {
        // Small elements take a register each, and head flags take more, so fewer vectors fit.
        let fewer = (4 / bytes).max(1) as u32 * if segmented { 2 } else { 1 };
        let row = match self.architecture {
            Architecture::Nvidia => nvidia(256, 16, 8),
            Architecture::Pvc | Architecture::Battlemage => shape(16, 512, 4),
            // Sixteen lanes of sixteen bytes and their head flags would spill.
            Architecture::Alchemist if bytes == 1 && segmented => shape(8, 256, 4),
            Architecture::Alchemist => shape(16, 256, 4),
            Architecture::Cpu if bytes == 4 && !segmented && self.has_sub_groups_of_8 => {
                shape(8, 128, 4)
            }
            // These have few rows, so a larger group keeps the board under a hundredth of a tile.
            Architecture::Cpu if segmented || bytes == 1 => shape(self.default_sub_group, 256, 8),
            Architecture::Cpu => shape(self.default_sub_group, 64, 8),
            _ => shape(self.default_sub_group, 256, 4),
        };
        Shape { group: row.group.min(self.max_group), items: (row.items / fewer).max(1), ..row }
    }

    /// For a scan that is too short to fill the device with such tiles.
    pub(crate) fn small_scan(self, bytes: usize, segmented: bool) -> Shape {
        let large = self.scan(bytes, segmented);
        match self.architecture {
            Architecture::Cpu => Shape { sub_group: self.default_sub_group, ..large },
            _ => Shape { group: 128, items: large.items.min(4), lead: 0, ..large },
        }
    }

    /// The sub-group size for flagging elements of `bytes` each.
    pub(crate) fn flags_sub_group(self, bytes: usize) -> u32 {
        match self.architecture {
            // Sixteen lanes of sixteen such elements would spill.
            Architecture::Alchemist if bytes == 8 => 8,
            _ => self.default_sub_group,
        }
    }

    /// For a selection among elements of `bytes` each.
    pub(crate) fn select(self, bytes: usize) -> Shape {
        let row = match self.architecture {
            Architecture::Nvidia => nvidia(256, 32, 0),
            _ => shape(self.default_sub_group, 256, 12),
        };
        Shape { items: row.items / bytes.div_ceil(4) as u32, ..row }
    }

    /// For a sort that moves elements of `key_bytes`, and values of `value_bytes` or none.
    pub(crate) fn sort(self, key_bytes: usize, value_bytes: usize) -> Shape {
        // The registers that an item takes: for its key or later its value, and for its rank.
        let widest = key_bytes.max(value_bytes);
        let registers = (widest.div_ceil(4) + usize::from(value_bytes > 0)) as u32;
        let row = match self.architecture {
            Architecture::Nvidia if value_bytes > 0 => nvidia(256, 84 / registers, 1),
            Architecture::Nvidia if key_bytes > 4 => {
                Shape { depth: 2, ..nvidia(256, 42 / registers, 0) }
            }
            Architecture::Nvidia => nvidia(256, 42, 4),
            Architecture::Pvc | Architecture::Battlemage => shape(32, 512, 24 / (registers + 1)),
            Architecture::Cpu => Shape { depth: 1, ..shape(self.default_sub_group, 256, 32) },
            // Driver 26.27 spills with 16 such keys, though 22.43 has room for 22. Single bytes need
            // a larger group, to keep the board under a fifth of their size.
            Architecture::Alchemist if registers == 1 => {
                shape(self.default_sub_group, if key_bytes == 1 { 512 } else { 256 }, 14)
            }
            _ => shape(self.default_sub_group, 256, 22 / registers),
        };
        let row = Shape { group: row.group.min(self.max_group), ..row };
        let mut shapes = (1..=row.items).rev().map(|items| Shape { items, ..row });
        shapes.find(|&shape| self.has_room_to_sort(shape, widest)).unwrap_or(row)
    }

    pub(crate) fn has_room_to_sort(self, shape: Shape, widest_bytes: usize) -> bool {
        let [places, exchange] = shape.sort_local_bytes(widest_bytes);
        SORT_FIXED_LOCAL_BYTES + places + exchange <= self.local_bytes
    }

    /// The group size of the sort's histogram, and how many copies of its counters it keeps.
    pub(crate) fn histogram(self, key_bytes: usize) -> (u32, u32) {
        let (group, counter_kib): (u32, usize) = match self.architecture {
            Architecture::Nvidia => (512, 32),
            Architecture::Cpu => (256, 8),
            _ => (512, 16),
        };
        (group.min(self.max_group), (counter_kib / key_bytes).min(16) as u32)
    }
}
