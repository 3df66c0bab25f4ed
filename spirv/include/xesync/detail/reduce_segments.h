// Reduces each segment to one value, in one step. Not part of the stable interface.
//
// The parts of a long segment are joined by the sub-group that is the last to finish one, so none
// waits for another. Which elements meet depends only on the segments and on the windows' length,
// so a floating-point result is the same on every run. A template, to be included after
// reduce_share.h.
#include "xesync/detail/board.h"
#include "xesync/detail/launches.h"
#include "xesync/detail/windows.h"

struct XESYNC_SCAN(job) {
    global const uchar *input;
    // For each window, the result of a later part and then that of an opening one.
    global XESYNC_SCAN(value) * seams;
    // For each window, how many parts are done of the segment that begins in it.
    global ulong *arrivals;
    uint epoch;
    uint window;
    XESYNC_SCAN(target) target;
};

// What the caller's team has between them, in its last lane.
XESYNC_INLINE XESYNC_SCAN(value) XESYNC_SCAN(reduce_team)(XESYNC_SCAN(value) sum, uint team) {
    return XESYNC_SCAN(sub_group_inclusive_exact)(sum, xesync_lane() % team);
}

// Leaves the `sum` of a part, which the last lane has, and returns whether all other parts of its
// segment have done so. The whole sub-group calls this.
XESYNC_INLINE bool XESYNC_SCAN(arrive)(const XESYNC_SCAN(job) * job, xesync_part part,
                                       XESYNC_SCAN(value) sum) {
    // All lanes must agree, even if the offsets have changed while they read them.
    global ulong *arrivals = job->arrivals + xesync_broadcast(part.opening_window, 0);
    const uint later_parts = xesync_broadcast(part.later_parts, 0);
    bool completes = false;
    if (xesync_lane() == XESYNC_SUB_GROUP_SIZE - 1) {
        job->seams[2 * job->window + (part.role == XESYNC_OPENING_PART)] = sum;
        // Whoever comes first starts the count from 0: the tag is the word's high half, and only
        // rises.
        xesync_device_wide_raise(arrivals, xesync_tagged(0, job->epoch, XESYNC_TILE_EMPTY));
        // Publishes the sum. Pairs with the acquire below, in the last sub-group.
        XESYNC_FENCE(GLOBAL, release, device);
        completes = (uint)xesync_device_wide_add(arrivals, 1) == later_parts;
    }
    if (xesync_ballot(completes) == 0)
        return false;
    // One lane has completed the count. Every lane must see that for itself, and soon does.
    // It gives up in the end, in case something else has written to the board.
    uint polls = 1u << 16;
    while ((uint)xesync_device_wide_load(arrivals) <= later_parts && --polls > 0) {
    }
    XESYNC_FENCE(GLOBAL, acquire, device);
    return true;
}

// The results of all parts of a long segment, joined in the last lane.
XESYNC_INLINE XESYNC_SCAN(value)
    XESYNC_SCAN(join_parts)(const XESYNC_SCAN(job) * job, xesync_part part) {
    global const XESYNC_SCAN(value) *seams = job->seams + 2 * part.opening_window;
    uint index;
    const uint end = XESYNC_SCAN(end_of_stretch)(part.later_parts + 1, xesync_lane(),
                                                 XESYNC_SUB_GROUP_SIZE, &index);
    XESYNC_SCAN(value) sum = XESYNC_SCAN(no_elements)();
#pragma unroll 2
    for (; index < end; ++index)
        sum = XESYNC_SCAN(combine)(sum, seams[max(2 * index, 1u)]);
    return XESYNC_SCAN(reduce_team)(sum, XESYNC_SUB_GROUP_SIZE);
}

XESYNC_INLINE void XESYNC_SCAN(visit)(const XESYNC_SCAN(job) * job, xesync_part part, uint team) {
    global const uchar *input = job->input + part.first * XESYNC_REDUCE_BYTES;
    const bool is_long = team != XESYNC_TEAM;
    XESYNC_SCAN(value)
    sum = XESYNC_SCAN(reduce_share)(input, part.length, part.skipped, xesync_lane() % team, team,
                                    is_long);
    sum = XESYNC_SCAN(reduce_team)(sum, team);
    const bool is_cut = is_long && part.role != XESYNC_WHOLE_SEGMENT;
    if (is_cut) {
        if (!XESYNC_SCAN(arrive)(job, part, sum))
            return;
        sum = XESYNC_SCAN(join_parts)(job, part);
    }
    if (xesync_lane() % team == team - 1 && part.role != XESYNC_NO_PART)
        XESYNC_SCAN(store_result)(job->target, part.segment, !is_cut && part.length == 0, sum);
}

// The places of the input and the seams are in bytes. There are seams and a board if any segment
// can be longer than a window. It also checks the offsets: bad ones only spoil the outputs, so that
// need not come first.
kernel XESYNC_REDUCE_ATTRIBUTES void
XESYNC_SCAN(segments)(global const uchar *input, ulong input_first, XESYNC_SEGMENTS_PARAMETERS,
                      global uchar *seams, ulong seams_first, global ulong *board,
                      ulong board_first, uint epoch, global uint *alarm, ulong alarm_first,
                      XESYNC_REDUCE_PARAMETERS, XESYNC_WINDOWS_PARAMETERS) {
    const xesync_segments segments = XESYNC_GIVEN_SEGMENTS;
    const xesync_windows windows = XESYNC_GIVEN_WINDOWS;
    const XESYNC_SCAN(job) job = {input + input_first,
                                  (global XESYNC_SCAN(value) *)(seams + seams_first),
                                  board + board_first + XESYNC_BOARD_HEADER,
                                  epoch,
                                  windows.own,
                                  {XESYNC_REDUCE_TARGET}};
    XESYNC_SCAN(walk_window)(&job, segments, windows, true);
    if (!xesync_has_offsets(segments))
        return;
    uint fault = XESYNC_NO_FAULT;
    for (ulong i = xesync_item_in_step(first_group); i < segments.count;
         i += xesync_items_in_step(groups))
        fault = max(fault, xesync_fault_of(segments, i));
    if (fault != XESYNC_NO_FAULT)
        alarm[alarm_first] = fault;
}
