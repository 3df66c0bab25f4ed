// Shares out segments of any lengths among sub-groups, with no preparation and no barrier.
//
// The work, as segments.h counts it, is cut into equal windows, one for each sub-group. That takes
// the segments which begin in its window. A segment that is longer than a window is cut at the
// windows' edges, and a later launch joins the results of its parts.
//
// The includer defines ELEMENT, and after including this, `visit` and the type `Job` that it takes.
#ifndef XESYNC_PARTS_WINDOWS_H
#define XESYNC_PARTS_WINDOWS_H

#include "primitives/parts/segments.h"

// A segment of up to SHORT_SEGMENT elements gets a team of TEAM lanes, and not a whole sub-group.
#define TEAM 4u
#define TEAMS (XESYNC_SUB_GROUP_SIZE / TEAM)
#define SHORT_SEGMENT 64u
// Parts begin at a multiple of this in their segment, so they are as well aligned as it is.
#define CUT_GRANULE 64u

// What a part is of its segment. A team with nothing to do has NO_PART, and no elements.
enum { NO_PART, WHOLE_SEGMENT, OPENING_PART, LATER_PART };

typedef struct {
    ulong first;
    uint length;
    uint segment;
    uint role;
} Part;

// What a window has to do with long segments. The host allows 24 bytes for it.
typedef struct {
    // Belong to the part of a segment that begins in this window, and of one that began earlier.
    ELEMENT opening;
    ELEMENT later;
    // The segment that begins here, and how many of the next windows have a part of it.
    uint segment;
    uint later_parts;
} Seam;

typedef struct Job Job;

// Works on `part`. The whole sub-group calls this, in teams of `team` lanes that each have a part.
XESYNC_INLINE void visit(const Job *job, Part part, uint team);

XESYNC_INLINE uint own_window(void) {
    return (uint)get_group_id(0) * SUB_GROUPS + xesync_sub_group();
}

// How many elements of `segment` belong to the windows before the one that begins `work` into it.
XESYNC_INLINE ulong cut_at(Segment segment, ulong work) {
    return min(segment.length, (work + CUT_GRANULE - 1) & ~(ulong)(CUT_GRANULE - 1));
}

// The share of segment `index` that a whole sub-group takes in the window from `start` on. If it
// opens a long segment, the window's `seam` says so.
XESYNC_INLINE Part part_in_window(Segments segments, uint index, ulong start, uint window_length,
                                  global Seam *seam) {
    const Segment segment = segment_at(segments, index);
    const ulong before = work_before(segments, index);
    Part part = {segment.first, segment.length, index, WHOLE_SEGMENT};
    if (segment.length > window_length) {
        const ulong skipped = before < start ? cut_at(segment, start - before) : 0;
        const ulong end = cut_at(segment, start + window_length - before);
        part.first += skipped;
        part.length = min(end - skipped, (ulong)window_length + CUT_GRANULE);
        part.role = before < start ? LATER_PART : OPENING_PART;
        if (part.role == OPENING_PART && xesync_lane() == 0) {
            seam->segment = index;
            seam->later_parts = (before + segment.length - start) / window_length;
        }
    } else if (before < start) {
        part.length = 0;
        part.role = NO_PART;
    }
    // All lanes must agree, even if the offsets change while they read them.
    part.first = upsample(xesync_broadcast(part.first >> 32, 0), xesync_broadcast(part.first, 0));
    part.length = xesync_broadcast(part.length, 0);
    part.role = xesync_broadcast(part.role, 0);
    return part;
}

// Visits all parts in the caller's window, or only those that need a whole sub-group. `seam` is the
// window's own, and is left alone unless `has_seams`.
XESYNC_INLINE void walk_window(const Job *job, Segments segments, uint window_length,
                               bool has_seams, global Seam *seam, bool takes_short_segments) {
    if (has_seams && xesync_lane() == 0)
        seam->later_parts = 0;
    const ulong start = (ulong)own_window() * window_length;
    const uint first_own = first_segment_from(segments, start);
    // The segment before the window's own may reach into it.
    uint next = sub_sat(first_own, 1u);
    for (bool is_last = false; !is_last; next += TEAMS) {
        const uint team = xesync_lane() / TEAM;
        const uint index = next + team;
        const bool is_in_window =
            team < segments.count - next && work_before(segments, index) < start + window_length;
        Segment segment;
        segment.first = segment.length = 0;
        bool falls = false;
        if (is_in_window) {
            segment = segment_at(segments, index);
            falls = has_offsets(segments) && offset_at(segments, index + 1) < segment.first;
        }
        // Stopping where offsets fall keeps the work within a bound, whatever they hold.
        is_last = xesync_ballot(!is_in_window || falls) != 0;

        const bool is_short = is_in_window && index >= first_own && segment.length <= SHORT_SEGMENT;
        if (takes_short_segments && xesync_ballot(is_short) != 0) {
            const Part part = {segment.first, is_short ? segment.length : 0, index,
                               is_short ? WHOLE_SEGMENT : NO_PART};
            visit(job, part, TEAM);
        }
        uint longer = xesync_ballot(xesync_lane() % TEAM == 0 && segment.length > SHORT_SEGMENT);
        for (; longer != 0; longer &= longer - 1) {
            const uint its_index = next + xesync_lowest_lane(longer) / TEAM;
            const Part part = part_in_window(segments, its_index, start, window_length, seam);
            if (part.role != NO_PART)
                visit(job, part, XESYNC_SUB_GROUP_SIZE);
        }
    }
}

// How many of the windows after the caller's have a part of the segment that begins in it. It must
// stay within the `windows` even if the offsets were bad.
XESYNC_INLINE uint count_later_parts(global const Seam *seam, uint windows) {
    return xesync_broadcast(min(seam->later_parts, windows - 1 - own_window()), 0);
}

#endif
