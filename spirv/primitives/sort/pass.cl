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
#include "primitives/sort/digits.h"
#include "xesync/detail/tiles.h"

#define ITEMS CONSTANT(items)
// How many earlier tiles one step of look-back reads.
#define DEPTH CONSTANT(depth)
#define TICKETS CONSTANT(tickets)
#define LEAD CONSTANT(lead)
#define HAS_VALUES CONSTANT(has_values)

#include "primitives/sort/look_back.h"

#define MAX_ITEMS 44
#define TILE (GROUP_SIZE * ITEMS)

// Which digit this pass sorts by.
typedef struct {
    CODE flips;
    uint shift;
    uint mask;
} Place;

XESYNC_INLINE uint digit_of(ELEMENT key, Place place) {
    if (IS_FLOAT)
        return (uint)(code_of(key, place.flips) >> place.shift) & place.mask;
    // The same, with the flips' shift out of the loop.
    return ((uint)(bits_of(key) >> place.shift) ^ (uint)(place.flips >> place.shift)) & place.mask;
}

// A sub-group's keys are contiguous, and striped over its lanes: this is the caller's first.
XESYNC_INLINE uint first_position(void) {
    return xesync_sub_group() * XESYNC_SUB_GROUP_SIZE * ITEMS + xesync_lane();
}

// A short tile is padded with keys that sort last, so only loads and stores need to know.
XESYNC_INLINE void load_keys(global const ELEMENT *tile, uint length, Place place, ELEMENT *keys) {
    tile += first_position();
    if (length == TILE) {
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i)
            keys[i] = tile[i * XESYNC_SUB_GROUP_SIZE];
    } else {
        const uint left = sub_sat(length, first_position());
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i) {
            const uint offset = i * XESYNC_SUB_GROUP_SIZE;
            keys[i] = offset < left ? tile[offset] : last_element(place.flips);
        }
    }
}

// The lanes whose digit is the caller's.
XESYNC_INLINE uint match_digit(uint digit) {
    uint lanes = ~0u >> (32 - XESYNC_SUB_GROUP_SIZE);
#pragma unroll
    for (uint bit = 0; bit < DIGIT_BITS; ++bit)
        lanes = xesync_match_bit(lanes, digit, 1u << bit);
    return lanes;
}

// Counts the sub-group's digits in its own row of `counts`. The counts have a word each because
// hardware merges increments of one address by 1, and no other additions.
XESYNC_INLINE void count_digits(local uint *counts, const ELEMENT *keys, Place place) {
    local uint *row = counts + xesync_sub_group() * DIGITS;
#pragma unroll
    for (uint i = 0; i < DIGITS / XESYNC_SUB_GROUP_SIZE; ++i)
        row[i * XESYNC_SUB_GROUP_SIZE + xesync_lane()] = 0;
    xesync_sub_group_barrier();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        xesync_local_add(row + digit_of(keys[i], place), 1);
}

XESYNC_INLINE uint total_of(local const uint *counts, uint digit) {
    uint total = 0;
#pragma unroll
    for (uint row = 0; row < SUB_GROUPS; ++row)
        total += counts[row * DIGITS + digit];
    return total;
}

// From each sub-group's count of `digit`, its first place in the sorted tile. A place has 16 bits,
// and two sub-groups' share a word, which leaves more local memory for the tile.
XESYNC_INLINE void spread_start(local const uint *counts, uint digit, uint start,
                                local uint *places) {
#pragma unroll
    for (uint pair = 0; pair < SUB_GROUPS / 2; ++pair) {
        const uint second_start = start + counts[2 * pair * DIGITS + digit];
        places[pair * DIGITS + digit] = start | second_start << 16;
        start = second_start + counts[(2 * pair + 1) * DIGITS + digit];
    }
}

// The key's place in the sorted tile. `places` holds each sub-group's next free ones.
XESYNC_INLINE uint take_rank(local uint *places, uint digit) {
    local uint *word = places + xesync_sub_group() / 2 * DIGITS + digit;
    volatile local ushort *next = (volatile local ushort *)word + xesync_sub_group() % 2;
    const uint peers = match_digit(digit);
    const uint rank = *next + popcount(peers & xesync_lower_lanes());
    // All peers read the place before the last of them moves it on, for the next keys to read.
    xesync_sub_group_barrier();
    if (peers >> xesync_lane() == 1)
        *next = rank + 1;
    xesync_sub_group_barrier();
    return rank;
}

// Counts the digits of a whole tile into `counts`. The whole group calls this.
XESYNC_INLINE void recount(global const ELEMENT *tile, Place place, local uint *counts) {
    const uint item = get_local_id(0);
    if (item < DIGITS)
        counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (uint i = item; i < TILE; i += GROUP_SIZE)
        xesync_local_add(counts + digit_of(tile[i], place), 1);
    barrier(CLK_LOCAL_MEM_FENCE);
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
    local sum_storage storage;
    // What to add to a rank in the sorted tile to get the place in the output, for each digit.
    local uint shifts[DIGITS];
    // One more than the tile that some digit has given up waiting for, or 0.
    local uint stalled;
    local uint ticket;
    const uint item = get_local_id(0);
    const Place place = {flips, shift, mask};
    global Counters *counters = (global Counters *)(counter_words + counters_first);
    global Passes *passes = (global Passes *)(pass_words + passes_first);
    scratch_keys += scratch_keys_first;
    scratch_values += scratch_values_first;
    board_words += board_first;

    const uint plan = passes->plan[pass_index];
    if ((plan & ACTION_MASK) == SKIP)
        return;
    const bool from_scratch = plan & PLAN_FROM_SCRATCH;
    global const ELEMENT *keys_in = from_scratch ? scratch_keys : user_keys + keys_first;
    global ELEMENT *keys_out = from_scratch ? user_keys + keys_first : scratch_keys;
    global const VALUE *values_in = from_scratch ? scratch_values : user_values + values_first;
    global VALUE *values_out = from_scratch ? user_values + values_first : scratch_values;

    const uint tile = first_tile + (TICKETS ? xesync_take_ticket(&counters->ticket, &ticket)
                                            : (uint)get_group_id(0));
    const uint tiles_before_portion = portion * portion_tiles;
    const uint first = (tiles_before_portion + tile) * TILE;
    const uint length = min(count - first, TILE);

    if ((plan & ACTION_MASK) == COPY) {
        for (uint i = item; i < length; i += GROUP_SIZE) {
            keys_out[first + i] = keys_in[first + i];
            if (HAS_VALUES)
                values_out[first + i] = values_in[first + i];
        }
        return;
    }

    // Each sub-group counts its own keys' digits.
    ELEMENT keys[MAX_ITEMS];
    load_keys(keys_in + first, length, place, keys);
    xesync_prefetch_tile(keys_in + first, TILE * sizeof(ELEMENT), (count - first) * sizeof(ELEMENT),
                         LEAD, GROUP_SIZE);
    local uint *counts = (local uint *)exchange;
    count_digits(counts, keys, place);
    if (item == 0)
        stalled = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on, work-item d looks after digit d.
    const bool has_digit = item < DIGITS;
    const Board board = {board_words + (size_t)tiles_before_portion * DIGITS,
                         plan & PLAN_ODD ? PREFIX : 0};
    uint own_count = 0;
    if (has_digit) {
        own_count = total_of(counts, item);
        // The padding is counted too, but a short tile is the last, and nobody reads its counts.
        post(board, tile, item, own_count, AGGREGATE);
    }
    uint total;
    const uint own_start = sum_exclusive(own_count, &storage, &total);
    if (has_digit)
        spread_start(counts, item, own_start, places);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Sort the tile in local memory.
    local ELEMENT *sorted = (local ELEMENT *)exchange;
    uint moves[MAX_ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        moves[i] = take_rank(places, digit_of(keys[i], place));
        sorted[moves[i]] = keys[i];
    }

    // Look back. If a tile is stalled, the group counts its digits itself, and goes on.
    const uint run_start = has_digit ? starts_of(passes, portion, pass_index)[item] : 0;
    Walk walk = {has_digit ? tile : 0, 0, patience};
    for (;;) {
        walk_back(board, item, &walk);
        if (walk.tiles_left > 0) {
            xesync_local_store(&stalled, walk.tiles_left);
        } else if (has_digit) {
            post(board, tile, item, walk.sum + own_count, PREFIX);
            // The run must lie in the range even if the keys have changed since they were counted.
            const uint run_length = min(own_count, sub_sat(length, own_start));
            shifts[item] = min(run_start + walk.sum, count - run_length) - own_start;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint stalled_end = stalled;
        if (stalled_end == 0)
            break;
        recount(keys_in + (tiles_before_portion + stalled_end - 1) * TILE, place, places);
        if (walk.tiles_left == stalled_end) {
            walk.sum += places[item];
            --walk.tiles_left;
        }
        if (item == 0)
            stalled = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (has_digit && tile == portion_tiles - 1)
        starts_of(passes, portion + 1, pass_index)[item] = run_start + walk.sum + own_count;

        // Neighbours in the sorted tile are mostly neighbours in the output.
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const uint rank = i * GROUP_SIZE + item;
        const ELEMENT key = sorted[rank];
        const uint digit = digit_of(key, place);
        const uint target = shifts[digit] + rank;
        if (rank < length)
            keys_out[target] = key;
        moves[i] |= digit << 16;
    }
    if (HAS_VALUES)
        move_values(values_in + first, length, values_out, moves, shifts, (local VALUE *)exchange);
}
