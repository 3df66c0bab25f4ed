// Merges two sorted arrays, or all pairs of neighbouring runs in one, by merge paths. Not part of
// the stable interface.
//
// One launch finds where the path crosses the edge of each tile of the output. In the next, a group
// takes its tile's two stretches into local memory, and each work-item merges its own share of
// them.
//
// Whatever the comparison says, every place stays within its array. If shares do not meet, an
// element would be lost. The alarm then says so, and a sort, which has no other copy, moves them
// unsorted.
//
// A template over the macros of device_merge.h.
#include "xesync/detail/elements.h"
#include "xesync/detail/faults.h"
#include "xesync/detail/length.h"

#ifndef XESYNC_MERGE_GROUP_SIZE
#define XESYNC_MERGE_GROUP_SIZE 256u
#endif
#ifndef XESYNC_MERGE_ITEMS
// While an item is loaded, its address takes two more words.
#define XESYNC_MERGE_ITEMS_THAT_FIT                                                                \
    ((uint)(XESYNC_HELD_WORDS * 3 / 2 / ((sizeof(XESYNC_MERGE(value)) + 3) / 4 + 2)))
#define XESYNC_MERGE_ITEMS                                                                         \
    (XESYNC_MERGE_ITEMS_THAT_FIT < 2 ? 1u : (XESYNC_MERGE_ITEMS_THAT_FIT - 1) | 1)
#endif

// The built-in merge defines these itself. Its comparison depends on what the host has `given`.
#ifndef XESYNC_MERGE_ATTRIBUTES
#define XESYNC_MERGE_ATTRIBUTES                                                                    \
    XESYNC_REQUIRE_SUB_GROUP(XESYNC_SUB_GROUP_SIZE)                                                \
    __attribute__((reqd_work_group_size(XESYNC_MERGE_GROUP_SIZE, 1, 1)))
#define XESYNC_MERGE_COMPARE(a, b, given) XESYNC_MERGE_LESS(a, b)
#endif

#ifndef XESYNC_MERGE
#define XESYNC_MERGE(suffix) XESYNC_PASTE(XESYNC_MERGE_NAME, _##suffix)
#define XESYNC_MERGE_TILE ((uint)(XESYNC_MERGE_GROUP_SIZE * XESYNC_MERGE_ITEMS))
#define XESYNC_MERGE_MOST_ITEMS 31
#define XESYNC_MERGE_MOST_GROUP_SIZE 512

// The parameters that say what is merged. If `run_tiles` is not 0, the two arrays are the same, and
// it has sorted runs of so many tiles. The places of all keys and values are in bytes.
#define XESYNC_MERGE_PARAMETERS                                                                    \
    global const uchar *a, ulong a_first, ulong a_capacity, global const ulong *a_length,          \
        ulong a_length_first, global const uchar *b, ulong b_first, ulong b_capacity,              \
        global const ulong *b_length, ulong b_length_first, uint run_tiles, ulong2 given
#define XESYNC_MERGE_OF(tile)                                                                      \
    xesync_merge_of(tile, XESYNC_MERGE_TILE, run_tiles,                                            \
                    xesync_length(a_capacity, a_length + a_length_first),                          \
                    xesync_length(b_capacity, b_length + b_length_first))

// The two inputs and the output, of the keys or of the values.
typedef struct {
    global const uchar *a;
    global const uchar *b;
    global uchar *output;
} xesync_arrays;

// A stretch of each input, and where their merge begins in the output.
typedef struct {
    uint a_first;
    uint a_count;
    uint b_first;
    uint b_count;
    uint output_first;
} xesync_stretches;

// The whole merge of which a tile of the output is a part. It is empty for a tile past the end.
XESYNC_INLINE xesync_stretches xesync_merge_of(uint tile, uint tile_length, uint run_tiles,
                                               uint a_count, uint b_count) {
    xesync_stretches merge = {0, a_count, 0, b_count, 0};
    if (run_tiles != 0) {
        const uint run = run_tiles * tile_length;
        merge.a_first = merge.output_first =
            min((tile & ~(2 * run_tiles - 1)) * tile_length, a_count);
        merge.a_count = min(run, a_count - merge.a_first);
        merge.b_first = merge.a_first + merge.a_count;
        merge.b_count = min(run, a_count - merge.b_first);
    }
    return merge;
}

// What the work-items of a group tell each other.
typedef struct {
    // Where each one's share begins in the first stretch, and whether any two have not met.
    ushort starts[XESYNC_MERGE_MOST_GROUP_SIZE];
    uint has_gap;
} xesync_merge_shared;

// Where the element at `position` in a tile lies, if each has so many `bytes`.
XESYNC_INLINE global const uchar *xesync_source_of(xesync_arrays arrays, uint bytes,
                                                   xesync_stretches tile, uint position) {
    global const uchar *in_a = arrays.a + (ulong)tile.a_first * bytes;
    global const uchar *in_b = arrays.b + ((long)tile.b_first - tile.a_count) * bytes;
    return (position < tile.a_count ? in_a : in_b) + position * bytes;
}

// A work-item's share of a merge path. It begins at these places in local memory, and bit i says
// whether its item i comes from the second stretch.
typedef struct {
    uint a;
    uint b;
    uint takes_b;
} xesync_path;

// Notes a gap unless the caller's share of so many `items` ends at `high`, or where the next
// begins.
XESYNC_INLINE void xesync_check_share(xesync_path path, uint items, uint high,
                                      local xesync_merge_shared *shared) {
    const uint next = (uint)get_local_id(0) + 1;
    // It is read only after a barrier.
    if (next * items < high && shared->starts[next] != path.a + items - popcount(path.takes_b))
        xesync_local_store(&shared->has_gap, true);
}

// Where each of the caller's `items` was in the tile: its place, or what the `earlier` origins have
// there if it `looks_up`.
XESYNC_INLINE void xesync_origins_on(xesync_path path, uint items, bool looks_up,
                                     local const ushort *earlier, uint *origins) {
#pragma unroll
    for (uint i = 0; i < items; ++i) {
        const uint place = path.takes_b >> i & 1 ? path.b++ : path.a++;
        origins[i] = looks_up ? earlier[place] : place;
    }
}

XESYNC_INLINE void xesync_store_origins(const uint *own, uint items, local ushort *origins) {
#pragma unroll
    for (uint i = 0; i < items; ++i)
        origins[(uint)get_local_id(0) * items + i] = own[i];
}

// Copies a tile's elements of so many `bytes` as they lie, for want of an order.
XESYNC_INLINE void xesync_copy_tile(xesync_arrays arrays, uint bytes, xesync_stretches tile) {
    global uchar *output = arrays.output + (ulong)tile.output_first * bytes;
#pragma unroll 1
    for (uint i = get_local_id(0); i < tile.a_count + tile.b_count; i += get_local_size(0)) {
#pragma unroll 1
        for (uint byte = 0; byte < bytes; ++byte)
            output[i * bytes + byte] = xesync_source_of(arrays, bytes, tile, i)[byte];
    }
}

// Moves a tile's values by their `origins`, a word of each at a time. With 0 `bytes` it does
// nothing. Each work-item writes only places that it has read itself, so the output may replace the
// input.
XESYNC_INLINE void xesync_move_values(xesync_arrays arrays, uint bytes, xesync_stretches tile,
                                      local const ushort *origins, local uint *exchange) {
    const uint count = tile.a_count + tile.b_count;
    global uchar *output = arrays.output + (ulong)tile.output_first * bytes;
#pragma unroll 1
    for (uint done = 0; done < bytes; done += 4) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
        for (uint i = get_local_id(0); i < count; i += get_local_size(0))
            exchange[i] =
                xesync_load_word(xesync_source_of(arrays, bytes, tile, i) + done, min(bytes, 4u));
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (uint i = get_local_id(0); i < count; i += get_local_size(0))
            xesync_store_word(output + i * bytes + done, min(bytes, 4u), exchange[origins[i]]);
    }
}
#endif

// A variable here may hide the name of the includer's type, so only this name is used for it.
typedef XESYNC_MERGE_TYPE XESYNC_MERGE(value);

XESYNC_INLINE bool XESYNC_MERGE(less)(XESYNC_MERGE(value) a, XESYNC_MERGE(value) b, ulong2 given) {
    return XESYNC_MERGE_COMPARE(a, b, given);
}

// As `?:`, word by word. If Intel's compiler has to choose between two structs, it keeps both in
// memory.
XESYNC_INLINE XESYNC_MERGE(value)
    XESYNC_MERGE(pick)(bool condition, XESYNC_MERGE(value) a, XESYNC_MERGE(value) b) {
    // It would do so with the words of a vector too.
    if ((__alignof__(a) | sizeof a) == 16)
        return condition ? a : b;
    union {
        uint word[(sizeof a + 3) / 4];
        XESYNC_MERGE(value) value;
    } picked, other;
    const uint words = (sizeof a + 3) / 4;
    picked.word[words - 1] = other.word[words - 1] = 0;
    picked.value = a;
    other.value = b;
#pragma unroll
    for (uint i = 0; i < words; ++i) {
        const uint of_a = picked.word[i];
        const uint of_b = other.word[i];
        picked.word[i] = condition ? of_a : of_b;
    }
    return picked.value;
}

// Puts the two stretches of a tile that is not empty side by side in `entries`. The last element
// fills the rest, and a share's length more, so that the comparison is only ever given real ones.
XESYNC_INLINE void XESYNC_MERGE(load_tile)(xesync_arrays arrays, xesync_stretches tile,
                                           local XESYNC_MERGE(value) * entries) {
    const uint last = tile.a_count + tile.b_count - 1;
#pragma unroll
    for (uint i = 0; i <= XESYNC_MERGE_ITEMS; ++i) {
        const uint position = i * XESYNC_MERGE_GROUP_SIZE + (uint)get_local_id(0);
        if (i < XESYNC_MERGE_ITEMS || get_local_id(0) <= XESYNC_MERGE_ITEMS)
            entries[position] = *(global const XESYNC_MERGE(value) *)xesync_source_of(
                arrays, sizeof(*entries), tile, min(position, last));
    }
}

XESYNC_INLINE void XESYNC_MERGE(store_tile)(local const XESYNC_MERGE(value) * entries,
                                            xesync_stretches tile, global uchar *bytes) {
    const uint item = get_local_id(0);
    const uint left = sub_sat(tile.a_count + tile.b_count, item);
    global XESYNC_MERGE(value) *output =
        (global XESYNC_MERGE(value) *)bytes + tile.output_first + item;
#pragma unroll
    for (uint i = 0; i < XESYNC_MERGE_ITEMS; ++i) {
        if (i * XESYNC_MERGE_GROUP_SIZE < left)
            output[i * XESYNC_MERGE_GROUP_SIZE] = entries[i * XESYNC_MERGE_GROUP_SIZE + item];
    }
}

XESYNC_INLINE void XESYNC_MERGE(store_items)(const XESYNC_MERGE(value) * items,
                                             local XESYNC_MERGE(value) * entries) {
#pragma unroll
    for (uint i = 0; i < XESYNC_MERGE_ITEMS; ++i)
        entries[(uint)get_local_id(0) * XESYNC_MERGE_ITEMS + i] = items[i];
}

// Gives the caller its share of the merge of the `entries` from `low` to `middle` with those from
// there to `high`, and notes in `starts` where that begins. A share that reaches past `high` reads
// up to a share's length past it too.
XESYNC_INLINE xesync_path XESYNC_MERGE(merge_items)(local const XESYNC_MERGE(value) * entries,
                                                    uint low, uint middle, uint high, ulong2 given,
                                                    XESYNC_MERGE(value) * items,
                                                    local ushort *starts) {
    // The two cursors always add up to this and the number of items taken.
    const uint sum = min((uint)get_local_id(0) * XESYNC_MERGE_ITEMS, high) + middle;
    uint a = max(low, sub_sat(sum, high));
    uint most = min(middle, sum - middle);
    while (a < most) {
        const uint probe = (a + most) / 2;
        if (XESYNC_MERGE(less)(entries[sum - 1 - probe], entries[probe], given))
            most = probe;
        else
            a = probe + 1;
    }
    uint b = sum - a;
    starts[get_local_id(0)] = a;
    xesync_path path = {a, b, 0};
    XESYNC_MERGE(value) next_a = entries[a];
    XESYNC_MERGE(value) next_b = entries[b];
#pragma unroll
    for (uint i = 0; i < XESYNC_MERGE_ITEMS; ++i) {
        const bool takes_b =
            (b < high) & ((a >= middle) | XESYNC_MERGE(less)(next_b, next_a, given));
        path.takes_b |= (uint)takes_b << i;
        a += !takes_b;
        b += takes_b;
        const XESYNC_MERGE(value) fresh = entries[takes_b ? b : a];
        items[i] = XESYNC_MERGE(pick)(takes_b, next_b, next_a);
        next_a = XESYNC_MERGE(pick)(takes_b, next_a, fresh);
        next_b = XESYNC_MERGE(pick)(takes_b, fresh, next_b);
    }
    return path;
}

// Writes a tile whose `entries` and `origins` are in order, unless its shares had a gap.
XESYNC_INLINE void XESYNC_MERGE(write_tile)(xesync_arrays keys, xesync_arrays values,
                                            uint value_bytes, xesync_stretches tile, bool has_gap,
                                            global uint *alarm, local uint4 *room,
                                            local const ushort *origins) {
    if (has_gap) {
        *alarm = XESYNC_NOT_IN_ORDER;
        xesync_copy_tile(keys, sizeof(XESYNC_MERGE(value)), tile);
        xesync_copy_tile(values, value_bytes, tile);
        return;
    }
    XESYNC_MERGE(store_tile)((local XESYNC_MERGE(value) *)room, tile, keys.output);
    xesync_move_values(values, value_bytes, tile, origins, (local uint *)room);
}

// How many of the merge's first `diagonal` elements come from `a`.
//
// Each probe of a plain binary search would miss every cache. So this one begins where the path
// would cross if both inputs were spread alike, and gallops from there until it has passed the
// path.
XESYNC_INLINE uint XESYNC_MERGE(cross)(global const XESYNC_MERGE(value) * a, uint a_count,
                                       global const XESYNC_MERGE(value) * b, uint b_count,
                                       uint diagonal, ulong2 given) {
    const uint first = sub_sat(diagonal, b_count);
    const uint end = min(diagonal, a_count);
    uint least = first;
    uint most = end;
    // The guess may be anything, so its rounding does not matter.
    uint probe =
        (uint)((float)diagonal * ((float)a_count / (float)max(a_count + b_count, 1u)) * 0.5f) * 2;
    // Random inputs stray from it by about the square root of their length.
    uint step = 1u << (31 - clz((end - first) | 1)) / 2;
    while (least < most) {
        probe = clamp(probe, least, most - 1);
        if (XESYNC_MERGE(less)(b[diagonal - 1 - probe], a[probe], given))
            most = probe;
        else
            least = probe + 1;
        const uint half_way = (most - least) / 2;
        step = min(step, half_way);
        probe = most == end ? least + step : least == first ? most - step : least + half_way;
        step = min(step, 1u << 29) * 4;
    }
    return least;
}

// For each of so many `tiles` but the first, finds how many elements of its merge's first input
// come before it. If two neighbours' splits do not fit together, the first word of `splits` says
// so. To see that, each group begins with the last tile of the one before.
kernel XESYNC_MERGE_ATTRIBUTES void XESYNC_MERGE(split)(XESYNC_MERGE_PARAMETERS,
                                                        global uint *splits, ulong splits_first,
                                                        uint tiles, uint first_group) {
    local uint found[XESYNC_MERGE_MOST_GROUP_SIZE];
    const uint item = get_local_id(0);
    const uint group = first_group + (uint)get_group_id(0);
    const uint tile = min(group * ((uint)get_local_size(0) - 1) + item, tiles - 1);
    const xesync_stretches merge = XESYNC_MERGE_OF(tile);
    const uint total = merge.a_count + merge.b_count;
    const uint diagonal = min(tile * XESYNC_MERGE_TILE - merge.output_first, total);
    const uint least = XESYNC_MERGE(cross)(
        (global const XESYNC_MERGE(value) *)(a + a_first) + merge.a_first, merge.a_count,
        (global const XESYNC_MERGE(value) *)(b + b_first) + merge.b_first, merge.b_count, diagonal,
        given);
    found[item] = least;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0 || diagonal == 0 || diagonal == total)
        return;
    splits[splits_first + tile] = least;
    if (least - found[item - 1] > XESYNC_MERGE_TILE)
        splits[splits_first] = true;
}

// One group writes one tile. A merge of a single tile needs no `splits`. `room` holds a tile and a
// share more of elements or words, and `origins` as many places.
kernel XESYNC_MERGE_ATTRIBUTES void
XESYNC_MERGE(tiles)(XESYNC_MERGE_PARAMETERS, global const uint *splits, ulong splits_first,
                    global uchar *output, ulong output_first, global const uchar *a_values,
                    ulong a_values_first, global const uchar *b_values, ulong b_values_first,
                    global uchar *output_values, ulong output_values_first, uint value_bytes,
                    global uint *alarm, ulong alarm_first, local uint4 *room, local ushort *origins,
                    uint first_tile) {
    local xesync_merge_shared shared;
    local XESYNC_MERGE(value) *entries = (local XESYNC_MERGE(value) *)room;
    const xesync_arrays keys = {a + a_first, b + b_first, output + output_first};
    const xesync_arrays values = {a_values + a_values_first, b_values + b_values_first,
                                  output_values + output_values_first};
    const uint index = first_tile + (uint)get_group_id(0);
    const xesync_stretches merge = XESYNC_MERGE_OF(index);
    const uint diagonal = index * XESYNC_MERGE_TILE - merge.output_first;
    const uint left = sub_sat(merge.a_count + merge.b_count, diagonal);
    const uint count = min(left, XESYNC_MERGE_TILE);
    if (count == 0)
        return;

    // Once any splits of a sort do not fit, all its tiles take the first input before the second.
    splits += splits_first;
    const bool gives_up = run_tiles != 0 && diagonal + left > XESYNC_MERGE_TILE && splits[0];
    const uint given_start = diagonal == 0 ? 0 : splits[index];
    const uint given_end = left == count ? merge.a_count : splits[index + 1];
    // The stretches must lie in their arrays, and make up the tile, whatever the splits are.
    const uint start = clamp(gives_up ? ~0u : given_start, sub_sat(diagonal, merge.b_count),
                             min(diagonal, merge.a_count));
    const uint end =
        clamp(gives_up ? ~0u : given_end, max(start, sub_sat(diagonal + count, merge.b_count)),
              min(start + count, merge.a_count));
    const xesync_stretches tile = {merge.a_first + start, end - start,
                                   merge.b_first + diagonal - start, count - (end - start),
                                   index * XESYNC_MERGE_TILE};
    XESYNC_MERGE(load_tile)(keys, tile, entries);
    if (get_local_id(0) == 0)
        shared.has_gap = gives_up || end != given_end;
    barrier(CLK_LOCAL_MEM_FENCE);

    XESYNC_MERGE(value) items[XESYNC_MERGE_MOST_ITEMS];
    const xesync_path path =
        XESYNC_MERGE(merge_items)(entries, 0, tile.a_count, count, given, items, shared.starts);
    barrier(CLK_LOCAL_MEM_FENCE);
    XESYNC_MERGE(store_items)(items, entries);
    xesync_check_share(path, XESYNC_MERGE_ITEMS, count, &shared);
    if (value_bytes != 0) {
        uint own_origins[XESYNC_MERGE_MOST_ITEMS];
        xesync_origins_on(path, XESYNC_MERGE_ITEMS, false, origins, own_origins);
        xesync_store_origins(own_origins, XESYNC_MERGE_ITEMS, origins);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    XESYNC_MERGE(write_tile)
    (keys, values, value_bytes, tile, shared.has_gap, alarm + alarm_first, room, origins);
}
