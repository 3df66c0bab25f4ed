// Rank and exchange: a work-group sorts one tile by one digit, stably, in local memory.
//
// The includer defines ITEMS, and what digits.h asks for. The group has at least DIGITS work-items.
// All of them take these steps, where work-item d looks after digit d:
//
//     load_keys, and count_digits
//     a barrier
//     total_of, and assign_places, which ends with a barrier
//     rank_and_exchange
//     a barrier, after which the tile can be read in order
//
// `counts` has DIGITS words for each sub-group, and may share its memory with the sorted tile.
// `places` has DIGITS words for every two sub-groups.
#ifndef XESYNC_PARTS_RADIX_RANK_H
#define XESYNC_PARTS_RADIX_RANK_H

#include "primitives/parts/digits.h"
#include "primitives/parts/striped.h"

// A short tile is padded with keys that sort last, so only loads and stores need to know.
XESYNC_INLINE void load_keys(global const ELEMENT *tile, uint length, DigitField field,
                             ELEMENT *keys) {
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
            keys[i] = offset < left ? tile[offset] : last_element(field.flips);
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
XESYNC_INLINE void count_digits(local uint *counts, const ELEMENT *keys, DigitField field) {
    local uint *row = counts + xesync_sub_group() * DIGITS;
#pragma unroll
    for (uint i = 0; i < DIGITS / XESYNC_SUB_GROUP_SIZE; ++i)
        row[i * XESYNC_SUB_GROUP_SIZE + xesync_lane()] = 0;
    xesync_sub_group_barrier();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        xesync_local_add(row + digit_of(keys[i], field), 1);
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

// Gives each sub-group's keys their first places, from the tile's `count` of the caller's digit.
// Returns where that digit's run starts in the sorted tile.
XESYNC_INLINE uint assign_places(local const uint *counts, uint count, local sum_storage *storage,
                                 local uint *places) {
    const uint digit = get_local_id(0);
    uint total;
    const uint start = sum_exclusive(count, storage, &total);
    if (digit < DIGITS)
        spread_start(counts, digit, start, places);
    barrier(CLK_LOCAL_MEM_FENCE);
    return start;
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

// Puts each key in its place in `sorted`, and that place in `ranks`.
XESYNC_INLINE void rank_and_exchange(const ELEMENT *keys, DigitField field, local uint *places,
                                     local ELEMENT *sorted, uint *ranks) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        ranks[i] = take_rank(places, digit_of(keys[i], field));
        sorted[ranks[i]] = keys[i];
    }
}

#endif
