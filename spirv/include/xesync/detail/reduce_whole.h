// Reduces a whole array in one step. Not part of the stable interface.
//
// Each group reduces one stretch, and the last to finish joins their results. Which elements meet
// depends only on the length and the number of groups, so a floating-point result is the same on
// every run. A template, to be included after reduce_share.h.
#include "xesync/detail/length.h"

// The `sum`s of all work-items, in order. Put a barrier between two uses of the same `storage`.
XESYNC_INLINE XESYNC_SCAN(value)
    XESYNC_SCAN(reduce_group)(XESYNC_SCAN(value) sum, local XESYNC_SCAN(storage) * storage) {
    XESYNC_SCAN(value) total;
    // Only the total is wanted, so the cheaper scan will do. The other would spill on Arc A.
    const XESYNC_SCAN(value) inclusive = XESYNC_SCAN(sub_group_inclusive_exact)(sum, xesync_lane());
    XESYNC_SCAN(earlier_sub_groups)(inclusive, storage, &total);
    return total;
}

// The places of the input and the partial results are in bytes. With several groups, there is a
// partial result for each, and a counter that is 0 between calls. No group's stretch reaches
// 2^31 elements. The last two parameters are those of launches.h.
kernel XESYNC_REDUCE_ATTRIBUTES void
XESYNC_SCAN(whole)(global const uchar *input, ulong input_first, ulong count,
                   global const ulong *length, ulong length_first, global uchar *partial_bytes,
                   ulong partials_first, global uint *arrivals, ulong arrivals_first,
                   XESYNC_REDUCE_PARAMETERS, uint all_groups, uint first_group) {
    local XESYNC_SCAN(storage) storage;
    local uint is_last[1];
    const XESYNC_SCAN(target) target = {XESYNC_REDUCE_TARGET};
    const uint item = get_local_id(0);
    const uint tile = XESYNC_REDUCE_GROUP_SIZE * XESYNC_REDUCE_ROWS * XESYNC_REDUCE_LENGTH;
    input += input_first;
    global XESYNC_SCAN(value) *partials =
        (global XESYNC_SCAN(value) *)(partial_bytes + partials_first);
    arrivals += arrivals_first;
    count = xesync_length(count, length + length_first);
    const uint tiles = max((uint)((count + tile - 1) / tile), 1u);
    const uint tiles_each = (tiles - 1) / all_groups + 1;
    const uint groups = (tiles - 1) / tiles_each + 1;
    const uint own = first_group + (uint)get_group_id(0);
    if (own >= groups)
        return;

    const ulong first = own * (ulong)(tiles_each * tile);
    const uint own_length = min(count - first, (ulong)(tiles_each * tile));
    XESYNC_SCAN(value)
    sum = XESYNC_SCAN(reduce_share)(input + first * XESYNC_REDUCE_BYTES, own_length, first, item,
                                    XESYNC_REDUCE_GROUP_SIZE, true);
    sum = XESYNC_SCAN(reduce_group)(sum, &storage);
    if (groups > 1) {
        if (item == 0) {
            partials[own] = sum;
            // Publishes that result. Pairs with the acquire below, in the last group.
            const bool completes = xesync_device_add_release(arrivals, 1) == groups - 1;
            if (completes) {
                xesync_device_acquire(arrivals);
                xesync_device_store(arrivals, 0);
            }
            *is_last = completes;
        }
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        if (!*is_last)
            return;
        uint group;
        const uint end =
            XESYNC_SCAN(end_of_stretch)(groups, item, XESYNC_REDUCE_GROUP_SIZE, &group);
        sum = XESYNC_SCAN(no_elements)();
#pragma unroll 2
        for (; group < end; ++group)
            sum = XESYNC_SCAN(combine)(sum, partials[group]);
        sum = XESYNC_SCAN(reduce_group)(sum, &storage);
    }
    if (item == 0)
        XESYNC_SCAN(store_result)(target, 0, count == 0, sum);
}
