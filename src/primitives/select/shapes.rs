//! The tile shapes of a compaction for each architecture. Their items are vectors of up to four
//! elements.
//!
//! The NVIDIA rows are measured on an H100. The Intel rows have never been timed.

use crate::Architecture;
use crate::plan::{Planner, Shape};

// As in `compaction.h`.
const BATCH_ROWS: u32 = 4;
pub(crate) const STATUS_WORDS: usize = 4;

/// The default for an input of so many `bytes`. A large one has the shape `on_nvidia` there.
pub(crate) fn default(planner: &Planner<'_>, bytes: usize, on_nvidia: Shape) -> Shape {
    match planner.device.architecture {
        Architecture::Nvidia if bytes < planner.schedule.small_input_bytes => {
            Shape::nvidia(256, BATCH_ROWS, 0)
        }
        Architecture::Nvidia => on_nvidia,
        // Their registers are twice as wide.
        Architecture::Pvc | Architecture::Battlemage | Architecture::LunarLake => {
            Shape::new(16, 256, 2 * BATCH_ROWS)
        }
        _ => Shape::new(planner.target().default_sub_group, 256, BATCH_ROWS),
    }
}

/// How many vectors a group has in local memory at once.
pub(crate) fn staged(shape: Shape) -> usize {
    (shape.group * shape.items.min(BATCH_ROWS)) as usize
}
