// Shares out segments of any lengths among sub-groups, with no preparation and no barrier. Not part
// of the stable interface.
//
// The work, as segments.h counts it, is cut into equal windows, one for each sub-group. That takes
// the segments which begin in its window. A segment that is longer than a window is cut at the
// windows' edges, and the results of its parts must be joined.
//
// A template over the macros of work_group_scan.h, which must have been included. The includer
// defines `struct NAME_job` and NAME_visit.
#include "xesync/detail/segments.h"

#ifndef XESYNC_TEAM
// A short segment gets a team of so many lanes, and not a whole sub-group.
#define XESYNC_TEAM 4u
#define XESYNC_SHORT_SEGMENT 64u
// Parts begin at a multiple of this in their segment, so they are as well aligned as it is.
#define XESYNC_CUT_GRANULE 64u

// What a part is of its segment. A team with nothing to do has no part, and no elements.
enum { XESYNC_NO_PART, XESYNC_WHOLE_SEGMENT, XESYNC_OPENING_PART, XESYNC_LATER_PART };

typedef struct {
    ulong first;
    uint length;
    uint segment;
    uint role;
    // The low bits of how far into its segment it begins.
    uint skipped;
    // If the segment is cut: the window of its opening part, and how many of the next have a part.
    uint opening_window;
    uint later_parts;
} xesync_part;

// The windows of all of a step's launches.
typedef struct {
    // The work in each.
    uint length;
    uint count;
    // The one that the caller's sub-group has.
    uint own;
} xesync_windows;

// A kernel's last parameters: the groups in all launches, and the groups in the earlier ones.
#define XESYNC_WINDOWS_PARAMETERS uint window_length, uint groups, uint first_group
#define XESYNC_GIVEN_WINDOWS xesync_windows_of(window_length, groups, first_group)

XESYNC_INLINE xesync_windows xesync_windows_of(uint length, uint groups, uint first_group) {
    const uint in_group = (uint)get_local_size(0) / XESYNC_SUB_GROUP_SIZE;
    const uint own = (first_group + (uint)get_group_id(0)) * in_group + xesync_sub_group();
    const xesync_windows windows = {length, groups * in_group, own};
    return windows;
}

// How many of the windows after this `window` there are, but at most `wanted`.
XESYNC_INLINE uint xesync_windows_after(xesync_windows windows, uint window, uint wanted) {
    return min(wanted, windows.count - 1 - window);
}

// How many elements of `segment` belong to the windows before the one that begins `work` into it.
XESYNC_INLINE ulong xesync_cut_at(xesync_segment segment, ulong work) {
    return min(segment.length, (work + XESYNC_CUT_GRANULE - 1) & ~(ulong)(XESYNC_CUT_GRANULE - 1));
}

// The share of segment `index` that a whole sub-group takes in its window.
XESYNC_INLINE xesync_part xesync_part_in_window(xesync_segments segments, uint index,
                                                xesync_windows windows) {
    const ulong start = (ulong)windows.own * windows.length;
    const xesync_segment segment = xesync_segment_at(segments, index);
    const ulong before = xesync_work_before(segments, index);
    xesync_part part = {segment.first, segment.length, index, XESYNC_WHOLE_SEGMENT, 0, 0, 0};
    // The last segment comes before all windows past the end, too.
    if (segment.length > windows.length && start <= before + segment.length) {
        const ulong skipped = before < start ? xesync_cut_at(segment, start - before) : 0;
        const ulong end = xesync_cut_at(segment, start + windows.length - before);
        part.first += skipped;
        part.skipped = skipped;
        part.length = min(end - skipped, (ulong)windows.length + XESYNC_CUT_GRANULE);
        part.role = before < start ? XESYNC_LATER_PART : XESYNC_OPENING_PART;
        // The windows must exist even if the offsets are bad.
        part.opening_window = min((uint)(before / windows.length), windows.own);
        const uint last_window = (before + segment.length) / windows.length;
        part.later_parts =
            xesync_windows_after(windows, part.opening_window, last_window - part.opening_window);
    } else if (before < start) {
        part.length = 0;
        part.role = XESYNC_NO_PART;
    }
    // All lanes must agree, even if the offsets change while they read them.
    part.first = upsample(xesync_broadcast(part.first >> 32, 0), xesync_broadcast(part.first, 0));
    part.length = xesync_broadcast(part.length, 0);
    part.role = xesync_broadcast(part.role, 0);
    return part;
}
#endif

typedef struct XESYNC_SCAN(job) XESYNC_SCAN(job);

// Works on `part`. The whole sub-group calls this, in teams of `team` lanes that each have a part.
XESYNC_INLINE void XESYNC_SCAN(visit)(const XESYNC_SCAN(job) * job, xesync_part part, uint team);

// Visits all parts in the caller's window, or only those that need a whole sub-group.
XESYNC_INLINE void XESYNC_SCAN(walk_window)(const XESYNC_SCAN(job) * job, xesync_segments segments,
                                            xesync_windows windows, bool takes_short_segments) {
    const ulong start = (ulong)windows.own * windows.length;
    const uint first_own = xesync_first_segment_from(segments, start);
    // The segment before the window's own may reach into it.
    uint next = sub_sat(first_own, 1u);
    for (bool is_last = false; !is_last; next += XESYNC_SUB_GROUP_SIZE / XESYNC_TEAM) {
        const uint team = xesync_lane() / XESYNC_TEAM;
        const uint index = next + team;
        const bool is_in_window = team < segments.count - next &&
                                  xesync_work_before(segments, index) < start + windows.length;
        xesync_segment segment;
        segment.first = segment.length = 0;
        bool falls = false;
        if (is_in_window) {
            segment = xesync_segment_at(segments, index);
            falls = xesync_has_offsets(segments) &&
                    xesync_offset_at(segments, index + 1) < segment.first;
        }
        // Stopping where offsets fall keeps the work within a bound, whatever they hold.
        is_last = xesync_ballot(!is_in_window || falls) != 0;

        const bool is_short =
            is_in_window && index >= first_own && segment.length <= XESYNC_SHORT_SEGMENT;
        if (takes_short_segments && xesync_ballot(is_short) != 0) {
            const xesync_part part = {segment.first,
                                      is_short ? segment.length : 0,
                                      index,
                                      is_short ? XESYNC_WHOLE_SEGMENT : XESYNC_NO_PART,
                                      0,
                                      0,
                                      0};
            XESYNC_SCAN(visit)(job, part, XESYNC_TEAM);
        }
        uint longer = xesync_ballot(xesync_lane() % XESYNC_TEAM == 0 &&
                                    segment.length > XESYNC_SHORT_SEGMENT);
        for (; longer != 0; longer &= longer - 1) {
            const uint its_index = next + xesync_lowest_lane(longer) / XESYNC_TEAM;
            const xesync_part part = xesync_part_in_window(segments, its_index, windows);
            if (part.role != XESYNC_NO_PART)
                XESYNC_SCAN(visit)(job, part, XESYNC_SUB_GROUP_SIZE);
        }
    }
}
