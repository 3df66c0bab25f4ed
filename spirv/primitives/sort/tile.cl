// Sorts short segments, or the pieces of longer ones, within a work-group: a stable merge sort in
// local memory.
//
// A group takes a batch of neighbouring segments that fit into one tile. Each work-item sorts ITEMS
// neighbours in its registers, and then runs of doubling length are merged. Where two runs meet,
// only the segment that lies across that place has anything to merge.
//
// What is sorted is an ENTRY: the compared bits of a key and, below them, its origin in the tile.
// Keys and values are then moved once, by those origins. Whole integers with no values need none.
//
// variant u32-u32: -DENTRY=uint -DCODE=uint
// variant u64-u32: -DENTRY=ulong -DCODE=uint
// variant u64-u64: -DENTRY=ulong -DCODE=ulong
// variant u128-u64: -DENTRY=ulong2 -DCODE=ulong -DWIDE_ENTRY
#include "primitives/sort/keys.h"

#define HAS_ORIGINS CONSTANT(has_origins)

#define ITEMS 8u
#define TILE (GROUP_SIZE * ITEMS)
#define ORIGIN_BITS 12
#define MAX_GROUP_SIZE ((1u << ORIGIN_BITS) / ITEMS)
// Stands for the first head of a run that has none.
#define NO_HEAD 0xffffu

// The bits of `mode`.
#define SORTS_PIECES 1u
#define WRITES_KEYS 2u
#define MAKES_INDICES 4u

typedef struct {
    uint first;
    uint length;
    // Rows may have a gap after each.
    uint row_length;
    uint gap;
    // How far into its segment a piece begins.
    uint skipped;
} Batch;

// What the work-items of a group tell each other.
typedef struct {
    // A word for each work-item. At first, bit i says whether a segment begins at its item i.
    uint notes[MAX_GROUP_SIZE];
    // The segments that are left to the group, and the batch of them that it has taken.
    uint next_segment;
    uint end_segment;
    uint first;
    uint length;
} Shared;

// The caller's items, and where segments begin around them.
typedef struct {
    ENTRY items[ITEMS];
    // The first and last heads in the caller's run, and the last one before its own items.
    uint first_head;
    uint last_head;
    uint head_before;
} Own;

#ifdef WIDE_ENTRY
XESYNC_INLINE ENTRY entry_of(CODE field, uint origin) {
    return (ENTRY)(field, origin);
}

XESYNC_INLINE uint origin_of(ENTRY entry) {
    return entry.y;
}

XESYNC_INLINE CODE code_in(ENTRY entry) {
    return entry.x;
}

XESYNC_INLINE bool is_less(ENTRY a, ENTRY b) {
    return a.x < b.x;
}
#else
XESYNC_INLINE ENTRY entry_of(CODE field, uint origin) {
    return HAS_ORIGINS ? (ENTRY)field << ORIGIN_BITS | origin : field;
}

XESYNC_INLINE uint origin_of(ENTRY entry) {
    return (uint)entry % (1u << ORIGIN_BITS);
}

// Of an entry with no origin.
XESYNC_INLINE CODE code_in(ENTRY entry) {
    return entry;
}

XESYNC_INLINE bool is_less(ENTRY a, ENTRY b) {
    return a < b;
}
#endif

// Where a position's entry lies. The gaps put neighbouring work-items' items in different banks.
XESYNC_INLINE uint spread(uint position) {
    return position + position / 32;
}

// For loads and stores, the work-items take turns.
XESYNC_INLINE uint striped(uint i) {
    return i * GROUP_SIZE + (uint)get_local_id(0);
}

// Takes the group's next segments that fit into a tile together, and notes their heads. The batch
// is empty if the next segment is too long. The whole group calls this, after a barrier.
XESYNC_INLINE Batch take_segments(Segments segments, local Shared *shared) {
    const uint next = shared->next_segment;
    const uint end = shared->end_segment;
    shared->notes[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        shared->next_segment = next + 1;
        shared->first = offset_at(segments, next);
        shared->length = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint first = shared->first;
    for (uint i = get_local_id(0); i < end - next; i += GROUP_SIZE) {
        const ulong start = offset_at(segments, next + i) - first;
        const ulong stop = offset_at(segments, next + i + 1) - first;
        if (stop > TILE || start > stop)
            break;
        if (start < stop)
            xesync_local_or(shared->notes + (uint)start / ITEMS, 1u << (uint)start % ITEMS);
        if (i + 1 == end - next || offset_at(segments, next + i + 2) - first > TILE) {
            shared->next_segment = next + i + 1;
            shared->length = stop;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const Batch batch = {first, shared->length, 1, 0, 0};
    return batch;
}

// Bit i says whether a row begins at the caller's item i.
XESYNC_INLINE uint heads_of_rows(uint row_length) {
    uint heads = 0;
    uint to_head = row_length - 1 - ((uint)get_local_id(0) * ITEMS + row_length - 1) % row_length;
    for (; to_head < ITEMS; to_head += row_length)
        heads |= 1u << to_head;
    return heads;
}

// An odd-even transposition sort, which is stable. No item passes one of the `heads`.
XESYNC_INLINE void sort_items(ENTRY *items, uint heads) {
#pragma unroll
    for (uint round = 0; round < ITEMS; ++round) {
#pragma unroll
        for (uint pair = 0; pair < ITEMS / 2; ++pair) {
            const uint i = 2 * pair + round % 2;
            if (i + 1 < ITEMS) {
                const ENTRY a = items[i];
                const ENTRY b = items[i + 1];
                const bool swaps = ((heads & 2u << i) == 0) & is_less(b, a);
                items[i] = swaps ? b : a;
                items[i + 1] = swaps ? a : b;
            }
        }
    }
}

// Gives the caller its share of the merge of the entries from `low` to `middle` with those from
// there to `high`. It finds where that begins by a binary search along the merge path's diagonal.
XESYNC_INLINE void merge_items(local const ENTRY *entries, uint low, uint middle, uint high,
                               ENTRY *items) {
    const uint own = (uint)get_local_id(0) * ITEMS;
    // The two cursors always add up to this and the number of items taken.
    const uint sum = max(own, low) + middle;
    uint a = max(low, sub_sat(sum, high));
    uint most = min(middle, sum - middle);
    while (a < most) {
        const uint probe = (a + most) / 2;
        if (is_less(entries[spread(sum - 1 - probe)], entries[spread(probe)]))
            most = probe;
        else
            a = probe + 1;
    }
    uint b = sum - a;
    ENTRY next_a = entries[spread(a)];
    ENTRY next_b = entries[spread(min(b, high - 1))];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        if (own + i - low < high - low) {
            const bool takes_b = (b < high) & ((a >= middle) | is_less(next_b, next_a));
            items[i] = takes_b ? next_b : next_a;
            a += !takes_b;
            b += takes_b;
            const ENTRY fresh = entries[spread(min(takes_b ? b : a, high - 1))];
            next_a = takes_b ? next_a : fresh;
            next_b = takes_b ? fresh : next_b;
        }
    }
}

XESYNC_INLINE void store_items(const ENTRY *items, local ENTRY *entries) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        entries[spread((uint)get_local_id(0) * ITEMS) + i] = items[i];
}

// A barrier between the work-items of two runs that each have `width` of them.
XESYNC_INLINE void meet(uint width) {
    if (width < XESYNC_SUB_GROUP_SIZE)
        xesync_sub_group_barrier();
    else
        barrier(CLK_LOCAL_MEM_FENCE);
}

// Sorts each segment of the `length` entries. Afterwards each work-item's note has its `heads`, and
// above them the last head before its items. The whole group calls this, between barriers.
XESYNC_INLINE void sort_entries(local ENTRY *entries, uint length, uint heads, local uint *notes) {
    const uint item = get_local_id(0);
    const uint first = item * ITEMS;
    // Each place past the end is a segment of its own, so nothing is moved there.
    heads = (heads | ~0u << min(sub_sat(length, first), ITEMS)) % (1u << ITEMS);
    Own own;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        own.items[i] = entries[spread(first) + i];
    bool is_changed = first < length;
    if (is_changed)
        sort_items(own.items, heads);
    own.first_head = heads == 0 ? NO_HEAD : first + xesync_lowest_lane(heads);
    own.last_head = heads == 0 ? 0 : first + xesync_highest_lane(heads);
    own.head_before = 0;

#pragma unroll 1
    for (uint width = 1;; width *= 2) {
        if (is_changed)
            store_items(own.items, entries);
        if (width * ITEMS >= length)
            break;
        notes[item] = own.first_head << 16 | own.last_head;
        meet(width);
        const uint other = notes[item ^ width];
        const bool is_upper = item & width;
        const uint middle = ((item | width) & ~(width - 1)) * ITEMS;
        const uint low = max(is_upper ? other & 0xffff : own.last_head, middle - width * ITEMS);
        const uint high = min(is_upper ? own.first_head : other >> 16, middle + width * ITEMS);
        is_changed = high > middle && first + ITEMS > low && first < high;
        if (is_changed)
            merge_items(entries, low, middle, high, own.items);
        own.first_head = min(own.first_head, other >> 16);
        own.last_head = max(own.last_head, other & 0xffff);
        own.head_before = max(own.head_before, is_upper ? other & 0xffff : 0);
        meet(width);
    }
    notes[item] = own.head_before << ITEMS | heads;
}

// Where the segment begins that has this position.
XESYNC_INLINE uint head_of(uint position, local const uint *notes) {
    const uint note = notes[position / ITEMS];
    const uint heads = note & ((2u << position % ITEMS) - 1);
    return heads == 0 ? note >> ITEMS : position / ITEMS * ITEMS + xesync_highest_lane(heads);
}

// Moves a word of `word_bytes` of each element. Each work-item writes only what it has read itself,
// so `target` may be `source`.
XESYNC_INLINE void move_words(global const uchar *source, global uchar *target, uint bytes,
                              uint word_bytes, uint length, const uint *places, const uint *origins,
                              local uint *exchange) {
    uint words[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        words[i] =
            striped(i) < length ? load_word(source + (ulong)places[i] * bytes, word_bytes) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        exchange[striped(i)] = words[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        if (striped(i) < length)
            store_word(target + (ulong)places[i] * bytes, word_bytes, exchange[origins[i]]);
    }
}

// The keys and values, and where they go.
typedef struct {
    global const uchar *keys_in;
    global uchar *keys_out;
    global const uchar *values_in;
    global uchar *values_out;
    uint value_bytes;
    uint mode;
} Arrays;

// Writes the keys, the values and the indices in the order of the sorted `entries`.
XESYNC_INLINE void move_by_origins(Arrays arrays, Batch batch, const uint *places,
                                   local ENTRY *entries, local const uint *notes) {
    uint origins[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        origins[i] = 0;
        if (striped(i) < batch.length) {
            origins[i] = origin_of(entries[spread(striped(i))]);
            if (arrays.mode & MAKES_INDICES) {
                store_bits(arrays.values_out + (ulong)places[i] * arrays.value_bytes,
                           arrays.value_bytes == 8 ? 8 : 4,
                           batch.skipped + origins[i] - head_of(striped(i), notes));
            }
        }
    }
    const uint key_bytes = arrays.mode & WRITES_KEYS ? ELEMENT_BYTES : 0;
    const uint value_bytes = arrays.mode & MAKES_INDICES ? 0 : arrays.value_bytes;
#pragma unroll 1
    for (uint done = 0; done < key_bytes; done += 4) {
        move_words(arrays.keys_in + done, arrays.keys_out + done, ELEMENT_BYTES,
                   min(ELEMENT_BYTES, 4u), batch.length, places, origins, (local uint *)entries);
    }
#pragma unroll 1
    for (uint done = 0; done < value_bytes; done += 4) {
        move_words(arrays.values_in + done, arrays.values_out + done, value_bytes,
                   min(value_bytes, 4u), batch.length, places, origins, (local uint *)entries);
    }
}

XESYNC_INLINE void sort_batch(Arrays arrays, Batch batch, uint heads, Field field,
                              local ENTRY *entries, local uint *notes) {
    uint places[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        places[i] = batch.first + striped(i);
    if (batch.gap != 0) {
#pragma unroll
        for (uint i = 0; i < ITEMS; ++i)
            places[i] += striped(i) / batch.row_length * batch.gap;
    }
    CODE keys[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        keys[i] = striped(i) < batch.length ? load_key(arrays.keys_in, places[i]) : 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        const CODE compared = HAS_ORIGINS ? field_of(keys[i], field) : keys[i] ^ field.flips;
        entries[spread(striped(i))] = entry_of(compared, striped(i));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sort_entries(entries, batch.length, heads, notes);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (HAS_ORIGINS) {
        move_by_origins(arrays, batch, places, entries, notes);
        return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
        if (striped(i) < batch.length) {
            store_bits(arrays.keys_out + (ulong)places[i] * ELEMENT_BYTES, ELEMENT_BYTES,
                       code_in(entries[spread(striped(i))]) ^ field.flips);
        }
    }
}

// With SORTS_PIECES, the groups take the pieces of `cutting` in turn. Otherwise each takes `share`
// rows, or so much work between offsets, and passes over the segments that are longer than a tile.
// `entries` has room for a tile and a 32nd more.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
sort_tiles(global const uchar *keys_in, ulong keys_in_first, global uchar *keys_out,
           ulong keys_out_first, global const uchar *values_in, ulong values_in_first,
           global uchar *values_out, ulong values_out_first, uint value_bytes, SEGMENTS_PARAMETERS,
           ulong flips, uint first_bit, ulong mask, uint mode, uint share, uint4 cutting_words,
           local ENTRY *entries, uint first_tile) {
    local Shared shared;
    const Segments segments = unless_void(GIVEN_SEGMENTS);
    const Cutting cutting = cutting_of(cutting_words);
    const Field field = {flips, first_bit, mask};
    const Arrays arrays = {keys_in + keys_in_first,
                           keys_out + keys_out_first,
                           values_in + values_in_first,
                           values_out + values_out_first,
                           value_bytes,
                           mode};
    uint turn = first_tile + (uint)get_group_id(0);
    const bool takes_segments = has_offsets(segments) && !(mode & SORTS_PIECES);
    if (takes_segments && xesync_sub_group() < 2) {
        const uint found = first_segment_from(segments, (ulong)(turn + xesync_sub_group()) * share);
        if (xesync_lane() == 0)
            *(xesync_sub_group() == 0 ? &shared.next_segment : &shared.end_segment) = found;
    }

    for (;; turn += get_num_groups(0)) {
        Batch batch;
        uint heads = 0;
        // It also ends the last batch's use of local memory.
        barrier(CLK_LOCAL_MEM_FENCE);
        if (takes_segments) {
            if (shared.next_segment >= shared.end_segment)
                return;
            batch = take_segments(segments, &shared);
            heads = shared.notes[get_local_id(0)];
        } else if (mode & SORTS_PIECES) {
            if (turn >= count_pieces(segments, cutting))
                return;
            const Piece piece = piece_at(segments, cutting, turn);
            batch.skipped = start_of_piece(piece, cutting);
            batch.first = piece.segment_first + batch.skipped;
            batch.length = length_of_piece(piece, cutting);
            batch.row_length = 1;
            batch.gap = 0;
        } else {
            const uint first_row = turn * share;
            if (turn != first_tile + (uint)get_group_id(0) || first_row >= segments.count)
                return;
            batch.row_length = max((uint)segments.row_length, 1u);
            batch.first = first_row * (uint)segments.stride;
            batch.length = min(segments.count - first_row, share) * (uint)segments.row_length;
            batch.gap = share > 1 ? (uint)segments.stride - batch.row_length : 0;
            batch.skipped = 0;
            heads = heads_of_rows(batch.row_length);
        }
        if (batch.length > 0)
            sort_batch(arrays, batch, heads, field, entries, shared.notes);
    }
}
