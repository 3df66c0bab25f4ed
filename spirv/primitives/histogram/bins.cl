// Counts the keys in each bin. One launch makes a table of where the bins begin, and the next
// counts.
//
// Keys and edges are compared as the codes of ordering.h, so every key lands exactly where the
// edges say. Arithmetic only guesses where in the table to look.
//
// variant u32: -DCODE=uint
// variant u64: -DCODE=ulong
#include "constants.h"

#define ELEMENT CODE
#include "primitives/histogram/doubles.h"
#include "primitives/parts/halves.h"
#include "primitives/parts/ordering.h"
#include "xesync/detail/elements.h"
#include "xesync/detail/faults.h"
#include "xesync/detail/launches.h"
#include "xesync/detail/length.h"

// Whether the table and a counter for each bin fit into local memory.
#define HAS_FEW_BINS CONSTANT(has_few_bins)

#define KEY_BYTES (KEY_BITS / 8)
// The keys in a vector, and the vectors in flight for each work-item.
#define LENGTH (sizeof(CODE) == 8 ? 2u : 4u)
#define ROWS 2u
#define KEYS (ROWS * LENGTH)
#define TILE (GROUP_SIZE * KEYS)
#define NO_BIN 0xffffffffu

// As `Spacing` on the host.
enum { EVEN, GIVEN_EDGES, INTEGERS };

// The least and greatest codes that have a bin, and for each bin that a key can reach, its least.
typedef struct {
    CODE least;
    CODE greatest;
    CODE starts[1];
} Table;

// The least code from an edge on.
XESYNC_INLINE CODE code_from(Real edge, CODE flips) {
    if (IS_FLOAT)
        return code_of(to_float(edge, KEY_BITS, FRACTION_BITS), flips);
    return code_of(least_integer_from(edge), flips);
}

XESYNC_INLINE CODE given_edge(global const uchar *edges, ulong index, CODE flips) {
    return code_of(xesync_load_bits(edges + index * KEY_BYTES, KEY_BYTES), flips);
}

// Clears so many `words` of counts, and fills the table for the `reached` bins from `first_bin` on.
// `range` has the low end and the width of a bin, as doubles. Unless there are `edges`, the host
// gives the least and greatest keys that have a bin, as `limits`.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
prepare_bins(global uint *counts, ulong counts_first, ulong words, global CODE *table_words,
             ulong table_first, global const uchar *edges, ulong edges_first, uint spacing,
             uint first_bin, uint reached, ulong2 range, ulong2 limits, ulong flips,
             global uint *alarm, ulong alarm_first, uint groups, uint first_group) {
    global Table *table = (global Table *)(table_words + table_first);
    edges += edges_first;
    const ulong item = xesync_item_in_step(first_group), items = xesync_items_in_step(groups);
    for (ulong i = item; i < words; i += items)
        counts[counts_first + i] = 0;
    if (item == 0) {
        const bool is_given = spacing == GIVEN_EDGES;
        table->least = is_given ? given_edge(edges, 0, flips) : code_of(limits.x, flips);
        table->greatest = is_given ? given_edge(edges, reached, flips) : code_of(limits.y, flips);
    }
    for (uint i = item; i < reached && spacing != INTEGERS; i += items) {
        CODE start;
        if (spacing == GIVEN_EDGES) {
            start = given_edge(edges, i, flips);
            const CODE end = given_edge(edges, i + 1, flips);
            if (end < start || (IS_FLOAT && end == KEY_MASK))
                alarm[alarm_first] = XESYNC_FALLING_EDGES;
        } else {
            start = code_from(
                plus(times(from_double(range.y), first_bin + i), from_double(range.x)), flips);
        }
        table->starts[i] = start;
    }
}

// How to find a key's bin. The guess is `scale` times a float key, or an integer's distance from
// the least, and `offset` more. The bin is that, or less than twice `first_step` after it.
typedef struct {
    CODE flips;
    CODE least;
    CODE greatest;
    uint reached;
    bool has_table;
    float scale;
    float offset;
    uint first_step;
    global const CODE *starts;
    local const CODE *near_starts;
} Finder;

// A float that is close to the key, unless that is too large or too small for one.
XESYNC_INLINE float roughly(CODE key) {
    if (KEY_BITS == 16)
        return from_half(key, FRACTION_BITS);
    if (KEY_BITS == 32)
        return as_float((uint)key);
    const uint high = (ulong)key >> 32;
    const uint size = sub_sat(high & 0x7fffffffu, (1023u - 127u) << 20) << 3 | (uint)key >> 29;
    return as_float(size | (high & 0x80000000u));
}

// Puts the bin of each of the `keys` into `bins`, or NO_BIN.
XESYNC_INLINE void find_bins(Finder finder, const ulong *keys, uint *bins) {
    CODE codes[KEYS];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
        codes[i] = code_of(keys[i], finder.flips);
        const CODE distance = codes[i] - finder.least;
        const float guess =
            fma(IS_FLOAT ? roughly(keys[i]) : (float)distance, finder.scale, finder.offset);
        // The clamp turns a NaN into 0 too.
        const uint guessed = fmin(fmax(guess, 0.0f), 0x1p31f);
        bins[i] = min(finder.has_table ? guessed : (uint)distance, finder.reached - 1);
    }
#pragma unroll 1
    for (uint step = finder.first_step; step > 0; step /= 2) {
#pragma unroll
        for (uint i = 0; i < KEYS; ++i) {
            const uint probe = min(bins[i] + step, finder.reached - 1);
            const CODE start = HAS_FEW_BINS ? finder.near_starts[probe] : finder.starts[probe];
            bins[i] = start <= codes[i] ? probe : bins[i];
        }
    }
#pragma unroll
    for (uint i = 0; i < KEYS; ++i)
        bins[i] = codes[i] >= finder.least && codes[i] <= finder.greatest ? bins[i] : NO_BIN;
}

// A group's counters in local memory. With few bins, each has `copies`, which neighbouring lanes
// take turns at. With many, there are `slots`, and each belongs to the first bin that comes to it.
// So a bin that many keys share seldom needs an atomic on global memory.
typedef struct {
    local uint *counters;
    local uint *owners;
    uint copies;
    uint slots;
    global uchar *counts;
    uint count_bytes;
} Tally;

// Only later launches read the counts.
XESYNC_INLINE void add_to_count(Tally tally, uint bin, uint keys) {
    if (tally.count_bytes == 8)
        xesync_device_wide_add((global ulong *)tally.counts + bin, keys);
    else
        xesync_device_add((global uint *)tally.counts + bin, keys);
}

XESYNC_INLINE void count_key(Tally tally, uint bin) {
    if (HAS_FEW_BINS) {
        xesync_local_add(tally.counters + bin * tally.copies + (xesync_lane() & (tally.copies - 1)),
                         1);
        return;
    }
    const uint slot = (bin ^ bin >> 12) & (tally.slots - 1);
    // An owner is set once, and only read again after a barrier, so no order is needed.
    uint owner = xesync_local_load(tally.owners + slot);
    if (owner == NO_BIN)
        XESYNC_COMPARE_EXCHANGE(owner, LOCAL, tally.owners + slot, NO_BIN, bin, relaxed, relaxed,
                                work_group);
    if (owner == NO_BIN || owner == bin)
        xesync_local_add(tally.counters + slot, 1);
    else
        add_to_count(tally, bin, 1);
}

// Counts the caller's share of a `tile` of so many keys, which is not empty.
XESYNC_INLINE void count_tile(global const uchar *tile, uint count, Finder finder, Tally tally) {
    const uint own = (uint)get_local_id(0) * LENGTH;
    ulong keys[KEYS];
    if (count == TILE && xesync_is_aligned(tile, LENGTH, KEY_BYTES)) {
#pragma unroll
        for (uint row = 0; row < ROWS; ++row)
            xesync_load_elements(tile + (own + row * GROUP_SIZE * LENGTH) * KEY_BYTES, LENGTH,
                                 KEY_BYTES, keys + row * LENGTH);
    } else {
#pragma unroll
        for (uint i = 0; i < KEYS; ++i) {
            const uint position = own + i / LENGTH * GROUP_SIZE * LENGTH + i % LENGTH;
            keys[i] = xesync_load_bits(tile + min(position, count - 1) * KEY_BYTES, KEY_BYTES);
        }
    }
    uint bins[KEYS];
    find_bins(finder, keys, bins);
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
        if ((bins[i] != NO_BIN) & (own + i / LENGTH * GROUP_SIZE * LENGTH + i % LENGTH < count))
            count_key(tally, bins[i]);
    }
}

// The `groups` of all launches take the tiles in turn, and none takes 2^32 keys. The places of the
// keys and the counts are in bytes. `counters` has `copies` of each of the `slots`, and `notes` has
// the table's starts if there are few bins, and otherwise the slots' owners.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
count_bins(global const uchar *keys, ulong keys_first, ulong count, global const ulong *length,
           ulong length_first, global const CODE *table_words, ulong table_first,
           global uchar *counts, ulong counts_first, uint count_bytes, uint spacing, uint first_bin,
           uint reached, ulong flips, float2 guess, uint first_step, uint slots, uint copies,
           local uint *counters, local CODE *notes, uint groups, uint first_group) {
    count = xesync_length(count, length + length_first);
    const ulong start = (ulong)(first_group + (uint)get_group_id(0)) * TILE;
    if (start >= count)
        return;
    global const Table *table = (global const Table *)(table_words + table_first);
    const Finder finder = {
        flips,   table->least, table->greatest, reached,       spacing != INTEGERS,
        guess.x, guess.y,      first_step,      table->starts, notes};
    const Tally tally = {counters,
                         (local uint *)notes,
                         copies,
                         slots,
                         counts + counts_first + (ulong)first_bin * count_bytes,
                         count_bytes};
    const uint item = get_local_id(0);
    for (uint i = item; i < slots * copies; i += GROUP_SIZE)
        counters[i] = 0;
    for (uint i = item; i < slots; i += GROUP_SIZE) {
        if (!HAS_FEW_BINS)
            tally.owners[i] = NO_BIN;
        else if (finder.has_table)
            notes[i] = finder.starts[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Stepping an offset is quicker on an H100 than working out each tile's place, and Intel's
    // compiler makes fewer instructions of it for the A770 than of stepping the pointer.
    const ulong stride = (ulong)groups * TILE;
    ulong offset = keys_first + start * KEY_BYTES;
#pragma unroll 1
    for (long left = count - start; left > 0; left -= stride, offset += stride * KEY_BYTES)
        count_tile(keys + offset, left < TILE ? (uint)left : TILE, finder, tally);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint slot = item; slot < slots; slot += GROUP_SIZE) {
        uint sum = 0;
        for (uint copy = 0; copy < copies; ++copy)
            sum += counters[slot * copies + ((copy + item) & (copies - 1))];
        if (sum != 0)
            add_to_count(tally, HAS_FEW_BINS ? slot : tally.owners[slot], sum);
    }
}
