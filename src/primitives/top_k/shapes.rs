//! The tile of keys that a group of `top_k.cl` holds in its registers.
//!
//! The NVIDIA rows are measured on an H100. The Intel rows are the largest that do not spill, and
//! have never been timed.

use crate::Architecture;
use crate::plan::{Planner, Shape};

/// For segments of up to `longest` keys, whose codes have `code_bytes`.
pub(super) fn choose(planner: &Planner<'_>, code_bytes: usize, longest: usize) -> Shape {
    let target = planner.target();
    let small = Shape::new(target.default_sub_group, 128, 8);
    if longest <= small.tile() {
        return small;
    }
    let (group, items) = match target.architecture {
        Architecture::Nvidia => (256, 32),
        _ => (512.min(target.max_group), 16),
    };
    Shape::new(target.default_sub_group, group, items * 4 / code_bytes as u32)
}
