//! What a plan depends on besides its call's arguments: the device, its tuning and the schedule.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Number;
use crate::{Architecture, DeviceInfo};

/// The group size of the kernels that only stream through memory. Every usable device has it.
pub(crate) const PLAIN_GROUP: u32 = 256;

/// All that a primitive's plan may look at, apart from the call. It needs no open device.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub(crate) device: &'a DeviceInfo,
    pub(crate) tuned: &'a Shapes,
    pub(crate) schedule: Schedule,
    /// The type of the lengths on the device and how many there are, if the queue has any.
    pub(crate) length: Option<(Number, usize)>,
}

/// How a single-pass kernel cuts up its work. Tuning files store it with these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub sub_group: u32,
    pub group: u32,
    /// For each work-item: 16-byte vectors in a scan, elements in a sort or selection.
    pub items: u32,
    /// How many reads of earlier tiles' statuses each work-item of a sort has in flight.
    pub depth: u32,
    /// How many bytes ahead of its tile a group prefetches; 0 for not at all.
    #[serde(rename = "lead")]
    pub prefetch_distance: u32,
    /// Whether groups draw their tiles from a counter. Needless where they start in order.
    pub tickets: bool,
    /// Whether each sub-group has twice the registers. Half as many are then resident.
    #[serde(default)]
    pub large_registers: bool,
    /// Whether a sort finds the lanes that share a digit by local atomics, and not by votes.
    #[serde(default)]
    pub matches_by_atomics: bool,
}

/// The shapes that `xesync tune` has found for a device, by the name of what each is for.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shapes(pub BTreeMap<String, Shape>);

/// What the default shapes depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub architecture: Architecture,
    pub default_sub_group: u32,
    pub has_sub_groups_of_8: bool,
    pub max_group: u32,
    pub local_bytes: usize,
}

/// How launches are made. Checks and tests choose their own, to reach paths that are otherwise rare.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// In place of the tuned or default one.
    pub shape: Option<Shape>,
    /// How many polls a tile waits for earlier ones before it does their work itself.
    pub patience: u32,
    /// The most groups in one launch.
    pub max_groups: usize,
    /// About the most elements in one launch. A kernel that only streams through memory counts each
    /// [`STREAMED_BYTES`](crate::system::STREAMED_BYTES) as one.
    pub launch_elements: usize,
    /// Runs a step's launches last first. Later tiles then have to finish while earlier ones are
    /// not scheduled at all, which only the look-back's fallback can do.
    pub backwards: bool,
    /// The most elements whose counts one look-back with statuses of 32 bits adds up.
    pub max_portion: usize,
    /// An input under this size may get small tiles, so that it still spreads over the device. At 0,
    /// a sort of rows also takes the radix passes, however short they are.
    pub small_input_bytes: usize,
}

impl Planner<'_> {
    pub(crate) fn target(&self) -> Target {
        Target::from(self.device)
    }

    /// The schedule's shape, or else the one that is tuned under `name`, or else `default`.
    pub(crate) fn shape(&self, name: Option<&str>, default: Shape) -> Shape {
        let tuned = || self.tuned.0.get(name?).copied();
        self.schedule.shape.or_else(tuned).unwrap_or(default)
    }
}

impl Shape {
    /// With tickets, and no prefetching.
    pub(crate) const fn new(sub_group: u32, group: u32, items: u32) -> Shape {
        Shape {
            sub_group,
            group,
            items,
            depth: 4,
            prefetch_distance: 0,
            tickets: true,
            large_registers: false,
            matches_by_atomics: false,
        }
    }

    /// NVIDIA's GPUs start groups in order, so they need no tickets.
    pub(crate) const fn nvidia(group: u32, items: u32, prefetch_mib: u32) -> Shape {
        Shape {
            prefetch_distance: prefetch_mib << 20,
            tickets: false,
            ..Shape::new(32, group, items)
        }
    }

    /// The items of a whole group.
    pub(crate) fn tile(self) -> usize {
        (self.group * self.items) as usize
    }
}

impl Target {
    /// With the large register file, Intel's driver halves the largest group of a kernel whose
    /// sub-groups have fewer than 32 lanes.
    pub(crate) fn allows_large_registers(self, shape: Shape) -> bool {
        self.architecture.has_large_register_file()
            && (shape.sub_group == 32 || shape.group <= self.max_group / 2)
            && self.groups_per_unit(shape, 0) > 0
    }

    /// How many groups of `shape` one compute unit holds, if each needs `local_bytes`.
    pub(crate) fn groups_per_unit(self, shape: Shape, local_bytes: usize) -> usize {
        let sub_groups = self.architecture.sub_groups_per_compute_unit();
        let sub_groups = if shape.large_registers { sub_groups / 2 } else { sub_groups };
        let by_threads = (sub_groups * shape.sub_group / shape.group) as usize;
        let unit_bytes = match self.architecture {
            // There, one group can have only half of it.
            Architecture::Alchemist | Architecture::MeteorLake => 2 * self.local_bytes,
            _ => self.local_bytes,
        };
        by_threads.min(unit_bytes / self.architecture.rounded_local_bytes(local_bytes).max(1))
    }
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

impl Schedule {
    /// How many launches so many `elements` call for.
    pub(crate) fn launches_for(self, elements: usize) -> usize {
        elements.div_ceil(self.launch_elements).max(1)
    }
}

impl Default for Schedule {
    fn default() -> Schedule {
        Schedule {
            shape: None,
            patience: 512,
            max_groups: usize::MAX,
            launch_elements: crate::system::LAUNCH_ELEMENTS,
            backwards: false,
            max_portion: (1 << 30) - 1,
            small_input_bytes: 1 << 20,
        }
    }
}
