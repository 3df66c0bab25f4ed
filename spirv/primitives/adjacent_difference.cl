// Subtracts from each element the one before it.
//
// Elements move as the unsigned integer BITS, so that the first one arrives unchanged even if it is
// a signalling NaN. Only the subtraction reads them as NUMBER.
//
// variant u8: -DBITS=uchar -DNUMBER=uchar
// variant u16: -DBITS=ushort -DNUMBER=ushort
// variant u32: -DBITS=uint -DNUMBER=uint
// variant u64: -DBITS=ulong -DNUMBER=ulong
// variant f32: -DBITS=uint -DNUMBER=float
// variant f64: -DBITS=ulong -DNUMBER=double
#include "constants.h"
#include "primitives/parts/halves.h"
#include "xesync/detail/length.h"

// Not 0 if the elements are floats of 16 bits.
#define HALF_FRACTION CONSTANT(half_fraction)

// One 16-byte load and one 16-byte store for each work-item, so neighbours touch neighbouring
// bytes.
#define ITEMS ((uint)(16 / sizeof(BITS)))
#define TILE (GROUP_SIZE * ITEMS)

#define XESYNC_BLOCKED_NAME elements
#define XESYNC_BLOCKED_TYPE BITS
#include "xesync/blocked.h"

#define AS(type, value) XESYNC_PASTE(as_, type)(value)

XESYNC_INLINE BITS subtract(BITS a, BITS b) {
    if (sizeof a == 2 && HALF_FRACTION != 0)
        return to_half(from_half(a, HALF_FRACTION) - from_half(b, HALF_FRACTION), HALF_FRACTION);
    const NUMBER difference = AS(NUMBER, a) - AS(NUMBER, b);
    return AS(BITS, difference);
}

kernel REQUIRE_GROUP_SIZE void adjacent_difference(global const BITS *input, ulong input_first,
                                                   global BITS *output, ulong output_first,
                                                   ulong count, global const ulong *length_word,
                                                   ulong length_first, uint first_tile) {
    const ulong first = (first_tile + get_group_id(0)) * (ulong)TILE;
    count = xesync_length(count, length_word + length_first);
    if (first >= count)
        return;
    const uint length = min(count - first, (ulong)TILE);
    const uint own = (uint)get_local_id(0) * ITEMS;
    global const BITS *source = input + input_first + first;
    global BITS *target = output + output_first + first;

    // A neighbour loads this element too, so the cache serves it and no barrier is needed.
    const bool has_predecessor = first + own > 0 && own < length;
    const BITS predecessor = has_predecessor ? *(source + own - 1) : 0;
    BITS items[ITEMS];
    if (length == TILE)
        elements_load(source, items, ITEMS);
    else
        elements_load_part(source, length, 0, items, ITEMS);

    BITS differences[ITEMS];
    differences[0] = subtract(items[0], predecessor);
#pragma unroll
    for (uint i = 1; i < ITEMS; ++i)
        differences[i] = subtract(items[i], items[i - 1]);

    if (length == TILE)
        elements_store(target, differences, ITEMS);
    else
        elements_store_part(target, length, differences, ITEMS);
    // The first element is copied. Intel's compiler would turn a choice between it and its
    // difference into the subtraction of a zero, which changes a signalling NaN.
    if (first + own == 0)
        *target = items[0];
}
