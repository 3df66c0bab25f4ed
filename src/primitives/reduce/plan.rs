//! The reduction's launches: a value for each group, and then one group that combines those.

use crate::plan::{
    Arithmetic, Array, Entry, Length, Operation, PLAIN_GROUP, Plan, Planner, Range, Step,
    arguments, arithmetic_module,
};
use crate::{DeviceInfo, Error, Result};

pub(crate) const TILE_BYTES: usize = 4 * 16 * PLAIN_GROUP as usize;

/// Four groups for each one that runs at once, so that the last to finish are not long alone.
pub(super) fn most_groups(device: &DeviceInfo) -> usize {
    4 * device.resident_groups(PLAIN_GROUP as usize)
}

/// Combines all of `input`, and writes the one element of `result`.
pub fn reduce<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    operation: Operation,
    result: Array<'a>,
) -> Result<Plan<'a>> {
    let arithmetic = Arithmetic::new(planner.device, operation, input, ("result", result))?;
    Error::check_len("the result", 1, result.len)?;
    let accumulator = arithmetic.accumulator();
    let step = |arithmetic: Arithmetic, from: Range, length: Length, to: Range, groups: usize| {
        let module = arithmetic_module!(
            arithmetic,
            Reduce {
                sub_group_size: arithmetic.sub_group(planner.target()),
                group_size: PLAIN_GROUP
            }
        );
        let arguments = arguments![
            from.in_units_of(1),
            length.count(),
            length.word(),
            &arithmetic.identity()[..],
            to.in_units_of(1),
        ];
        Step::new(Entry::BuiltIn(module, "reduce"), groups, PLAIN_GROUP, arguments)
    };

    let mut plan = Plan::default();
    let mut length = plan.length(planner, input.len);
    let (mut from, mut last) = (plan.read(input), arithmetic);
    let result = plan.write(result);
    let groups =
        (input.len * accumulator.bytes).div_ceil(TILE_BYTES).min(most_groups(planner.device));
    if groups > 1 {
        let partials = plan.temporary(groups, accumulator.bytes);
        let first = Arithmetic { output: accumulator, ..arithmetic };
        // SAFETY: the kernel reads at most that many elements, and each group writes one.
        unsafe { plan.push(step(first, from, length, partials, groups)) };
        (from, length, last.input) = (partials, Length::known(groups), accumulator);
    }
    // SAFETY: as above.
    unsafe { plan.push(step(last, from, length, result, 1)) };
    Ok(plan)
}
