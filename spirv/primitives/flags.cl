// Head and tail flags over a whole buffer, with the built-in comparisons.
//
// variant u8: -DELEMENT=uchar -DSIGNED_ELEMENT=char
// variant u16: -DELEMENT=ushort -DSIGNED_ELEMENT=short
// variant u32: -DELEMENT=uint -DSIGNED_ELEMENT=int
// variant u64: -DELEMENT=ulong -DSIGNED_ELEMENT=long
// variant f32: -DELEMENT=float -DSIGNED_ELEMENT=float
// variant f64: -DELEMENT=double -DSIGNED_ELEMENT=double
#include "constants.h"
#include "primitives/parts/halves.h"
#include "xesync/detail/length.h"

#define COMPARISON CONSTANT(comparison)
#define IS_SIGNED CONSTANT(is_signed)
// Not 0 if the elements are floats of 16 bits.
#define HALF_FRACTION CONSTANT(half_fraction)
#define WANTS_HEADS CONSTANT(wants_heads)
#define WANTS_TAILS CONSTANT(wants_tails)

// One 16-byte store of flags for each work-item.
#define ITEMS 16u
#define TILE (GROUP_SIZE * ITEMS)

// As `Compare` on the host.
enum { NOT_EQUAL, EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL };

XESYNC_INLINE bool is_equal(ELEMENT a, ELEMENT b) {
    if (sizeof a == 2 && HALF_FRACTION != 0)
        return from_half(a, HALF_FRACTION) == from_half(b, HALF_FRACTION);
    return a == b;
}

XESYNC_INLINE bool is_less(ELEMENT a, ELEMENT b) {
    if (sizeof a == 2 && HALF_FRACTION != 0)
        return from_half(a, HALF_FRACTION) < from_half(b, HALF_FRACTION);
    return IS_SIGNED ? (SIGNED_ELEMENT)a < (SIGNED_ELEMENT)b : a < b;
}

XESYNC_INLINE bool compare(ELEMENT a, ELEMENT b) {
    switch (COMPARISON) {
    case NOT_EQUAL:
        return !is_equal(a, b);
    case EQUAL:
        return is_equal(a, b);
    case LESS:
        return is_less(a, b);
    case LESS_EQUAL:
        return is_less(a, b) || is_equal(a, b);
    case GREATER:
        return is_less(b, a);
    default:
        return is_less(b, a) || is_equal(a, b);
    }
}

#define XESYNC_BLOCKED_NAME elements
#define XESYNC_BLOCKED_TYPE ELEMENT
#include "xesync/blocked.h"
#undef XESYNC_BLOCKED_NAME
#undef XESYNC_BLOCKED_TYPE
#define XESYNC_BLOCKED_NAME bytes
#define XESYNC_BLOCKED_TYPE uchar
#include "xesync/blocked.h"

#define XESYNC_FLAGS_NAME runs
#define XESYNC_FLAGS_TYPE ELEMENT
#define XESYNC_FLAGS_FLAG uchar
#define XESYNC_FLAGS_TEST(a, b, index) compare(a, b)
#include "xesync/discontinuity.h"

XESYNC_INLINE void store_flags(global uchar *tile, uint length, const uchar *flags) {
    if (length == TILE)
        bytes_store(tile, flags, ITEMS);
    else
        bytes_store_part(tile, length, flags, ITEMS);
}

// `edges` has room for two elements per work-item.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
flags(global const ELEMENT *input, ulong input_first, global uchar *heads, ulong heads_first,
      global uchar *tails, ulong tails_first, ulong count, global const ulong *length_word,
      ulong length_first, local ELEMENT *edges, uint first_tile) {
    const ulong first = (first_tile + get_group_id(0)) * (ulong)TILE;
    count = xesync_length(count, length_word + length_first);
    if (first >= count)
        return;
    const uint length = min(count - first, (ulong)TILE);
    global const ELEMENT *tile = input + input_first + first;

    ELEMENT items[ITEMS];
    if (length == TILE)
        elements_load(tile, items, ITEMS);
    else
        elements_load_part(tile, length, 0, items, ITEMS);
    const bool has_predecessor = WANTS_HEADS && first > 0;
    const bool has_successor = WANTS_TAILS && count - first > TILE;
    const ELEMENT predecessor = has_predecessor ? *(tile - 1) : 0;
    const ELEMENT successor = has_successor ? tile[TILE] : 0;

    uchar head_flags[ITEMS];
    uchar tail_flags[ITEMS];
    runs_heads_and_tails(items, ITEMS, has_predecessor, predecessor, has_successor, successor,
                         head_flags, tail_flags, edges);
    if (WANTS_HEADS)
        store_flags(heads + heads_first + first, length, head_flags);
    if (WANTS_TAILS) {
        store_flags(tails + tails_first + first, length, tail_flags);
        // In a short tile, the last element was compared with padding.
        if (length < TILE && (length - 1) / ITEMS == get_local_id(0))
            tails[tails_first + count - 1] = 1;
    }
}
