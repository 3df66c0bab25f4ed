//! The fill's launch, and the steps that other plans borrow from it.

use crate::plan::{Array, Entry, PLAIN_GROUP, Plan, Planner, Range, Step, arguments};
use crate::runtime::modules;
use crate::{Error, Result};

/// The 16-byte vectors, or the indices, that one group writes.
pub(crate) const TILE: usize = 4 * PLAIN_GROUP as usize;

/// Sets every element of `target` to the one whose bytes are `value`.
pub fn fill<'a>(planner: &Planner<'_>, target: Array<'a>, value: &[u8]) -> Result<Plan<'a>> {
    let element_bytes = target.movable_bytes("target")?;
    Error::check_len("the value, in bytes,", element_bytes, value.len())?;
    let mut plan = Plan::default();
    let step = repeat(planner, plan.write(target), target.bytes(), value);
    // SAFETY: the kernel writes that many bytes.
    unsafe { plan.push(step) };
    Ok(plan)
}

/// Writes `value`, whose size divides 16, over and over to `bytes` bytes of `target`.
pub(crate) fn repeat(planner: &Planner<'_>, target: Range, bytes: usize, value: &[u8]) -> Step {
    let pattern: [u8; 16] = std::array::from_fn(|index| value[index % value.len()]);
    // No tile may begin past the last whole vector, of which there are at least this many.
    let vectors = (bytes / 16).saturating_sub(1);
    let tiles = if bytes == 0 { 0 } else { vectors / TILE + 1 };
    let arguments = arguments![target.in_units_of(1), bytes as u64, &pattern[..]];
    Step::new(entry("fill"), tiles, PLAIN_GROUP, arguments).tiled(planner.schedule)
}

/// Writes 0, 1, 2 and so on to `len` words of `target`.
pub(crate) fn sequence(planner: &Planner<'_>, target: Range, len: u32) -> Step {
    let tiles = (len as usize).div_ceil(TILE);
    Step::new(entry("sequence"), tiles, PLAIN_GROUP, arguments![target, len])
        .tiled(planner.schedule)
}

fn entry(kernel: &'static str) -> Entry {
    Entry::BuiltIn(modules::Fill { group_size: PLAIN_GROUP }.module(), kernel)
}
