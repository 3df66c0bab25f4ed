// The radix sort's first kernel: counts every pass's digits in one reading of the keys, and plans
// the passes.
//
// variant u8: -DELEMENT=uchar -DCODE=uint
// variant u16: -DELEMENT=ushort -DCODE=uint
// variant u32: -DELEMENT=uint -DCODE=uint
// variant u64: -DELEMENT=ulong -DCODE=ulong
// variant u128: -DELEMENT=ulong2 -DCODE=ulong -DWIDE_PAIR
#include "primitives/sort/tables.h"
#include "xesync/detail/packing.h"

// Neighbouring lanes count in different copies of the bins, so that equal keys collide less.
#define COPIES CONSTANT(copies)
#define VECTOR_LENGTH ((uint)(16 / sizeof(ELEMENT)))
// Loads in flight for each work-item.
#define ROWS 4u

XESYNC_DEFINE_PACKING(unpack, pack, ELEMENT)

// What the work-items of a group tell each other.
typedef struct {
    DigitTotals totals;
    uint is_idle[MAX_PASSES];
    uint tiles_before;
} Shared;

XESYNC_INLINE void count_key(local uint *bins, ELEMENT element, Field field, uint passes) {
    const CODE code = field_of(element, field);
    bins += xesync_lane() % COPIES;
#pragma unroll
    for (uint pass = 0; pass < KEY_PASSES; ++pass) {
        const uint digit = (uint)(code >> pass * DIGIT_BITS) % DIGITS;
        if (pass < passes)
            xesync_local_add(bins + (pass * DIGITS + digit) * COPIES, 1);
    }
}

XESYNC_INLINE void count_keys(local uint *bins, global const ELEMENT *keys, uint count, Field field,
                              uint passes) {
    const uint unaligned = min(count, (uint)(-(size_t)keys % 16 / sizeof(ELEMENT)));
    global const uint4 *vectors = (global const uint4 *)(keys + unaligned);
    const uint vector_count = (count - unaligned) / VECTOR_LENGTH;
    for (uint first = get_local_id(0); first < vector_count; first += ROWS * GROUP_SIZE) {
        uint4 rows[ROWS];
#pragma unroll
        for (uint row = 0; row < ROWS; ++row)
            rows[row] = vectors[min(first + row * GROUP_SIZE, vector_count - 1)];
#pragma unroll
        for (uint row = 0; row < ROWS; ++row) {
            ELEMENT items[VECTOR_LENGTH];
#ifdef WIDE_PAIR
            items[0] = as_ulong2(rows[row]);
#else
            unpack(rows[row], items);
#endif
            if (first + row * GROUP_SIZE < vector_count) {
#pragma unroll
                for (uint i = 0; i < VECTOR_LENGTH; ++i)
                    count_key(bins, items[i], field, passes);
            }
        }
    }

    // The keys before and after the vectors.
    const uint in_vectors = vector_count * VECTOR_LENGTH;
    const uint i = get_local_id(0);
    if (i < count - in_vectors)
        count_key(bins, keys[i < unaligned ? i : i + in_vectors], field, passes);
}

// A pass on whose digit all keys agree has nothing to do. If that leaves an odd number, one of the
// idle ones copies, so that the keys end where they began: the host launches an even number.
XESYNC_INLINE void write_plan(global uint *plan, local const uint *is_idle, uint launches) {
    uint sorting = 0;
    for (uint pass = 0; pass < launches; ++pass)
        sorting += !is_idle[pass];
    bool must_copy = sorting % 2 != 0;
    uint flags = 0;
    for (uint pass = 0; pass < launches; ++pass) {
        const uint action = !is_idle[pass] ? SORT : must_copy ? COPY : SKIP;
        plan[pass] = action | flags;
        must_copy &= action != COPY;
        flags ^= (action != SKIP ? PLAN_FROM_SCRATCH : 0) | (action == SORT ? PLAN_ODD : 0);
    }
}

// Adds the group's `bins`, which have counted so many `tiles`, to the segment's `counts`. Returns
// how many of its tiles have been counted now. The whole group calls this.
XESYNC_INLINE uint add_counts(local const uint *bins, uint passes, uint tiles, global Table *counts,
                              local Shared *shared) {
    const uint item = get_local_id(0);
    for (uint i = item; i < passes * DIGITS; i += GROUP_SIZE) {
        uint sum = 0;
        for (uint copy = 0; copy < COPIES; ++copy)
            sum += bins[i * COPIES + (copy + item) % COPIES];
        if (sum != 0)
            xesync_device_add(digits_of(counts, 0, 0) + i, sum);
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        // Publishes the group's additions. Pairs with the acquire below, in the last group.
        shared->tiles_before = xesync_device_add_release(&counts->tiles_counted, tiles);
        xesync_device_acquire(&counts->tiles_counted);
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    return shared->tiles_before + tiles;
}

// Turns the `counts` of a segment's `length` keys into the plan and the starts in its `table`,
// which may be the same. Each work-item reads and writes only its own digit.
XESYNC_INLINE void plan_passes(global Table *counts, global Table *table, uint passes, uint length,
                               local uint *bins, local Shared *shared) {
    const uint item = get_local_id(0);
    for (uint pass = 0; pass < passes && has_digit(); ++pass) {
        bins[pass * DIGITS + item] = xesync_device_load(digits_of(counts, 0, pass) + item);
        xesync_device_store(digits_of(counts, 0, pass) + item, 0);
    }
    for (uint pass = 0; pass < passes; ++pass) {
        const uint keys_with_digit = has_digit() ? bins[pass * DIGITS + item] : 0;
        const uint start = start_of_run(keys_with_digit, &shared->totals);
        if (has_digit())
            digits_of(table, 0, pass)[item] = start;
        if (keys_with_digit == length)
            shared->is_idle[pass] = true;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item == 0) {
        xesync_device_store(&counts->tiles_counted, 0);
        write_plan(table->plan, shared->is_idle, passes + passes % 2);
    }
}

// Each of the `groups` of all launches takes an equal run of the passes' tiles, and the last to
// finish with a segment plans its passes. `bins` has room for KEY_PASSES * DIGITS * COPIES words.
// The kernel also clears the passes' look-back board.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
histogram(global const ELEMENT *keys, ulong keys_first, XESYNC_SEGMENTS_PARAMETERS,
          uint4 cutting_words, uint shortest, ulong flips, uint first_bit, ulong mask, uint passes,
          global uint *count_words, ulong counts_first, global uint *table_words,
          ulong tables_first, global uint4 *board, ulong board_first, local uint *bins, uint groups,
          uint first_group) {
    local Shared shared;
    const xesync_segments segments = segments_to_sort(XESYNC_GIVEN_SEGMENTS);
    const Cutting cutting = cutting_of(cutting_words);
    const Field field = {flips, first_bit, mask};
    const uint item = get_local_id(0);
    const uint slots = count_pieces(segments, cutting);
    const uint group = first_group + (uint)get_group_id(0);
    for (uint i = group * GROUP_SIZE + item; i < slots * (DIGITS / 4); i += groups * GROUP_SIZE)
        board[board_first + i] = 0;

    const uint share = (slots + groups - 1) / groups;
    uint slot = group * share;
    const uint end = min(slot + share, slots);
    while (slot < end) {
        const Piece piece = tile_at(segments, cutting, slot);
        const uint all_tiles = pieces_in(piece.segment_length, cutting);
        const uint tiles = min(all_tiles - piece.index, end - slot);
        const uint skipped = start_of_piece(piece, cutting);
        const uint length =
            min((ulong)(piece.segment_length - skipped), (ulong)tiles * cutting.piece_length);
        for (uint i = item; i < passes * DIGITS * COPIES; i += GROUP_SIZE)
            bins[i] = 0;
        if (item == 0) {
            for (uint pass = 0; pass < MAX_PASSES; ++pass)
                shared.is_idle[pass] = pass >= passes;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        count_keys(bins, keys + keys_first + piece.segment_first + skipped, length, field, passes);
        barrier(CLK_LOCAL_MEM_FENCE);

        global Table *counts = table_of(count_words + counts_first, segments, piece, shortest);
        global Table *table = table_of(table_words + tables_first, segments, piece, shortest);
        if (add_counts(bins, passes, tiles, counts, &shared) == all_tiles)
            plan_passes(counts, table, passes, piece.segment_length, bins, &shared);
        if (!IS_SEGMENTED)
            return;
        slot += tiles;
    }
}
