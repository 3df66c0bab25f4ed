// Rank and exchange: a work-group sorts one tile by one digit, stably, in local memory.
//
// The includer defines ITEMS, MATCHES_BY_ATOMICS, and what digits.h asks for. The group has at
// least DIGITS work-items. All of them take these steps, where work-item d looks after digit d:
//
//     load_keys, and count_digits
//     a barrier
//     tally_of, and assign_places, which ends with a barrier
//     rank_and_exchange
//     a barrier, after which the tile can be read in order
//
// `counts` has DIGITS words for each sub-group, is aligned to 16 bytes, and may share its memory
// with the sorted tile. `places` has DIGITS words for every two sub-groups. When it matches by
// atomics, rank_and_exchange overwrites `counts`, and has a barrier of its own.
#ifndef XESYNC_PARTS_RADIX_RANK_H
#define XESYNC_PARTS_RADIX_RANK_H

#include "primitives/parts/digits.h"
#include "primitives/parts/striped.h"

// Enough for 1,024 work-items in sub-groups of 16.
#define MAX_SUB_GROUPS 64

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

// Clears the sub-group's own row of `counts`, and returns it.
XESYNC_INLINE local uint *clear_row(local uint *counts) {
    local uint4 *row = (local uint4 *)(counts + xesync_sub_group() * DIGITS);
#pragma unroll
    for (uint i = 0; i < DIGITS / 4 / XESYNC_SUB_GROUP_SIZE; ++i)
        row[i * XESYNC_SUB_GROUP_SIZE + xesync_lane()] = 0;
    xesync_sub_group_barrier();
    return (local uint *)row;
}

// Counts the sub-group's digits in its own row of `counts`. The counts have a word each because
// hardware merges increments of one address by 1, and no other additions.
XESYNC_INLINE void count_digits(local uint *counts, const ELEMENT *keys, DigitField field) {
    local uint *row = clear_row(counts);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        xesync_local_add(row + digit_of(keys[i], field), 1);
}

// What the tile has of one digit.
typedef struct {
    uint total;
    // How many keys of earlier sub-groups have it. Each count has 16 bits, and two sub-groups'
    // share a word, which leaves more local memory for the tile.
    uint earlier[MAX_SUB_GROUPS / 2];
} Tally;

// Of the caller's digit. It is empty if the caller has none.
XESYNC_INLINE Tally tally_of(local const uint *counts) {
    const uint digit = get_local_id(0);
    Tally tally;
    tally.total = 0;
    if (has_digit()) {
#pragma unroll
        for (uint pair = 0; pair < SUB_GROUPS / 2; ++pair) {
            const uint before_second = tally.total + counts[2 * pair * DIGITS + digit];
            tally.earlier[pair] = tally.total | before_second << 16;
            tally.total = before_second + counts[(2 * pair + 1) * DIGITS + digit];
        }
    }
    return tally;
}

// Gives each sub-group's keys their first places. Returns where the run of the caller's digit
// starts in the sorted tile.
XESYNC_INLINE uint assign_places(const Tally *tally, local DigitTotals *totals,
                                 local uint *places) {
    const uint start = start_of_run(tally->total, totals);
    if (has_digit()) {
#pragma unroll
        for (uint pair = 0; pair < SUB_GROUPS / 2; ++pair)
            places[pair * DIGITS + (uint)get_local_id(0)] = tally->earlier[pair] + start * 0x10001;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return start;
}

// The lanes whose digit is the caller's, by a vote on each bit. Intel's compiler needs fewer
// instructions if the bits are taken in pairs.
XESYNC_INLINE uint match_by_votes(uint digit) {
    uint lanes = ~0u >> (32 - XESYNC_SUB_GROUP_SIZE);
#pragma unroll
    for (uint bit = 0; bit < DIGIT_BITS; bit += 2)
        lanes &= xesync_match_bit(xesync_match_bit(~0u, digit, 1u << bit), digit, 2u << bit);
    return lanes;
}

// The same lanes, which each set their bit in the digit's word of `masks`. That word must be 0.
// This takes fewer instructions, and three more accesses to local memory.
XESYNC_INLINE uint match_by_atomics(local uint *masks, uint digit) {
    xesync_local_or(masks + digit, 1u << xesync_lane());
    xesync_sub_group_barrier();
    return *(volatile local uint *)(masks + digit);
}

// The key's place in the sorted tile. `places` holds each sub-group's next free ones.
XESYNC_INLINE uint take_rank(local uint *places, local uint *masks, uint digit) {
    local uint *word = places + xesync_sub_group() / 2 * DIGITS + digit;
    volatile local ushort *next = (volatile local ushort *)word + xesync_sub_group() % 2;
    const uint peers = MATCHES_BY_ATOMICS ? match_by_atomics(masks, digit) : match_by_votes(digit);
    const uint rank = *next + popcount(peers & xesync_lower_lanes());
    // All peers read the place before the last of them moves it on, for the next keys to read.
    xesync_sub_group_barrier();
    if (peers >> xesync_lane() == 1) {
        *next = rank + 1;
        if (MATCHES_BY_ATOMICS)
            *(volatile local uint *)(masks + digit) = 0;
    }
    xesync_sub_group_barrier();
    return rank;
}

// Puts each key in its place in `sorted`, and that place in `ranks`.
XESYNC_INLINE void rank_and_exchange(const ELEMENT *keys, DigitField field, local uint *counts,
                                     local uint *places, local ELEMENT *sorted, uint *ranks) {
    local uint *masks = MATCHES_BY_ATOMICS ? clear_row(counts) : counts;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        ranks[i] = take_rank(places, masks, digit_of(keys[i], field));
        if (!MATCHES_BY_ATOMICS)
            sorted[ranks[i]] = keys[i];
    }
    if (MATCHES_BY_ATOMICS) {
        // The sorted tile may lie where other sub-groups still have their masks.
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i)
            sorted[ranks[i]] = keys[i];
    }
}

#endif
