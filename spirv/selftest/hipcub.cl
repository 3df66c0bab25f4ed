// The scenario of hipCUB's BlockDiscontinuity test, as a user would write it with our headers.
//
// variant 0: -DTYPE=uint -DFLAG=int -DITEMS=1 -DTEST=EQUAL
// variant 1: -DTYPE=int -DFLAG=bool -DITEMS=1 -DTEST=NOT_EQUAL
// variant 2: -DTYPE=float -DFLAG=int -DITEMS=1 -DTEST=LESS
// variant 3: -DTYPE=char -DFLAG=char -DITEMS=1 -DTEST=LESS_EQUAL
// variant 4: -DTYPE=int -DFLAG=bool -DITEMS=1 -DTEST=is_same
// variant 5-f64: -DTYPE=double -DFLAG=uint -DITEMS=1 -DTEST=GREATER
// variant 6: -DTYPE=float -DFLAG=int -DITEMS=1 -DTEST=is_same
// variant 7: -DTYPE=long -DFLAG=char -DITEMS=1 -DTEST=GREATER_EQUAL
// variant 8: -DTYPE=uint -DFLAG=long -DITEMS=1 -DTEST=NOT_EQUAL
// variant 9: -DTYPE=uchar -DFLAG=bool -DITEMS=1 -DTEST=EQUAL
// variant 10: -DTYPE=int -DFLAG=char -DITEMS=2 -DTEST=drops
// variant 11: -DTYPE=int -DFLAG=short -DITEMS=4 -DTEST=LESS
// variant 12: -DTYPE=ushort -DFLAG=uchar -DITEMS=7 -DTEST=drops
// variant 13: -DTYPE=short -DFLAG=short -DITEMS=8 -DTEST=EQUAL
// variant 14-f64: -DTYPE=double -DFLAG=int -DITEMS=5 -DTEST=drops
// variant 15-f64: -DTYPE=double -DFLAG=uint -DITEMS=2 -DTEST=EQUAL
// variant 16: -DTYPE=ushort -DFLAG=int -DITEMS=3 -DTEST=GREATER
// variant 17: -DTYPE=short -DFLAG=bool -DITEMS=9 -DTEST=is_same
#include "constants.h"

#define EQUAL(a, b) ((a) == (b))
#define NOT_EQUAL(a, b) ((a) != (b))
#define LESS(a, b) ((a) < (b))
#define LESS_EQUAL(a, b) ((a) <= (b))
#define GREATER(a, b) ((a) > (b))
#define GREATER_EQUAL(a, b) ((a) >= (b))

XESYNC_INLINE bool is_same(TYPE a, TYPE b) {
    return a == b;
}

// Two ushorts are promoted to int here, so their difference can be negative.
XESYNC_INLINE bool drops(TYPE a, TYPE b) {
    return a - b > 5;
}

#define XESYNC_BLOCKED_NAME elements
#define XESYNC_BLOCKED_TYPE TYPE
#include "xesync/blocked.h"
#undef XESYNC_BLOCKED_NAME
#undef XESYNC_BLOCKED_TYPE
#define XESYNC_BLOCKED_NAME longs
#define XESYNC_BLOCKED_TYPE long
#include "xesync/blocked.h"

#define XESYNC_FLAGS_NAME runs
#define XESYNC_FLAGS_TYPE TYPE
#define XESYNC_FLAGS_FLAG FLAG
#define XESYNC_FLAGS_TEST(a, b, index) TEST(a, b)
#include "xesync/discontinuity.h"

enum { HEADS = 1, TAILS = 2 };

XESYNC_INLINE void store_widened(global long *tile, const FLAG *flags) {
    long wide[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
        wide[i] = flags[i];
    longs_store(tile, wide, ITEMS);
}

// Bit n of `predecessors` and of `successors` says whether tiles numbered n modulo 4 have one.
kernel REQUIRE_GROUP_SIZE void tiles(global const TYPE *input, ulong input_first,
                                     global long *heads, ulong heads_first, global long *tails,
                                     ulong tails_first, uint form, uint predecessors,
                                     uint successors, local TYPE *edges) {
    const size_t first = get_group_id(0) * GROUP_SIZE * ITEMS;
    global const TYPE *tile = input + input_first + first;
    const bool has_predecessor = predecessors >> get_group_id(0) % 4 & 1;
    const bool has_successor = successors >> get_group_id(0) % 4 & 1;
    const TYPE predecessor = has_predecessor ? *(tile - 1) : 0;
    const TYPE successor = has_successor ? tile[GROUP_SIZE * ITEMS] : 0;

    TYPE items[ITEMS];
    FLAG head_flags[ITEMS];
    FLAG tail_flags[ITEMS];
    elements_load(tile, items, ITEMS);
    if (form == HEADS) {
        runs_heads(items, ITEMS, has_predecessor, predecessor, head_flags, edges);
    } else if (form == TAILS) {
        runs_tails(items, ITEMS, has_successor, successor, tail_flags, edges);
    } else {
        runs_heads_and_tails(items, ITEMS, has_predecessor, predecessor, has_successor, successor,
                             head_flags, tail_flags, edges);
    }
    if (form & HEADS)
        store_widened(heads + heads_first + first, head_flags);
    if (form & TAILS)
        store_widened(tails + tails_first + first, tail_flags);
}
