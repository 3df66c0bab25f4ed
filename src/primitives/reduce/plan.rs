//! The reduction's launches: a value for each group, and then one group that combines those.

use crate::plan::{Array, Entry, Operation, PLAIN_GROUP, Plan, Planner, Range, Step, arguments};
use crate::runtime::modules;
use crate::{Architecture, DeviceInfo, Error, Result};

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
    let number = input.number("input")?;
    result.check_holds("result", input.element)?;
    Error::check_len("the result", 1, result.len)?;
    operation.check(number, planner.device)?;

    let constants = modules::Reduce {
        sub_group_size: match planner.device.architecture {
            // With sixteen lanes of so many elements, driver 22.43 would keep them in memory.
            Architecture::Alchemist if number.bytes < 4 => 8,
            _ => planner.target().default_sub_group,
        },
        group_size: PLAIN_GROUP,
        operator: operation as u32,
        is_signed: operation.needs_sign(number).into(),
    };
    let identity = operation.identity(number);
    let step = |from: Range, len: usize, to: Range, groups: usize| {
        let entry = Entry::BuiltIn(constants.module(number.variant()), "reduce");
        Step::new(entry, groups, PLAIN_GROUP, arguments![from, len as u64, &identity[..], to])
    };

    let mut plan = Plan::default();
    let (mut from, mut len) = (plan.read(input), input.len);
    let result = plan.write(result);
    let groups = input.bytes().div_ceil(TILE_BYTES).min(most_groups(planner.device));
    if groups > 1 {
        let partials = plan.temporary(groups, number.bytes);
        // SAFETY: the kernel reads `len` elements, and each group writes one.
        unsafe { plan.push(step(from, len, partials, groups)) };
        (from, len) = (partials, groups);
    }
    // SAFETY: as above.
    unsafe { plan.push(step(from, len, result, 1)) };
    Ok(plan)
}
