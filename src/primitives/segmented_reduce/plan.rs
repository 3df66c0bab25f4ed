//! The segmented reduction's launches: one for all parts of segments, and one that joins them.

use crate::plan::{
    Arithmetic, Array, Entry, Layout, Operation, PLAIN_GROUP, Plan, Planner, Windows, arguments,
    arithmetic_module,
};
use crate::primitives::reduce;
use crate::{Error, Result, Segments};

/// Combines each of the `segments` of `input` into one element of `output`.
pub fn segmented_reduce<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    segments: Segments<'a>,
    operation: Operation,
    output: Array<'a>,
) -> Result<Plan<'a>> {
    let arithmetic = Arithmetic::new(planner.device, operation, input, ("output", output))?;
    let layout = Layout::new(planner, segments, input.len)?;
    Error::check_len("the output", layout.count(), output.len)?;
    if layout.is_whole() {
        return reduce::plan::reduce(planner, input.first(layout.elements), operation, output);
    }

    let mut plan = Plan::default();
    let located = layout.locate(planner, &mut plan);
    let (input, output) = (plan.read(input).in_units_of(1), plan.write(output).in_units_of(1));
    if layout.count() == 0 {
        return Ok(plan);
    }
    let windows = Windows::new(planner, &mut plan, layout, arithmetic);
    let module = arithmetic_module!(
        arithmetic,
        SegmentedReduce { sub_group_size: windows.sub_group, group_size: PLAIN_GROUP }
    );
    let has_seams = u32::from(windows.seams.is_some());
    let rest = arguments![windows.len, has_seams, windows.seams, &arithmetic.identity()[..]];
    let arguments = located.between(arguments![input, output], rest);
    // SAFETY: the kernel keeps each segment within the input, and each window has a seam if needed.
    unsafe { plan.push(windows.step(Entry::BuiltIn(module, "reduce_parts"), arguments)) };
    if layout.has_offsets() || windows.seams.is_some() {
        let rest = arguments![has_seams, windows.seams, layout.has_offsets().then(|| plan.alarm())];
        let arguments = located.between(arguments![output], rest);
        // SAFETY: it stays within the seams, and writes only the outputs of segments that exist.
        unsafe { plan.push(windows.step(Entry::BuiltIn(module, "join_parts"), arguments)) };
    }
    Ok(plan)
}
