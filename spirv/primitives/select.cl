// Copies the elements whose flags are set, in order, in one pass: a scan of the flags by look-back.
//
// variant u8: -DELEMENT=uchar
// variant u16: -DELEMENT=ushort
// variant u32: -DELEMENT=uint
// variant u64: -DELEMENT=ulong
// variant u128: -DELEMENT=ulong2
#include "constants.h"
#include "xesync/detail/length.h"

#define ITEMS CONSTANT(items)
#define TICKETS CONSTANT(tickets)
#define MAX_ITEMS 32

typedef global const uchar *Candidates;

XESYNC_INLINE bool is_kept(Candidates flags, ulong index) {
    return flags[index] != 0;
}

#include "primitives/parts/compaction.h"
#include "xesync/detail/tiles.h"

kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
compact(global const ELEMENT *input, ulong input_first, global const uchar *flags,
        ulong flags_first, global ELEMENT *output, ulong output_first, global ulong *total,
        ulong total_first, global ulong *board_words, ulong board_first, uint epoch, uint patience,
        ulong count, global const ulong *length_word, ulong length_first, uint first_tile) {
    local CompactionStorage storage;
    local uint ticket;
    const xesync_board board = {board_words + board_first, epoch, patience};
    count = xesync_length(count, length_word + length_first);
    // With no elements, one tile still has the total to write.
    const uint groups = xesync_groups_needed(max(count, 1ul), TILE, first_tile);
    const uint place = TICKETS ? xesync_take_ticket((global uint *)board.words, groups, &ticket)
                               : (uint)get_group_id(0);
    if (place >= groups)
        return;
    const uint tile = first_tile + place;
    const ulong first = (ulong)tile * TILE;
    flags += flags_first;

    const uint position = first_position();
    const uint left = sub_sat((uint)min(count - first, (ulong)TILE), position);
    ELEMENT items[MAX_ITEMS];
    uint chosen = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint offset = i * XESYNC_SUB_GROUP_SIZE;
        items[i] = offset < left ? (input + input_first + first + position)[offset] : (ELEMENT)0;
        chosen |= (uint)((offset < left ? (flags + first + position)[offset] : 0) != 0) << i;
    }

    Kept kept = count_kept(board, flags, tile, chosen, &storage);
    if (get_local_id(0) == 0 && count - first <= TILE)
        total[total_first] = kept.before_tile + kept.in_tile;

    output += output_first + kept.before_tile;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint rank = rank_next(&kept, chosen >> i & 1);
        if (chosen >> i & 1)
            output[rank] = items[i];
    }
}
