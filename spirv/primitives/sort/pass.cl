// One pass of the onesweep radix sort: moves every key to its place by one 8-bit digit, stably.
//
// A group counts its tile's digits and posts the counts. While those travel, it sorts the tile in
// local memory. Look-back then says where each digit's run goes, and the runs are written whole.
//
// variant u8-u32: -DELEMENT=uchar -DCODE=uint -DVALUE=uint
// variant u8-u64: -DELEMENT=uchar -DCODE=uint -DVALUE=ulong
// variant u16-u32: -DELEMENT=ushort -DCODE=uint -DVALUE=uint
// variant u16-u64: -DELEMENT=ushort -DCODE=uint -DVALUE=ulong
// variant u32-u32: -DELEMENT=uint -DCODE=uint -DVALUE=uint
// variant u32-u64: -DELEMENT=uint -DCODE=uint -DVALUE=ulong
// variant u64-u32: -DELEMENT=ulong -DCODE=ulong -DVALUE=uint
// variant u64-u64: -DELEMENT=ulong -DCODE=ulong -DVALUE=ulong
// variant u128-u32: -DELEMENT=ulong2 -DCODE=ulong -DVALUE=uint -DWIDE_PAIR
#include "primitives/sort/tables.h"
#include "xesync/detail/tiles.h"

#define ITEMS CONSTANT(items)
// How many earlier tiles one step of look-back reads.
#define DEPTH CONSTANT(depth)
#define TICKETS CONSTANT(tickets)
#define PREFETCH_DISTANCE CONSTANT(prefetch_distance)
#define HAS_VALUES CONSTANT(has_values)
#define MATCHES_BY_ATOMICS CONSTANT(matches_by_atomics)

#include "primitives/parts/radix_rank.h"
#include "primitives/sort/look_back.h"

#define MAX_ITEMS 44

// The copy of the keys and values that a pass reads, and the one that it writes.
typedef struct {
    global const ELEMENT *keys_in;
    global ELEMENT *keys_out;
    global const VALUE *values_in;
    global VALUE *values_out;
} Buffers;

// What the work-items of a group tell each other.
typedef struct {
    DigitTotals totals;
    // What to add to a rank in the sorted tile to get the place in the output, for each digit.
    uint shifts[DIGITS];
    // One more than the tile that some digit has given up waiting for, or 0.
    uint stalled;
    uint ticket;
} Shared;

// One digit's run of keys.
typedef struct {
    // How many the tile has, and where they start in the sorted tile.
    uint count;
    uint in_tile;
    // Where those of the portion start in the output.
    uint in_output;
} Run;

XESYNC_INLINE void copy_tile(Buffers buffers, uint first, uint length) {
    for (uint i = get_local_id(0); i < length; i += GROUP_SIZE) {
        buffers.keys_out[first + i] = buffers.keys_in[first + i];
        if (HAS_VALUES)
            buffers.values_out[first + i] = buffers.values_in[first + i];
    }
}

// Counts the digits of a whole tile into `counts`. The whole group calls this.
XESYNC_INLINE void recount(global const ELEMENT *tile, DigitField field, local uint *counts) {
    const uint item = get_local_id(0);
    if (item < DIGITS)
        counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (uint i = item; i < TILE; i += GROUP_SIZE)
        xesync_local_add(counts + digit_of(tile[i], field), 1);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Looks back, fills `shared->shifts`, and returns how many keys of earlier tiles have the caller's
// digit. If a tile of the `portion` is stalled, the group counts its digits into `spare_counts`.
XESYNC_INLINE uint find_shifts(Board board, uint tile, uint patience, Run run, uint length,
                               uint count, global const ELEMENT *portion, DigitField field,
                               local uint *spare_counts, local Shared *shared) {
    const uint digit = get_local_id(0);
    Walk walk = {digit < DIGITS ? tile : 0, 0, patience};
    for (;;) {
        walk_back(board, digit, &walk);
        if (walk.tiles_left > 0) {
            xesync_local_store(&shared->stalled, walk.tiles_left);
        } else if (digit < DIGITS) {
            post(board, tile, digit, walk.sum + run.count, PREFIX);
            // The run must lie in the range even if the keys have changed since they were counted.
            const uint run_length = min(run.count, sub_sat(length, run.in_tile));
            shared->shifts[digit] = min(run.in_output + walk.sum, count - run_length) - run.in_tile;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint stalled_end = shared->stalled;
        if (stalled_end == 0)
            return walk.sum;
        recount(portion + (stalled_end - 1) * TILE, field, spare_counts);
        if (walk.tiles_left == stalled_end) {
            walk.sum += spare_counts[digit];
            --walk.tiles_left;
        }
        if (digit == 0)
            shared->stalled = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Writes the sorted tile's runs, and adds the digit of each key that the caller wrote to `moves`.
// Neighbours in the sorted tile are mostly neighbours in the output.
XESYNC_INLINE void store_keys(local const ELEMENT *sorted, uint length, DigitField field,
                              local const uint *shifts, global ELEMENT *keys_out, uint *moves) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint rank = i * GROUP_SIZE + (uint)get_local_id(0);
        const ELEMENT key = sorted[rank];
        const uint digit = digit_of(key, field);
        const uint target = shifts[digit] + rank;
        if (length == TILE || rank < length)
            keys_out[target] = key;
        moves[i] |= digit << 16;
    }
}

XESYNC_INLINE void load_values(global const VALUE *tile, uint length, VALUE *values) {
    const uint left = sub_sat(length, first_position());
    tile += first_position();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        values[i] = i * XESYNC_SUB_GROUP_SIZE < left ? tile[i * XESYNC_SUB_GROUP_SIZE] : 0;
}

// Moves the values as the keys were moved. `moves[i]` holds in its low half the rank of the
// caller's i-th key, and in its high half the digit of the i-th key that it stored.
XESYNC_INLINE void move_values(global const VALUE *tile, uint length, global VALUE *output,
                               const uint *moves, local const uint *shifts, local VALUE *exchange) {
    VALUE values[MAX_ITEMS];
    load_values(tile, length, values);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        exchange[moves[i] & 0xffff] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint rank = i * GROUP_SIZE + (uint)get_local_id(0);
        const uint target = shifts[moves[i] >> 16] + rank;
        const VALUE value = exchange[rank];
        if (rank < length)
            output[target] = value;
    }
}

// A launch covers tiles from `first_tile` on, counted within one portion of `portion_tiles`.
// `places` has DIGITS words for every two sub-groups. `exchange` holds in turn DIGITS counts for
// each sub-group, the tile's keys and its values.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
pass(global ELEMENT *user_keys, ulong keys_first, global ELEMENT *scratch_keys,
     ulong scratch_keys_first, global VALUE *user_values, ulong values_first,
     global VALUE *scratch_values, ulong scratch_values_first, uint count, ulong flips, uint shift,
     uint mask, uint pass_index, uint portion, uint portion_tiles, uint patience,
     global uint *counter_words, ulong counters_first, global uint *pass_words, ulong passes_first,
     global uint *board_words, ulong board_first, local uint *places, local uint4 *exchange,
     uint first_tile) {
    local Shared shared;
    const uint digit = get_local_id(0);
    const DigitField field = {flips, shift, mask};
    global Counters *counters = (global Counters *)(counter_words + counters_first);
    global Passes *passes = (global Passes *)(pass_words + passes_first);
    user_keys += keys_first;
    user_values += values_first;
    scratch_keys += scratch_keys_first;
    scratch_values += scratch_values_first;

    const uint plan = passes->plan[pass_index];
    if ((plan & ACTION_MASK) == SKIP)
        return;
    const bool from_scratch = plan & PLAN_FROM_SCRATCH;
    const Buffers buffers = {
        from_scratch ? scratch_keys : user_keys, from_scratch ? user_keys : scratch_keys,
        from_scratch ? scratch_values : user_values, from_scratch ? user_values : scratch_values};

    const uint tile = first_tile + (TICKETS ? xesync_take_ticket(&counters->ticket, &shared.ticket)
                                            : (uint)get_group_id(0));
    const uint tiles_before_portion = portion * portion_tiles;
    const uint first = (tiles_before_portion + tile) * TILE;
    const uint length = min(count - first, TILE);
    if ((plan & ACTION_MASK) == COPY) {
        copy_tile(buffers, first, length);
        return;
    }

    ELEMENT keys[MAX_ITEMS];
    load_keys(buffers.keys_in + first, length, field, keys);
    xesync_prefetch_tile(buffers.keys_in + first, TILE * sizeof(ELEMENT),
                         (count - first) * sizeof(ELEMENT), PREFETCH_DISTANCE, GROUP_SIZE);
    local uint *counts = (local uint *)exchange;
    count_digits(counts, keys, field);
    if (digit == 0)
        shared.stalled = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const Board board = {board_words + board_first + (size_t)tiles_before_portion * DIGITS,
                         plan & PLAN_ODD ? PREFIX : 0};
    const Tally tally = tally_of(counts);
    // The padding is counted too, but a short tile is the last, and nobody reads its counts.
    if (has_digit())
        post(board, tile, digit, tally.total, AGGREGATE);
    Run run;
    run.count = tally.total;
    run.in_tile = assign_places(&tally, &shared.totals, places);
    local ELEMENT *sorted = (local ELEMENT *)exchange;
    uint moves[MAX_ITEMS];
    rank_and_exchange(keys, field, counts, places, sorted, moves);

    run.in_output = digit < DIGITS ? starts_of(passes, portion, pass_index)[digit] : 0;
    const uint earlier =
        find_shifts(board, tile, patience, run, length, count,
                    buffers.keys_in + tiles_before_portion * TILE, field, places, &shared);
    if (digit < DIGITS && tile == portion_tiles - 1)
        starts_of(passes, portion + 1, pass_index)[digit] = run.in_output + earlier + run.count;

    // A whole tile's stores need no branches.
    if (length == TILE)
        store_keys(sorted, TILE, field, shared.shifts, buffers.keys_out, moves);
    else
        store_keys(sorted, length, field, shared.shifts, buffers.keys_out, moves);
    if (HAS_VALUES) {
        move_values(buffers.values_in + first, length, buffers.values_out, moves, shared.shifts,
                    (local VALUE *)exchange);
    }
}
