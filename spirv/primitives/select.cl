// Copies the elements whose flags are set, in order, in one pass: a scan of the flags by look-back.
//
// variant u8: -DELEMENT=uchar
// variant u16: -DELEMENT=ushort
// variant u32: -DELEMENT=uint
// variant u64: -DELEMENT=ulong
// variant u128: -DELEMENT=ulong2
#include "constants.h"

#define ITEMS CONSTANT(items)
#define TICKETS CONSTANT(tickets)
#define MAX_ITEMS 32
#define TILE (GROUP_SIZE * ITEMS)

#define XESYNC_SCAN_NAME kept
#define XESYNC_SCAN_TYPE ulong
#define XESYNC_SCAN_OP(a, b) ((a) + (b))
#define XESYNC_SCAN_IDENTITY 0
#include "xesync/work_group_scan.h"
#define XESYNC_LOOK_BACK_SOURCE global const uchar *
#define XESYNC_LOOK_BACK_REPEATABLE false
#include "xesync/detail/look_back.h"
#include "xesync/detail/tiles.h"

// Only whole tiles have successors.
XESYNC_INLINE kept_status kept_recount(xesync_board board, global const uchar *flags, uint tile) {
    flags += (ulong)tile * TILE + xesync_lane();
    uint count = 0;
#pragma unroll 1
    for (uint first = 0; first < TILE; first += XESYNC_SUB_GROUP_SIZE)
        count += popcount(xesync_ballot(flags[first] != 0));
    const kept_status status = {count, XESYNC_TILE_AGGREGATE};
    return status;
}

kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
compact(global const ELEMENT *input, ulong input_first, global const uchar *flags,
        ulong flags_first, global ELEMENT *output, ulong output_first, global ulong *total,
        ulong total_first, global ulong *board_words, ulong board_first, uint epoch, uint patience,
        ulong count, uint first_tile) {
    local uint slices[XESYNC_MAX_SUB_GROUPS];
    local ulong tile_prefix;
    local uint ticket;
    board_words += board_first;
    const uint tile =
        first_tile +
        (TICKETS ? xesync_take_ticket((global uint *)board_words, &ticket) : (uint)get_group_id(0));
    const ulong first = (ulong)tile * TILE;
    flags += flags_first;

    // A sub-group's elements are contiguous, and striped over its lanes.
    const uint position = xesync_sub_group() * XESYNC_SUB_GROUP_SIZE * ITEMS + xesync_lane();
    const uint left = sub_sat((uint)min(count - first, (ulong)TILE), position);
    ELEMENT items[MAX_ITEMS];
    uint chosen = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint offset = i * XESYNC_SUB_GROUP_SIZE;
        items[i] = offset < left ? (input + input_first + first + position)[offset] : (ELEMENT)0;
        chosen |= (uint)((offset < left ? (flags + first + position)[offset] : 0) != 0) << i;
    }
    uint in_slice = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        in_slice += popcount(xesync_ballot(chosen >> i & 1));
    if (xesync_lane() == 0)
        slices[xesync_sub_group()] = in_slice;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint in_tile = 0;
    uint rank = 0;
#pragma unroll
    for (uint other = 0; other < SUB_GROUPS; ++other) {
        if (other == xesync_sub_group())
            rank = in_tile;
        in_tile += slices[other];
    }
    if (xesync_sub_group() == 0) {
        const xesync_board board = {board_words, epoch, patience};
        const kept_status own = {in_tile, XESYNC_TILE_AGGREGATE};
        ulong prefix;
        kept_look_back(board, flags, tile, 0, own, true, &prefix);
        if (xesync_lane() == 0) {
            tile_prefix = prefix;
            if (count - first <= TILE)
                total[total_first] = prefix + in_tile;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    output += output_first + tile_prefix;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint lanes = xesync_ballot(chosen >> i & 1);
        if (chosen >> i & 1)
            output[rank + popcount(lanes & xesync_lower_lanes())] = items[i];
        rank += popcount(lanes);
    }
}
