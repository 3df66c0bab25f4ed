// The launches that come first in a call whose length or offsets live on the device. They check
// those, so that the later launches need only stay within their ranges.
#include "constants.h"
#include "primitives/parts/pieces.h"
#include "xesync/detail/launches.h"

// Begins the inspection with element `which` of the caller's `length`, if its `type` is not 0, or
// else with `capacity`. It has one group.
kernel REQUIRE_SUB_GROUP_SIZE void check_length(global const uchar *length, ulong length_first,
                                                uint type, uint which, ulong capacity,
                                                global ulong *inspection_words,
                                                ulong inspection_first, global uint *alarm,
                                                ulong alarm_first) {
    global xesync_inspection *inspection =
        (global xesync_inspection *)(inspection_words + inspection_first);
    if (get_local_id(0) < sizeof inspection->listed / sizeof(uint))
        inspection->listed[get_local_id(0)] = 0;
    if (get_local_id(0) != 0)
        return;
    const ulong given =
        type == 0 ? capacity : xesync_load_index(length + length_first, type, which);
    if (given > capacity)
        alarm[alarm_first] =
            xesync_is_negative(given, type) ? XESYNC_NEGATIVE_LENGTH : XESYNC_LENGTH_PAST_CAPACITY;
    inspection->length = given > capacity ? 0 : given;
    inspection->is_void = false;
}

// Checks all offsets, and lists the pieces of long segments. Segments of up to `limits.x` elements
// are left out, those of up to `limits.y` have the first cutting, and those of up to `limits.z` the
// second. Longer ones are a fault.
kernel REQUIRE_SUB_GROUP_SIZE void check_offsets(XESYNC_SEGMENTS_PARAMETERS, ulong4 limits,
                                                 uint4 first_cutting, uint4 second_cutting,
                                                 global uint *alarm, ulong alarm_first, uint groups,
                                                 uint first_group) {
    const xesync_segments segments = XESYNC_GIVEN_SEGMENTS;
    uint fault = XESYNC_NO_FAULT;
    for (ulong i = xesync_item_in_step(first_group); i - xesync_lane() < segments.count;
         i += xesync_items_in_step(groups)) {
        ulong length = 0;
        if (i < segments.count) {
            length = xesync_segment_at(segments, i).length;
            fault = max(fault, xesync_fault_of(segments, i));
            if (fault == XESYNC_NO_FAULT && length > limits.z)
                fault = XESYNC_SEGMENT_TOO_LONG;
        }
        uint long_lanes = xesync_ballot(fault == XESYNC_NO_FAULT && length > limits.x);
        for (; long_lanes != 0; long_lanes &= long_lanes - 1) {
            const uint lane = xesync_lowest_lane(long_lanes);
            const uint index = i - xesync_lane() + lane;
            const uint its_length = xesync_broadcast(length, lane);
            const uint first = xesync_broadcast(xesync_offset_at(segments, index), 0);
            const Cutting cutting =
                cutting_of(its_length > limits.y ? second_cutting : first_cutting);
            if (!list_pieces(segments, cutting, index, first, its_length))
                fault = max(fault, (uint)XESYNC_FALLING_OFFSETS);
        }
    }
    if (fault != XESYNC_NO_FAULT) {
        xesync_device_store(&segments.inspection->is_void, true);
        alarm[alarm_first] = fault;
    }
}
