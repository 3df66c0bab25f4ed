//! The one launch that writes the differences.

use crate::plan::{Array, Entry, Number, PLAIN_GROUP, Plan, Planner, Step, arguments};
use crate::runtime::modules;
use crate::{Error, Result};

/// The elements that one group takes: 16 bytes for each work-item.
pub(super) const fn tile(number: Number) -> usize {
    16 / number.bytes * PLAIN_GROUP as usize
}

/// Writes each element of `input`, less the one before it, to `output`. The first is copied.
pub fn adjacent_difference<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    output: Array<'a>,
) -> Result<Plan<'a>> {
    let number = input.number("input")?;
    number.check_arithmetic(planner.device)?;
    output.check_holds("output", input.element)?;
    Error::check_len("the output", input.len, output.len)?;

    let half_fraction = number.half_fraction_bits();
    let constants = modules::AdjacentDifference { group_size: PLAIN_GROUP, half_fraction };
    let entry = Entry::BuiltIn(constants.module(number.variant()), "adjacent_difference");
    let mut plan = Plan::default();
    let length = plan.length(planner, input.len);
    let arguments = arguments![plan.read(input), plan.write(output), length.count(), length.word()];
    let step = Step::new(entry, input.len.div_ceil(tile(number)), PLAIN_GROUP, arguments);
    // SAFETY: both ranges have that many elements.
    unsafe { plan.push(step.tiled(planner.schedule)) };
    Ok(plan)
}
