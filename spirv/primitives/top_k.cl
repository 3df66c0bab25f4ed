// Finds the k first keys of each segment in a sort's order, by radix select.
//
// A group holds one tile of keys in its registers. From the top digit down, it counts the keys that
// are still candidates, and so finds the digit of the k-th. It then takes the keys before that one,
// and the earliest of its equals, in the order of their indices.
//
// A segment of several tiles goes one of two ways. If k is small, it is a tournament: each tile's k
// best survive, and make a shorter segment for the next launch. Otherwise its groups count each
// digit together, in a launch for each, and two more launches share out the output among them.
//
// variant u32: -DCODE=uint
// variant u64: -DCODE=ulong
#include "constants.h"

#define ITEMS CONSTANT(items)
#define ELEMENT CODE

#include "primitives/parts/digits.h"
#include "primitives/parts/elements.h"
#include "primitives/parts/pieces.h"
#include "primitives/parts/striped.h"

#define MAX_ITEMS 32
#define KEY_BYTES (KEY_BITS / 8)
#define PASSES KEY_BYTES
// Up to this many results are sorted here, by counting.
#define MOST_SORTED 256u

// A `stage` below PASSES counts that digit for the whole segment. COUNTING gives each tile's share
// of the results, and WRITING follows an exclusive scan of those. In the last two, tiles work
// alone.
enum { COUNTING = 8, WRITING, TOURNAMENT, SHORT_SEGMENTS };

// The bits of `mode`.
#define READS_SURVIVORS 1u
#define SORTS 2u

// The keys whose codes, under `mask`, are below `prefix` are results. So are the first `ties` of
// those that equal it.
typedef struct {
    CODE prefix;
    CODE mask;
    uint ties;
} Threshold;

// Some number of keys, or a set of the caller's, on either side of a threshold.
typedef struct {
    uint below;
    uint equal;
} Sides;

// What the work-items of a group tell each other.
typedef struct {
    // The counts of each pass's digits.
    uint4 bins[sizeof(CODE) * DIGITS / 4];
    uint of_sub_group[64];
    CODE codes[MOST_SORTED];
    Piece piece;
} Shared;

// Keys and their indices in their segments.
typedef struct {
    global uchar *keys;
    global uchar *indices;
    uint index_bytes;
} Results;

// Bit i says whether the caller has an item i, in a tile of `length` keys.
XESYNC_INLINE uint items_present(uint length) {
    const uint left = sub_sat(length, first_position());
    const uint items = min((left + XESYNC_SUB_GROUP_SIZE - 1) / XESYNC_SUB_GROUP_SIZE, ITEMS);
    return items == 0 ? 0 : ~0u >> (32 - items);
}

XESYNC_INLINE CODE load_key(global const uchar *keys, uint index) {
    return load_bits(keys + index * KEY_BYTES, KEY_BYTES);
}

// A short tile is padded with the last code. That never matters, since ties go to the lower index.
XESYNC_INLINE void load_codes(global const uchar *tile, uint length, CODE flips, CODE *codes) {
    tile += first_position() * KEY_BYTES;
    if (length == TILE) {
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i)
            codes[i] = load_key(tile, i * XESYNC_SUB_GROUP_SIZE);
    } else {
        const uint present = items_present(length);
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i)
            codes[i] =
                present >> i & 1 ? load_key(tile, i * XESYNC_SUB_GROUP_SIZE) : last_element(flips);
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        codes[i] = code_of(codes[i], flips);
}

XESYNC_INLINE void count_candidates(const CODE *codes, Threshold threshold, uint shift,
                                    local uint *bins) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        if ((codes[i] & threshold.mask) == threshold.prefix)
            xesync_local_add(bins + (uint)(codes[i] >> shift) % DIGITS, 1);
    }
}

// The lanes have `count` keys each. This finds the lane that has the `wanted`-th of them all, and
// makes that its number among the lane's own.
XESYNC_INLINE uint find_lane(uint count, uint *wanted) {
    const uint before = xesync_sum_below(count);
    const uint lane = xesync_highest_lane(xesync_ballot(before < *wanted && count != 0) | 1);
    *wanted -= xesync_broadcast(before, lane);
    return lane;
}

// Adds a digit to the threshold, and returns whether that settles it. Each sub-group does this for
// itself, which saves a barrier.
XESYNC_INLINE bool narrow(Threshold *threshold, uint shift, local const uint4 *bins) {
    const uint digits_of_lane = DIGITS / XESYNC_SUB_GROUP_SIZE;
    uint4 sums = 0;
#pragma unroll
    for (uint i = 0; i < digits_of_lane / 4; ++i)
        sums += bins[xesync_lane() * digits_of_lane / 4 + i];
    const uint first =
        digits_of_lane * find_lane(sums.x + sums.y + sums.z + sums.w, &threshold->ties);
    const uint count =
        xesync_lane() < digits_of_lane ? ((local const uint *)bins)[first + xesync_lane()] : 0;
    const uint lane = find_lane(count, &threshold->ties);
    threshold->prefix |= (CODE)(first + lane) << shift;
    threshold->mask |= (CODE)(DIGITS - 1) << shift;
    return xesync_broadcast(count, lane) == threshold->ties;
}

// The caller's items on each side.
XESYNC_INLINE Sides compare_items(const CODE *codes, uint length, Threshold threshold) {
    Sides own;
    own.below = own.equal = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const CODE code = codes[i] & threshold.mask;
        own.below |= code < threshold.prefix ? 1u << i : 0;
        own.equal |= code == threshold.prefix ? 1u << i : 0;
    }
    own.equal &= items_present(length);
    return own;
}

// Returns the tile's numbers, and gives those of the `earlier` sub-groups. It has a barrier.
XESYNC_INLINE Sides count_sides(Sides own, local uint *of_sub_group, Sides *earlier) {
    // A tile has fewer than 2^16 keys, so one word holds both numbers.
    const uint both = xesync_sum(popcount(own.below) | popcount(own.equal) << 16);
    if (xesync_lane() == 0)
        of_sub_group[xesync_sub_group()] = both;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = 0;
    uint all = 0;
#pragma unroll
    for (uint other = 0; other < SUB_GROUPS; ++other) {
        before = other == xesync_sub_group() ? all : before;
        all += of_sub_group[other];
    }
    earlier->below = before & 0xffff;
    earlier->equal = before >> 16;
    const Sides tile = {all & 0xffff, all >> 16};
    return tile;
}

// Lists the positions of the tile's results in order, as far as there is `room`.
XESYNC_INLINE void list_results(Sides own, Sides earlier, uint ties, uint room,
                                local ushort *positions) {
    uint left = own.below | (earlier.equal < ties ? own.equal : 0);
#pragma unroll 1
    for (uint i = 0; xesync_ballot(left != 0) != 0; ++i, left >>= 1) {
        if (xesync_ballot(left & 1) == 0)
            continue;
        const uint below = xesync_ballot(own.below >> i & 1);
        const uint equal = xesync_ballot(own.equal >> i & 1);
        const uint equal_before = earlier.equal + popcount(equal & xesync_lower_lanes());
        const uint place =
            earlier.below + popcount(below & xesync_lower_lanes()) + min(equal_before, ties);
        if (left & 1 && (own.below >> i & 1 || equal_before < ties) && place < room)
            positions[place] = first_position() + i * XESYNC_SUB_GROUP_SIZE;
        earlier.below += popcount(below);
        earlier.equal += popcount(equal);
    }
}

XESYNC_INLINE void store_result(Results results, ulong place, CODE key, ulong index) {
    store_bits(results.keys + place * KEY_BYTES, KEY_BYTES, key);
    store_bits(results.indices + place * results.index_bytes, results.index_bytes == 8 ? 8 : 4,
               index);
}

// How many of the `count` results come before result `own` in the sorted order.
XESYNC_INLINE uint rank_of(local const CODE *codes, uint count, uint own) {
    const CODE code = codes[own];
    uint rank = 0;
#pragma unroll 4
    for (uint other = 0; other < count; ++other)
        rank += (codes[other] < code) | ((codes[other] == code) & (other < own));
    return rank;
}

// A segment with fewer than k keys gets the key that would come last, at an index of all ones.
XESYNC_INLINE void pad_results(Results results, Piece piece, uint pieces, uint k, CODE flips) {
    for (ulong place = (ulong)piece.segment_length + piece.index * GROUP_SIZE + get_local_id(0);
         place < k; place += pieces * GROUP_SIZE)
        store_result(results, (ulong)piece.segment * k + place, last_element(flips), ~0ul);
}

// `keys` are the caller's, or with READS_SURVIVORS an earlier launch's, which have `origins`. In a
// tournament, the survivors of each slot are k apart, and the segments that
// they make get `next_cutting`. `tables` has the counts of all digits for each segment, and
// `shares` has the two sides of each slot. `positions` has room for k or a tile, whichever is less.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
select_top(global const uchar *keys, ulong keys_first, global const uint *origins,
           ulong origins_first, global uchar *survivor_keys, ulong survivor_keys_first,
           global uchar *survivor_origins, ulong survivor_origins_first, global uchar *values,
           ulong values_first, global uchar *indices, ulong indices_first, uint index_bytes,
           global uint *tables, ulong tables_first, global ulong *shares, ulong shares_first,
           SEGMENTS_PARAMETERS, uint4 cutting_words, uint4 next_cutting, uint k, ulong flips,
           uint stage, uint mode, local ushort *positions, uint first_tile) {
    local Shared shared;
    const Segments segments = unless_void(GIVEN_SEGMENTS);
    const Cutting cutting = cutting_of(cutting_words);
    const uint item = get_local_id(0);
    const uint slot = first_tile + (uint)get_group_id(0);
    if (slot >= (stage == SHORT_SEGMENTS ? segments.count : count_pieces(segments, cutting)))
        return;
    Piece piece;
    if (stage == SHORT_SEGMENTS) {
        // All work-items must agree, even if the offsets change while they read them.
        if (item == 0) {
            const Segment segment = segment_at(segments, slot);
            shared.piece.segment_first = segment.first;
            shared.piece.segment_length = segment.length;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        piece.segment = slot;
        piece.segment_first = shared.piece.segment_first;
        piece.segment_length = shared.piece.segment_length;
        piece.index = 0;
        if (piece.segment_length > TILE)
            return;
    } else {
        piece = piece_at(segments, cutting, slot);
    }
    const uint pieces = max(pieces_in(piece.segment_length, cutting), 1u);
    const uint first = piece.segment_first + start_of_piece(piece, cutting);
    const uint length = length_of_piece(piece, cutting);
    global const uchar *tile = keys + keys_first + (ulong)first * KEY_BYTES;
    CODE codes[MAX_ITEMS];
    load_codes(tile, length, flips, codes);

    // Find the threshold, with the counts of earlier launches if the tile does not work alone.
    const bool is_alone = stage >= TOURNAMENT;
    local uint *bins = (local uint *)shared.bins;
    global uint *table =
        tables + tables_first + (ulong)table_of_segment(segments, piece, TILE) * PASSES * DIGITS;
    for (uint i = item; i < PASSES * DIGITS; i += GROUP_SIZE)
        bins[i] = !is_alone && i / DIGITS < stage ? table[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    Threshold threshold;
    threshold.prefix = threshold.mask = 0;
    threshold.ties = k;
    bool is_settled = (is_alone ? length : piece.segment_length) <= k;
#pragma unroll 1
    for (uint pass = 0; pass < PASSES && !is_settled; ++pass) {
        const uint shift = (PASSES - 1 - pass) * DIGIT_BITS;
        if (is_alone || pass == stage) {
            if (first_position() < length)
                count_candidates(codes, threshold, shift, bins + pass * DIGITS);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (pass == stage) {
            // Only later launches read the table.
            for (uint i = pass * DIGITS + item; i < (pass + 1) * DIGITS; i += GROUP_SIZE) {
                if (bins[i] != 0)
                    xesync_device_add(table + i, bins[i]);
            }
            return;
        }
        is_settled = narrow(&threshold, shift, shared.bins + pass * DIGITS / 4);
    }
    if (stage < COUNTING)
        return;

    // Find the tile's results, and where among the segment's they go.
    const Sides own = compare_items(codes, length, threshold);
    Sides earlier;
    const Sides sides = count_sides(own, shared.of_sub_group, &earlier);
    shares += shares_first;
    if (stage == COUNTING) {
        if (item == 0)
            shares[slot] = upsample(sides.equal, sides.below);
        return;
    }
    const ulong before = stage == WRITING ? shares[slot] - shares[slot - piece.index] : 0;
    const uint ties = sub_sat(threshold.ties, (uint)(before >> 32));
    // The results must lie in their range even if the keys have changed since they were counted.
    const uint first_place = min((uint)before + (threshold.ties - ties), k);
    const uint found = min(sides.below + min(sides.equal, ties), k - first_place);
    list_results(own, earlier, ties, found, positions);
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool survives = is_alone && pieces > 1;
    const Results results = {survives ? survivor_keys + survivor_keys_first : values + values_first,
                             survives ? survivor_origins + survivor_origins_first
                                      : indices + indices_first,
                             survives ? 4 : index_bytes};
    const ulong start = (ulong)(survives ? slot : piece.segment) * k + first_place;
    const bool sorts = mode & SORTS && !survives;
    if (sorts) {
        for (uint i = item; i < found; i += GROUP_SIZE)
            shared.codes[i] = code_of(load_key(tile, positions[i]), flips);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = item; i < found; i += GROUP_SIZE) {
        const uint position = positions[i];
        const uint index = mode & READS_SURVIVORS ? origins[origins_first + first + position]
                                                  : first - piece.segment_first + position;
        const CODE key = load_key(tile, position);
        store_result(results, start + (sorts ? rank_of(shared.codes, found, i) : i), key, index);
    }

    if (!survives) {
        pad_results(results, piece, pieces, k, flips);
    } else if (has_offsets(segments) && piece.index == 0 && xesync_sub_group() == 0) {
        const uint in_last = min(piece.segment_length - (pieces - 1) * TILE, k);
        list_pieces(segments, cutting_of(next_cutting), piece.segment, slot * k,
                    (pieces - 1) * k + in_last);
    }
}
