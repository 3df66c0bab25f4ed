//! The fill's launch, which other plans also borrow.

use crate::plan::{Array, Entry, Length, PLAIN_GROUP, Plan, Planner, Range, Step, arguments};
use crate::runtime::modules;
use crate::{Error, Result};

/// The 16-byte vectors that one group writes.
pub(crate) const TILE: usize = 4 * PLAIN_GROUP as usize;

/// Sets every element of `target` to the one whose bytes are `value`.
pub fn fill<'a>(planner: &Planner<'_>, target: Array<'a>, value: &[u8]) -> Result<Plan<'a>> {
    let element_bytes = target.movable_bytes("target")?;
    Error::check_len("the value, in bytes,", element_bytes, value.len())?;
    let mut plan = Plan::default();
    let length = plan.length(planner, target.len);
    let step = repeat(planner, plan.write(target), length, value);
    // SAFETY: the kernel writes at most that many elements.
    unsafe { plan.push(step) };
    Ok(plan)
}

/// Writes `value`, whose size divides 16, to `length` elements of `target`.
pub(crate) fn repeat(planner: &Planner<'_>, target: Range, length: Length, value: &[u8]) -> Step {
    let pattern: [u8; 16] = std::array::from_fn(|index| value[index % value.len()]);
    let tiles = (length.capacity * value.len()).div_ceil(16 * TILE);
    let arguments = arguments![
        target.in_units_of(1),
        length.count(),
        length.word(),
        value.len() as u32,
        &pattern[..]
    ];
    let entry = Entry::BuiltIn(modules::Fill { group_size: PLAIN_GROUP }.module(), "fill");
    Step::new(entry, tiles, PLAIN_GROUP, arguments).tiled(planner.schedule)
}
