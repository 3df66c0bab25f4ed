// Flags the elements of a work-group's tile at which a run begins (heads) or ends (tails).
//
// The tile is in the blocked arrangement of blocked.h, and the group may have any size. This header
// is a template. Define these, then include it:
//
//     XESYNC_FLAGS_NAME               the prefix of the functions' names
//     XESYNC_FLAGS_TYPE               the elements' type
//     XESYNC_FLAGS_FLAG               the flags' type: bool, or any number
//     XESYNC_FLAGS_TEST(a, b, index)  true if a run ends between `a` and the next element, `b`,
//                                     whose place in the tile is `index`
//
// For other types or another test, #undef them, define them anew and include it again.
//
// A flag is 1 or 0. Without a predecessor, the tile's first element is a head; without a successor,
// its last is a tail. Only the first work-item's `predecessor` and the last one's `successor` are
// looked at. Every work-item must make the call. `edges` is local memory for one element per
// work-item, or two for NAME_heads_and_tails; put a barrier between two uses of it.
#include "xesync/vendor.h"

#ifndef XESYNC_FLAGS
#define XESYNC_FLAGS(suffix) XESYNC_PASTE(XESYNC_FLAGS_NAME, _##suffix)
#endif

XESYNC_INLINE bool XESYNC_FLAGS(test)(XESYNC_FLAGS_TYPE a, XESYNC_FLAGS_TYPE b, uint index) {
    return XESYNC_FLAGS_TEST(a, b, index);
}

// `lasts` holds each work-item's last element.
XESYNC_INLINE void XESYNC_FLAGS(find_heads)(const XESYNC_FLAGS_TYPE *items, uint count,
                                            bool has_predecessor, XESYNC_FLAGS_TYPE predecessor,
                                            XESYNC_FLAGS_FLAG *heads,
                                            local const XESYNC_FLAGS_TYPE *lasts) {
    const uint item = get_local_id(0);
    if (item > 0)
        predecessor = lasts[item - 1];
    const bool is_first = item == 0 && !has_predecessor;
    heads[0] = is_first || XESYNC_FLAGS(test)(predecessor, items[0], item * count);
#pragma unroll
    for (uint i = 1; i < count; ++i)
        heads[i] = XESYNC_FLAGS(test)(items[i - 1], items[i], item * count + i);
}

// `firsts` holds each work-item's first element.
XESYNC_INLINE void XESYNC_FLAGS(find_tails)(const XESYNC_FLAGS_TYPE *items, uint count,
                                            bool has_successor, XESYNC_FLAGS_TYPE successor,
                                            XESYNC_FLAGS_FLAG *tails,
                                            local const XESYNC_FLAGS_TYPE *firsts) {
    const uint item = get_local_id(0);
    const bool has_neighbour = item + 1 < (uint)get_local_size(0);
    if (has_neighbour)
        successor = firsts[item + 1];
#pragma unroll
    for (uint i = 1; i < count; ++i)
        tails[i - 1] = XESYNC_FLAGS(test)(items[i - 1], items[i], item * count + i);
    const bool is_last = !has_neighbour && !has_successor;
    tails[count - 1] =
        is_last || XESYNC_FLAGS(test)(items[count - 1], successor, (item + 1) * count);
}

XESYNC_INLINE void XESYNC_FLAGS(heads)(const XESYNC_FLAGS_TYPE *items, uint count,
                                       bool has_predecessor, XESYNC_FLAGS_TYPE predecessor,
                                       XESYNC_FLAGS_FLAG *heads, local XESYNC_FLAGS_TYPE *edges) {
    edges[get_local_id(0)] = items[count - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    XESYNC_FLAGS(find_heads)(items, count, has_predecessor, predecessor, heads, edges);
}

XESYNC_INLINE void XESYNC_FLAGS(tails)(const XESYNC_FLAGS_TYPE *items, uint count,
                                       bool has_successor, XESYNC_FLAGS_TYPE successor,
                                       XESYNC_FLAGS_FLAG *tails, local XESYNC_FLAGS_TYPE *edges) {
    edges[get_local_id(0)] = items[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    XESYNC_FLAGS(find_tails)(items, count, has_successor, successor, tails, edges);
}

XESYNC_INLINE void XESYNC_FLAGS(heads_and_tails)(const XESYNC_FLAGS_TYPE *items, uint count,
                                                 bool has_predecessor,
                                                 XESYNC_FLAGS_TYPE predecessor, bool has_successor,
                                                 XESYNC_FLAGS_TYPE successor,
                                                 XESYNC_FLAGS_FLAG *heads, XESYNC_FLAGS_FLAG *tails,
                                                 local XESYNC_FLAGS_TYPE *edges) {
    local XESYNC_FLAGS_TYPE *firsts = edges + get_local_size(0);
    edges[get_local_id(0)] = items[count - 1];
    firsts[get_local_id(0)] = items[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    XESYNC_FLAGS(find_heads)(items, count, has_predecessor, predecessor, heads, edges);
    XESYNC_FLAGS(find_tails)(items, count, has_successor, successor, tails, firsts);
}
