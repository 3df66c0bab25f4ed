//! How many groups a card holds, and how many of a cooperative launch it promises.

use xesync_xe_interpreter::Platform;

use crate::card::{Card, THREADS_PER_EU};
use crate::engine;
use crate::settings::SETTINGS;

/// The sizes to which Intel's driver rounds a group's local memory up, in KiB. Alchemist has only
/// the powers of two.
const LOCAL_KIB: [u32; 11] = [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128];
/// What the groups on one core share. One group of an A770 can have only half of it.
const CORE_LOCAL_BYTES: u32 = 128 << 10;
/// A thread with more registers than this takes the place of two.
const SMALL_REGISTER_FILE: usize = 128;

pub struct Occupancy {
    pub promised: u32,
    pub held: u32,
}

/// The cores that are not fused off. Unless it is set, there is one for each group that runs.
pub fn cores(card: &Card) -> u32 {
    let all = card.slices * card.subslices_per_slice;
    SETTINGS.cores.map_or(engine::groups_at_once(), u32::from).min(all)
}

/// For groups of so many sub-groups and bytes of local memory.
pub fn occupancy(card: &Card, sub_groups: u32, local_bytes: usize) -> Occupancy {
    let cores = cores(card);
    let (promised, held) = match (SETTINGS.cores, rounded(card.platform, local_bytes)) {
        // One group on each core really runs at once.
        (None, _) => (cores, cores),
        (Some(_), None) => (0, 0),
        (Some(_), Some(local)) => {
            let threads = card.eus_per_subslice * THREADS_PER_EU;
            let among =
                |cores: u32| (cores * threads / sub_groups).min(cores * card.local_memory / local);
            // Intel's driver takes the cores for one whole, though a group cannot span two.
            (among(cores), cores * among(1))
        }
    };
    Occupancy { promised: promised.min(card.max_cooperative_groups), held }
}

/// How many groups of so many sub-groups, registers and bytes of local memory fit on a real core.
pub fn groups_on_core(card: &Card, sub_groups: u32, registers: usize, local_bytes: usize) -> u32 {
    let threads = card.eus_per_subslice * THREADS_PER_EU;
    let threads = if registers > SMALL_REGISTER_FILE { threads / 2 } else { threads };
    let by_memory = rounded(card.platform, local_bytes).map_or(0, |it| CORE_LOCAL_BYTES / it);
    by_memory.min(threads / sub_groups)
}

fn rounded(platform: Platform, local_bytes: usize) -> Option<u32> {
    let exists = |kib: &u32| platform != Platform::Alchemist || kib.is_power_of_two();
    let mut sizes = LOCAL_KIB.into_iter().filter(exists).map(|kib| kib << 10);
    sizes.find(|&it| it as usize >= local_bytes)
}
