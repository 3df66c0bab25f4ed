// Stream compaction in one pass: gives each element that a predicate keeps its place in the output,
// by a decoupled look-back over the tiles' counts.
//
// The includer defines ITEMS, which is at most 32, and its predicate:
//
//     Candidates                            the type of what the predicate reads
//     bool is_kept(Candidates all, ulong i) whether element i is kept
//
// A stalled tile is counted again with the predicate, so the kernel must not write what that reads.
// The board has two words for each tile.
#ifndef XESYNC_PARTS_COMPACTION_H
#define XESYNC_PARTS_COMPACTION_H

#include "primitives/parts/striped.h"

#define XESYNC_SCAN_NAME kept
#define XESYNC_SCAN_TYPE ulong
#define XESYNC_SCAN_OP(a, b) ((a) + (b))
#define XESYNC_SCAN_IDENTITY 0
#include "xesync/work_group_scan.h"
#define XESYNC_LOOK_BACK_SOURCE Candidates
#define XESYNC_LOOK_BACK_REPEATABLE false
#include "xesync/detail/look_back.h"

typedef struct {
    ulong before_tile;
    uint in_slice[XESYNC_MAX_SUB_GROUPS];
} CompactionStorage;

// How many elements are kept.
typedef struct {
    ulong before_tile;
    uint in_tile;
    // Those of this tile that come before the sub-group's next row.
    uint before_row;
} Kept;

// The look-back calls this for a stalled tile, which is whole since it has a successor.
XESYNC_INLINE kept_status kept_recount(xesync_board board, Candidates all, uint tile) {
    const ulong own = (ulong)tile * TILE + xesync_lane();
    uint count = 0;
#pragma unroll 1
    for (uint first = 0; first < TILE; first += XESYNC_SUB_GROUP_SIZE)
        count += popcount(xesync_ballot(is_kept(all, own + first)));
    const kept_status status = {count, XESYNC_TILE_AGGREGATE};
    return status;
}

// The whole group calls this. Bit i of `chosen` says whether the caller's item i is kept.
XESYNC_INLINE Kept count_kept(xesync_board board, Candidates all, uint tile, uint chosen,
                              local CompactionStorage *storage) {
    uint in_slice = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        in_slice += popcount(xesync_ballot(chosen >> i & 1));
    if (xesync_lane() == 0)
        storage->in_slice[xesync_sub_group()] = in_slice;
    barrier(CLK_LOCAL_MEM_FENCE);

    // A constant initialiser would become a variable that SPIR-V's validator refuses.
    Kept kept;
    kept.in_tile = 0;
    kept.before_row = 0;
#pragma unroll
    for (uint other = 0; other < SUB_GROUPS; ++other) {
        if (other == xesync_sub_group())
            kept.before_row = kept.in_tile;
        kept.in_tile += storage->in_slice[other];
    }
    if (xesync_sub_group() == 0) {
        const kept_status own = {kept.in_tile, XESYNC_TILE_AGGREGATE};
        ulong prefix;
        kept_look_back(board, all, tile, 0, own, true, &prefix);
        // The output must lie in its range even if something else has written to the board.
        if (xesync_lane() == 0)
            storage->before_tile = min(prefix, (ulong)tile * TILE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    kept.before_tile = storage->before_tile;
    return kept;
}

// How many of the tile's kept elements come before the caller's next item. The whole sub-group
// calls this for each of its items in turn.
XESYNC_INLINE uint rank_next(Kept *kept, bool is_chosen) {
    const uint lanes = xesync_ballot(is_chosen);
    const uint rank = kept->before_row + popcount(lanes & xesync_lower_lanes());
    kept->before_row += popcount(lanes);
    return rank;
}

#endif
