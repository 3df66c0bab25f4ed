// A stable merge of two sorted buffers, and a stable merge sort, with any type and any comparison.
//
// Define these, then include this. It defines kernels whose names begin with XESYNC_MERGE_NAME,
// which the host runs through xesync's `CustomOp`.
//
//     XESYNC_MERGE_NAME         the prefix of the kernels' and functions' names
//     XESYNC_MERGE_TYPE         a scalar, vector or struct without pointers
//     XESYNC_MERGE_LESS(a, b)   whether `a` must come before `b`: a strict weak ordering
//
// For another type or comparison, #undef them, define them anew and include it again. These may be
// defined too:
//
//     XESYNC_MERGE_GROUP_SIZE   work-items in a group: 64, 128, 256 or 512; 256 by default
//     XESYNC_MERGE_ITEMS        elements per work-item; at most 31, and best odd, which spreads
//                               neighbouring work-items over the banks of local memory
#include "xesync/detail/merge_tiles.h"
#include "xesync/detail/settings.h"

XESYNC_CHECK_SETTING(XESYNC_MERGE_ITEMS, 1, 31, 1);
XESYNC_CHECK_SETTING(XESYNC_MERGE_GROUP_SIZE, 64, 512, 64);
_Static_assert((XESYNC_MERGE_GROUP_SIZE & (XESYNC_MERGE_GROUP_SIZE - 1)) == 0,
               "XESYNC_MERGE_GROUP_SIZE must be a power of two");

// Puts two neighbours in order, if both `are_real`.
XESYNC_INLINE void XESYNC_MERGE(order_two)(XESYNC_MERGE(value) * items, uint *origins,
                                           bool has_origins, bool are_real) {
    const XESYNC_MERGE(value) a = items[0];
    const XESYNC_MERGE(value) b = items[1];
    const uint2 both = (uint2)(origins[0], origins[1]);
    const bool swaps = are_real & XESYNC_MERGE(less)(b, a, 0);
    items[0] = XESYNC_MERGE(pick)(swaps, b, a);
    items[1] = XESYNC_MERGE(pick)(swaps, a, b);
    origins[0] = swaps && has_origins ? both.y : both.x;
    origins[1] = swaps && has_origins ? both.x : both.y;
}

// An odd-even transposition sort of the first `count` items. If it `has_origins`, they move along.
XESYNC_INLINE void XESYNC_MERGE(sort_items)(XESYNC_MERGE(value) * items, uint *origins,
                                            bool has_origins, uint count) {
#pragma unroll
    for (uint round = 0; round < XESYNC_MERGE_ITEMS; ++round) {
#pragma unroll
        for (uint pair = 0; pair < XESYNC_MERGE_ITEMS / 2; ++pair) {
            const uint i = 2 * pair + round % 2;
            if (i + 1 < XESYNC_MERGE_ITEMS)
                XESYNC_MERGE(order_two)(items + i, origins + i, has_origins, i + 1 < count);
        }
    }
}

// Sorts each tile: each work-item sorts its own items, and then runs of doubling length are merged.
// The output may replace the input. The places of keys and values are in bytes. If there are
// several tiles, it also clears the first word of the `splits` for their merges.
kernel XESYNC_MERGE_ATTRIBUTES void
XESYNC_MERGE(sort)(global const uchar *input, ulong input_first, global const uchar *input_values,
                   ulong input_values_first, global uchar *output, ulong output_first,
                   global uchar *output_values, ulong output_values_first, uint value_bytes,
                   ulong capacity, global const ulong *length, ulong length_first,
                   global uint *splits, ulong splits_first, global uint *alarm, ulong alarm_first,
                   local uint4 *room, local ushort *origins, uint first_tile) {
    local xesync_merge_shared shared;
    const xesync_arrays keys = {input + input_first, input + input_first, output + output_first};
    input_values += input_values_first;
    const xesync_arrays values = {input_values, input_values, output_values + output_values_first};
    local XESYNC_MERGE(value) *entries = (local XESYNC_MERGE(value) *)room;
    const uint first = (first_tile + (uint)get_group_id(0)) * XESYNC_MERGE_TILE;
    const uint left = sub_sat((uint)xesync_length(capacity, length + length_first), first);
    const uint count = min(left, XESYNC_MERGE_TILE);
    if (count == 0)
        return;
    const xesync_stretches tile = {first, count, 0, 0, first};
    const uint own = (uint)get_local_id(0) * XESYNC_MERGE_ITEMS;
    XESYNC_MERGE(load_tile)(keys, tile, entries);
    if (get_local_id(0) == 0) {
        shared.has_gap = false;
        if (first == 0 && left > count)
            splits[splits_first] = false;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    XESYNC_MERGE(value) items[XESYNC_MERGE_MOST_ITEMS];
    uint own_origins[XESYNC_MERGE_MOST_ITEMS];
#pragma unroll
    for (uint i = 0; i < XESYNC_MERGE_ITEMS; ++i) {
        items[i] = entries[own + i];
        own_origins[i] = own + i;
    }
    // A whole tile of keys alone takes a third of the instructions.
    if (value_bytes == 0 && count == XESYNC_MERGE_TILE) {
        XESYNC_MERGE(sort_items)(items, own_origins, false, XESYNC_MERGE_ITEMS);
    } else {
        XESYNC_MERGE(sort_items)(items, own_origins, true, sub_sat(count, own));
    }
    XESYNC_MERGE(store_items)(items, entries);
    if (value_bytes != 0)
        xesync_store_origins(own_origins, XESYNC_MERGE_ITEMS, origins);
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
    for (uint width = 1; width * XESYNC_MERGE_ITEMS < count; width *= 2) {
        const uint low =
            min(((uint)get_local_id(0) & ~(2 * width - 1)) * XESYNC_MERGE_ITEMS, count);
        const uint middle = min(low + width * XESYNC_MERGE_ITEMS, count);
        const uint high = min(middle + width * XESYNC_MERGE_ITEMS, count);
        const xesync_path path =
            XESYNC_MERGE(merge_items)(entries, low, middle, high, 0, items, shared.starts);
        if (value_bytes != 0)
            xesync_origins_on(path, XESYNC_MERGE_ITEMS, true, origins, own_origins);
        barrier(CLK_LOCAL_MEM_FENCE);
        xesync_check_share(path, XESYNC_MERGE_ITEMS, high, &shared);
        XESYNC_MERGE(store_items)(items, entries);
        if (value_bytes != 0)
            xesync_store_origins(own_origins, XESYNC_MERGE_ITEMS, origins);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    XESYNC_MERGE(write_tile)
    (keys, values, value_bytes, tile, shared.has_gap, alarm + alarm_first, room, origins);
}

// Tells the host what it cannot see in the module. The first word names this header and the version
// of the kernels' parameters.
kernel void XESYNC_MERGE(describe)(global uint *facts, global XESYNC_MERGE(value) * unused,
                                   uint room) {
    facts[0] = 0x302;
    facts[1] = sizeof(*unused);
    facts[2] = XESYNC_MERGE_TILE;
    facts[3] = XESYNC_MERGE_ITEMS;
}
