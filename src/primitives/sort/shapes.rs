//! The sort's tile shapes for each architecture.
//!
//! The NVIDIA rows are measured on an H100. The Intel rows are chosen from the interpreter's
//! counts, and have never been timed.

use crate::Architecture;
use crate::plan::{Planner, Shape, Target};
use crate::primitives::Tunable;
#[cfg(feature = "check")]
use crate::trial::input::Distribution::Uniform;

pub(super) const TUNABLES: &[Tunable] = &[
    Tunable {
        name: "sort-keys-32",
        #[cfg(feature = "check")]
        default: |target| pass(target, 4, 0),
        fits: |shape, target| fits(shape, target, 4, 0),
        #[cfg(feature = "check")]
        workload: |queue, seed, len| super::bench::sort::<u32>(queue, seed, len, Uniform, false),
    },
    Tunable {
        name: "sort-pairs-32",
        #[cfg(feature = "check")]
        default: |target| pass(target, 4, 4),
        fits: |shape, target| fits(shape, target, 4, 4),
        #[cfg(feature = "check")]
        workload: |queue, seed, len| super::bench::sort::<u32>(queue, seed, len, Uniform, true),
    },
    Tunable {
        name: "sort-keys-64",
        #[cfg(feature = "check")]
        default: |target| pass(target, 8, 0),
        fits: |shape, target| fits(shape, target, 8, 0),
        #[cfg(feature = "check")]
        workload: |queue, seed, len| super::bench::sort::<u64>(queue, seed, len, Uniform, false),
    },
];

/// A pass's local memory that does not depend on its shape.
const FIXED_LOCAL_BYTES: usize = 1152;

/// The limit on `items` is the kernel's `MAX_ITEMS`. A tile over 5 KiB keeps the board under a
/// fifth of the input.
fn fits(shape: Shape, target: Target, key_bytes: usize, value_bytes: usize) -> bool {
    shape.sub_group >= 16
        && shape.group >= 256
        && shape.items <= 44
        && shape.tile() * (key_bytes + value_bytes) > 5 << 10
        && has_room(target, shape, widest_bytes(key_bytes, value_bytes))
}

/// The shape for passes that move elements of `key_bytes`, and values of `value_bytes` or none.
pub(super) fn choose(planner: &Planner<'_>, key_bytes: usize, value_bytes: usize) -> Shape {
    let tuned = [(4, 0), (4, 4), (8, 0)].iter().position(|&it| it == (key_bytes, value_bytes));
    let default = pass(planner.target(), key_bytes, value_bytes);
    planner.shape(tuned.map(|index| TUNABLES[index].name), default)
}

/// The same, for passes that look their keys up by the values. They need more registers than those
/// that `xesync tune` times, so no tuned shape is theirs.
pub(super) fn choose_gathering(
    planner: &Planner<'_>,
    key_bytes: usize,
    value_bytes: usize,
) -> Shape {
    let shape = pass(planner.target(), key_bytes, value_bytes);
    let default = match planner.device.architecture {
        // Driver 26.27 spills with 11 floats.
        Architecture::Alchemist | Architecture::MeteorLake => {
            Shape { items: shape.items.min(9), ..shape }
        }
        _ => shape,
    };
    planner.shape(None, default)
}

/// The default for such passes.
pub(crate) fn pass(target: Target, key_bytes: usize, value_bytes: usize) -> Shape {
    // The registers that an item takes: for its key or later its value, and for its rank.
    let widest = widest_bytes(key_bytes, value_bytes);
    let registers = (widest.div_ceil(4) + usize::from(value_bytes > 0)) as u32;
    let row = match target.architecture {
        Architecture::Nvidia if value_bytes > 0 => Shape::nvidia(256, 84 / registers, 1),
        Architecture::Nvidia if key_bytes > 4 => {
            Shape { depth: 2, ..Shape::nvidia(256, 42 / registers, 2) }
        }
        Architecture::Nvidia => Shape::nvidia(256, 42, 4),
        Architecture::Pvc => Shape::new(32, 512, 24 / (registers + 1)),
        // These have far less bandwidth, and a larger tile writes fewer cache lines in part.
        Architecture::Battlemage | Architecture::LunarLake => {
            Shape::new(32, 1024, 24 / (registers + 1))
        }
        Architecture::Cpu => Shape { depth: 1, ..Shape::new(target.default_sub_group, 256, 32) },
        // Driver 26.27 spills with 16 such keys, and for the GPUs in processors with 14. Driver
        // 22.43 spills with two-byte keys in the larger group.
        Architecture::Alchemist if registers == 1 => {
            Shape::new(target.default_sub_group, if key_bytes == 2 { 256 } else { 512 }, 14)
        }
        Architecture::MeteorLake | Architecture::OtherIntel if registers == 1 => {
            Shape::new(target.default_sub_group, 512, 12)
        }
        Architecture::OtherIntel => Shape::new(target.default_sub_group, 256, 18 / registers),
        _ => Shape::new(target.default_sub_group, 256, 22 / registers),
    };
    let row = Shape { group: row.group.min(target.max_group), ..row };
    let shapes = (1..=row.items).map(|items| Shape { items, ..row });
    let mut shapes = shapes.filter(|&shape| has_room(target, shape, widest));
    if !target.architecture.is_intel_gpu() {
        return shapes.next_back().unwrap_or(row);
    }
    // With Intel's rounding of local memory, one item less can let twice as many groups in.
    let keys_in_flight = |&shape: &Shape| {
        shape.tile() * target.groups_per_unit(shape, all_local_bytes(shape, widest))
    };
    shapes.max_by_key(keys_in_flight).unwrap_or(row)
}

/// The widest thing that a pass exchanges. Values travel as 4 or 8 bytes at a time.
pub(super) fn widest_bytes(key_bytes: usize, value_bytes: usize) -> usize {
    if value_bytes == 0 { key_bytes } else { key_bytes.max(value_bytes.clamp(4, 8)) }
}

/// The bytes of a pass's `places` and `exchange`, if its widest element has `widest_bytes`.
pub(super) fn local_bytes(shape: Shape, widest_bytes: usize) -> [usize; 2] {
    let counts = (shape.group / shape.sub_group) as usize * 1024;
    [counts / 2, counts.max(shape.tile() * widest_bytes)]
}

pub(crate) fn all_local_bytes(shape: Shape, widest_bytes: usize) -> usize {
    FIXED_LOCAL_BYTES + local_bytes(shape, widest_bytes).iter().sum::<usize>()
}

fn has_room(target: Target, shape: Shape, widest_bytes: usize) -> bool {
    all_local_bytes(shape, widest_bytes) <= target.local_bytes
}

/// The histogram's group size, and how many copies of its counters it keeps.
pub(super) fn histogram(target: Target, key_bytes: usize) -> (u32, u32) {
    let (group, counter_kib): (u32, usize) = match target.architecture {
        Architecture::Nvidia => (512, 32),
        Architecture::Cpu => (256, 8),
        _ => (512, 16),
    };
    (group.min(target.max_group), (counter_kib / key_bytes).min(16) as u32)
}

// As in `tile.cl`.
pub(super) const MERGE_ITEMS: usize = 8;
pub(super) const ORIGIN_BITS: u32 = 12;
const MERGE_FIXED_LOCAL_BYTES: usize = 2112;

/// A sort of up to this many keys spends most of its time on launches.
pub(super) const LAUNCH_BOUND_KEYS: usize = 1 << 18;

/// The largest tile for the merge sort whose entries of `entry_bytes` fit into local memory.
pub(crate) fn merge_tile(target: Target, entry_bytes: usize) -> usize {
    let fits = |&tile: &usize| {
        tile / MERGE_ITEMS <= target.max_group as usize
            && merge_local_bytes(tile, entry_bytes) + MERGE_FIXED_LOCAL_BYTES
                <= target.local_bytes.min(48 << 10)
    };
    [1 << ORIGIN_BITS, 2048].into_iter().find(fits).unwrap_or(1024)
}

/// It `is_large` unless it sorts plain keys of up to 32 bits that lie side by side.
pub(super) fn merge_sub_group(target: Target, is_large: bool) -> u32 {
    // Sixteen lanes would spill on the cards with narrower registers.
    match target.architecture {
        Architecture::Alchemist | Architecture::MeteorLake if is_large => 8,
        Architecture::OtherIntel if is_large && target.has_sub_groups_of_8 => 8,
        _ => target.default_sub_group,
    }
}

pub(super) fn merge_local_bytes(tile: usize, entry_bytes: usize) -> usize {
    (tile + tile / 32) * entry_bytes
}

/// How many tiles' worth of short segments one group takes, of so many `tiles` in all. Its last
/// batch is seldom full, so more is better while there are enough groups.
pub(super) fn batches_in_group(planner: &Planner<'_>, tiles: usize) -> usize {
    (tiles / (4 * planner.device.resident_groups(512))).clamp(1, 4)
}
