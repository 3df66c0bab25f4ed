//! The launches of a scan over rows or offsets, which needs no head flags.

use super::plan::Request;
use crate::plan::{
    Arithmetic, Entry, Layout, PLAIN_GROUP, Plan, Planner, Windows, arguments, arithmetic_module,
};

/// A bit of `mode` in `segmented_scan.cl`, besides those of the plain scan.
const ONLY_TOTALS: u32 = 16;
/// The words of 64 bits that its `Seam` may take.
const SEAM_WORDS: usize = 3;

/// For a `request` that has been checked, and the bytes of the value that each segment starts from.
pub(super) fn plan<'a>(
    planner: &Planner<'_>,
    request: &Request<'a>,
    layout: Layout<'a>,
    arithmetic: Arithmetic,
    initial: &[u8],
) -> Plan<'a> {
    let mut plan = Plan::default();
    let located = layout.inspect(planner, &mut plan, [usize::MAX; 3], &mut []);
    let [input, output] = request.declare(&mut plan);
    if layout.longest() == 0 {
        return plan;
    }
    let sub_group = arithmetic.sub_group(planner.target());
    let windows = Windows::new(planner, layout, sub_group);
    let seams = windows.seams.map(|seams| plan.temporary(seams * SEAM_WORDS, size_of::<u64>()));
    let module = arithmetic_module!(
        arithmetic,
        SegmentedScan { sub_group_size: sub_group, group_size: PLAIN_GROUP }
    );
    let mode = request.mode();
    let scan = |mode: u32| {
        let rest = arguments![seams, initial, mode];
        let arguments = located.between(arguments![input, output], rest);
        windows.step(Entry::BuiltIn(module, "scan_parts"), arguments)
    };
    if let Some(seams) = seams {
        let carry = Entry::BuiltIn(module, "carry_parts");
        // SAFETY: the kernels keep each segment within the input, and each window has a seam.
        unsafe {
            plan.push(scan(mode | ONLY_TOTALS));
            plan.push(windows.step(carry, arguments![seams, initial, mode]));
        }
    }
    // SAFETY: as above, and the output is as long as the input.
    unsafe { plan.push(scan(mode).overwriting_input()) };
    plan
}
