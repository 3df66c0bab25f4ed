//! The tile shapes that `xesync tune` has saved for a device, which replace the table's.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::shapes::{Shape, Target};
use crate::store::{self, Stored};
use crate::{DeviceInfo, Queue};

/// What a shape is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Scan { bytes: usize },
    Sort { key_bytes: usize, value_bytes: usize },
}

/// The work that is tuned, and its name in the file.
pub(crate) const TUNED: [(&str, Work); 5] = [
    ("scan-32", Work::Scan { bytes: 4 }),
    ("scan-64", Work::Scan { bytes: 8 }),
    ("sort-keys-32", Work::Sort { key_bytes: 4, value_bytes: 0 }),
    ("sort-pairs-32", Work::Sort { key_bytes: 4, value_bytes: 4 }),
    ("sort-keys-64", Work::Sort { key_bytes: 8, value_bytes: 0 }),
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shapes(pub BTreeMap<String, Shape>);

impl Stored for Shapes {
    const KIND: &str = "shapes";
    const COMMAND: &str = "xesync tune";

    fn flaw(&self, device: &DeviceInfo) -> Option<String> {
        self.first_unfit(device).map(|name| format!("its shape for {name} cannot run"))
    }
}

impl Shapes {
    /// The name of a shape that cannot run on `device`, if there is one.
    pub(crate) fn first_unfit(&self, device: &DeviceInfo) -> Option<&'static str> {
        let is_unfit = |(name, work): &(&str, Work)| {
            self.0.get(*name).is_some_and(|&shape| !work.allows(shape, device))
        };
        TUNED.into_iter().find(is_unfit).map(|(name, _)| name)
    }
}

#[derive(Default)]
struct Saved(OnceLock<Shapes>);

impl Work {
    pub(crate) fn table_shape(self, device: &DeviceInfo) -> Shape {
        match self {
            Work::Scan { bytes } => Target::from(device).scan(bytes, false),
            Work::Sort { key_bytes, value_bytes } => {
                Target::from(device).sort(key_bytes, value_bytes)
            }
        }
    }

    /// The saved shape, or else the table's. A context reads the file once.
    pub(crate) fn shape(self, queue: &Queue) -> Shape {
        let saved = queue.context().attachment::<Saved>();
        let saved = saved.0.get_or_init(|| store::load(queue.context()).unwrap_or_default());
        let name = TUNED.iter().find(|(_, work)| *work == self);
        let shape = name.and_then(|(name, _)| saved.0.get(*name));
        shape.copied().unwrap_or_else(|| self.table_shape(queue.info()))
    }

    /// Whether the kernels work in `shape` on `device`, within the promised scratch memory.
    pub(crate) fn allows(self, shape: Shape, device: &DeviceInfo) -> bool {
        let (target, Shape { sub_group, group, items, depth, lead, .. }) =
            (Target::from(device), shape);
        let is_sound = [8, 16, 32].contains(&sub_group)
            && device.sub_group_sizes.contains(&(sub_group as usize))
            && (64..=target.max_group).contains(&group)
            && group.is_multiple_of(64)
            && (1..=16).contains(&depth)
            && lead <= 64 << 20;
        // The limits on `items` are the kernels' MAX_ROWS and MAX_ITEMS.
        is_sound
            && match self {
                Work::Scan { .. } => items <= 32 && group * items >= 128,
                Work::Sort { key_bytes, value_bytes } => {
                    sub_group >= 16
                        && group >= 256
                        && items <= 44
                        && (group * items) as usize * (key_bytes + value_bytes) > 5 << 10
                        && target.has_room_to_sort(shape, key_bytes.max(value_bytes))
                }
            }
    }
}
