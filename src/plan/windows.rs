//! The grid of the kernels that share out segments by `windows.h`.

use super::{Argument, Entry, Layout, PLAIN_GROUP, Planner, Schedule, Step};

const SHORTEST_WINDOW: usize = 1024;
const LONGEST_WINDOW: usize = 1 << 16;
/// One sub-group gets through a row of this length in less time than joining its parts would take.
const LONGEST_LONE_ROW: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Windows {
    /// The work in each.
    len: u32,
    /// No fewer than there are windows, or `None` if no segment can be longer than one.
    pub seams: Option<usize>,
    groups: usize,
    groups_per_launch: usize,
    schedule: Schedule,
}

impl Windows {
    /// Enough windows for every sub-group that runs at once to have two.
    pub(crate) fn new(planner: &Planner<'_>, layout: Layout<'_>, sub_group: u32) -> Windows {
        let in_group = (PLAIN_GROUP / sub_group) as usize;
        let resident = planner.device.resident_groups(PLAIN_GROUP as usize) * in_group;
        let wanted = 2 * resident;
        let work = layout.covered() + layout.count();
        let mut len = work.div_ceil(wanted).clamp(SHORTEST_WINDOW, LONGEST_WINDOW);
        let longest_uncut =
            if layout.count() >= resident / 2 { LONGEST_WINDOW } else { LONGEST_LONE_ROW };
        if !layout.has_offsets() && layout.longest() <= longest_uncut {
            len = len.max(layout.longest() + 1);
        }
        // This bound on their number never falls as the work grows, so neither does the scratch.
        let most = work.div_ceil(SHORTEST_WINDOW).min(wanted).max(work.div_ceil(LONGEST_WINDOW));
        Windows {
            len: len as u32,
            seams: (layout.longest() > len).then(|| most.next_multiple_of(in_group)),
            groups: work.div_ceil(len).div_ceil(in_group),
            // A launch that fills the device is short too, since a window is.
            groups_per_launch: (planner.schedule.launch_elements / len).max(wanted) / in_group,
            schedule: planner.schedule,
        }
    }

    /// A step with a sub-group for each window. The `arguments` are those before
    /// `XESYNC_WINDOWS_PARAMETERS`.
    pub(crate) fn step(self, entry: Entry, mut arguments: Vec<Argument>) -> Step {
        arguments.push(self.len.into());
        Step::new(entry, self.groups, PLAIN_GROUP, arguments)
            .in_launches_of(self.groups_per_launch, self.schedule)
    }
}
