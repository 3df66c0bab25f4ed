//! The one step of any reduction that is made from `reduce_share.h`.

use crate::DeviceInfo;
use crate::plan::{
    Argument, Entry, Layout, PLAIN_GROUP, Plan, Planner, Range, Step, Windows, arguments,
};

/// So many bytes in each work-item's loads are in flight at once.
pub(crate) const BYTES_IN_FLIGHT: usize = 64;

/// Four groups for each one that runs at once, so that the last to finish are not long alone.
pub(super) fn most_groups(device: &DeviceInfo) -> usize {
    4 * device.resident_groups(PLAIN_GROUP as usize)
}

/// A kernel, and what it works on.
pub(crate) struct Reduction {
    /// From `reduce_whole.h` for a whole array, and otherwise from `reduce_segments.h`.
    pub entry: Entry,
    pub sub_group: u32,
    /// The elements that a group reads at once.
    pub tile: usize,
    /// The size of the operator's type.
    pub result_bytes: usize,
    pub input: Range,
    /// The arguments for `XESYNC_REDUCE_PARAMETERS`.
    pub target: Vec<Argument>,
}

impl Reduction {
    /// # Safety
    ///
    /// The input must have the elements of `layout`, and each output one for each segment.
    pub(crate) unsafe fn add_to<'a>(
        self,
        planner: &Planner<'_>,
        plan: &mut Plan<'a>,
        layout: Layout<'a>,
    ) {
        let located = layout.locate(planner, plan);
        let input = self.input.in_units_of(1);
        let step = if layout.is_whole() {
            let tiles = layout.elements.div_ceil(self.tile);
            // No group's stretch may reach 2^31 elements.
            let groups = tiles.min(most_groups(planner.device)).max((layout.elements >> 30) + 1);
            let streamed = self.input.streamed(layout.elements);
            let all_groups = groups * planner.schedule.launches_for(streamed);
            let mut arguments = arguments![
                input,
                located.length.count(),
                located.length.word(),
                (all_groups > 1).then(|| plan.temporary(all_groups * self.result_bytes, 1)),
                (all_groups > 1).then(|| plan.counters(1)),
            ];
            arguments.extend(self.target);
            Step::new(self.entry, groups, PLAIN_GROUP, arguments)
                .taking_turns(streamed, planner.schedule)
        } else {
            let windows = Windows::new(planner, layout, self.sub_group);
            let mut rest = arguments![
                windows.seams.map(|seams| plan.temporary(2 * seams * self.result_bytes, 1)),
                windows.seams.map(|seams| plan.board(seams, 1)),
                Argument::Epoch,
                layout.has_offsets().then(|| plan.alarm()),
            ];
            rest.extend(self.target);
            windows.step(self.entry, located.between(arguments![input], rest))
        };
        // SAFETY: the kernel keeps each segment within the input, and has the scratch that it needs.
        unsafe { plan.push(step) };
    }
}
