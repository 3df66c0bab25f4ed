//! How many groups of a cooperative launch a card promises, and how many it holds.

use crate::card::{Card, THREADS_PER_EU};
use crate::engine;
use crate::settings::SETTINGS;

/// The sizes to which Intel's driver rounds a group's local memory up, in KiB.
const LOCAL_KIB: [u32; 11] = [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128];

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
    let rounded = LOCAL_KIB.map(|kib| kib << 10).into_iter().find(|&it| it as usize >= local_bytes);
    let (promised, held) = match (SETTINGS.cores, rounded) {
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
