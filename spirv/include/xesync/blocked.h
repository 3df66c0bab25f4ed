// Loads and stores a work-group's tile in the blocked arrangement: work-item t holds the `count`
// neighbouring elements from t * count on.
//
// This header is a template. Define these, then include it:
//
//     XESYNC_BLOCKED_NAME     the prefix of the functions' names
//     XESYNC_BLOCKED_TYPE     any type without pointers
//
// For another type, #undef them, define them anew and include it again. Give `count` as a constant,
// so that `items` can stay in registers. No function here has a barrier.
#include "xesync/detail/packing.h"

#ifndef XESYNC_BLOCKED
#define XESYNC_BLOCKED(suffix) XESYNC_PASTE(XESYNC_BLOCKED_NAME, _##suffix)
#define XESYNC_BLOCKED_LENGTH                                                                      \
    ((uint)((15 + sizeof(XESYNC_BLOCKED_TYPE)) / sizeof(XESYNC_BLOCKED_TYPE)))
#endif

XESYNC_DEFINE_PACKING(XESYNC_BLOCKED(unpack), XESYNC_BLOCKED(pack), XESYNC_BLOCKED_TYPE)

// Whether each work-item's elements are whole, aligned vectors of 16 bytes.
XESYNC_INLINE bool XESYNC_BLOCKED(is_wide)(global const XESYNC_BLOCKED_TYPE *tile, uint count) {
    return 16 % sizeof(*tile) == 0 && count % XESYNC_BLOCKED_LENGTH == 0 && (size_t)tile % 16 == 0;
}

// For a tile that ends after `length` elements. The items past that become `padding`.
XESYNC_INLINE void XESYNC_BLOCKED(load_part)(global const XESYNC_BLOCKED_TYPE *tile, uint length,
                                             XESYNC_BLOCKED_TYPE padding,
                                             XESYNC_BLOCKED_TYPE *items, uint count) {
    const uint first = (uint)get_local_id(0) * count;
#pragma unroll
    for (uint i = 0; i < count; ++i) {
        items[i] = padding;
        if (first + i < length)
            items[i] = tile[first + i];
    }
}

// For a tile that ends after `length` elements. The items past that are not stored.
XESYNC_INLINE void XESYNC_BLOCKED(store_part)(global XESYNC_BLOCKED_TYPE *tile, uint length,
                                              const XESYNC_BLOCKED_TYPE *items, uint count) {
    const uint first = (uint)get_local_id(0) * count;
#pragma unroll
    for (uint i = 0; i < count; ++i) {
        if (first + i < length)
            tile[first + i] = items[i];
    }
}

XESYNC_INLINE void XESYNC_BLOCKED(load)(global const XESYNC_BLOCKED_TYPE *tile,
                                        XESYNC_BLOCKED_TYPE *items, uint count) {
    global const XESYNC_BLOCKED_TYPE *own = tile + (uint)get_local_id(0) * count;
    if (XESYNC_BLOCKED(is_wide)(tile, count)) {
#pragma unroll
        for (uint row = 0; row < count / XESYNC_BLOCKED_LENGTH; ++row)
            XESYNC_BLOCKED(unpack)
        (((global const uint4 *)own)[row], items + row * XESYNC_BLOCKED_LENGTH);
    } else {
#pragma unroll
        for (uint i = 0; i < count; ++i)
            items[i] = own[i];
    }
}

XESYNC_INLINE void XESYNC_BLOCKED(store)(global XESYNC_BLOCKED_TYPE *tile,
                                         const XESYNC_BLOCKED_TYPE *items, uint count) {
    global XESYNC_BLOCKED_TYPE *own = tile + (uint)get_local_id(0) * count;
    if (XESYNC_BLOCKED(is_wide)(tile, count)) {
#pragma unroll
        for (uint row = 0; row < count / XESYNC_BLOCKED_LENGTH; ++row)
            ((global uint4 *)own)[row] = XESYNC_BLOCKED(pack)(items + row * XESYNC_BLOCKED_LENGTH);
    } else {
#pragma unroll
        for (uint i = 0; i < count; ++i)
            own[i] = items[i];
    }
}
