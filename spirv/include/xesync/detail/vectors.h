// Moves elements of XESYNC_SCAN_TYPE between memory and registers, 16 bytes at a time where their
// size and address allow. A template, as work_group_scan.h is. Not part of the stable interface.
#include "xesync/detail/packing.h"

#ifndef XESYNC_VECTOR_LENGTH
#define XESYNC_VECTOR_FITS (16 % sizeof(XESYNC_SCAN_TYPE) == 0)
#define XESYNC_VECTOR_LENGTH ((uint)(XESYNC_VECTOR_FITS ? 16 / sizeof(XESYNC_SCAN_TYPE) : 1))
#define XESYNC_VECTOR_ALIGNED(pointer) (XESYNC_VECTOR_FITS && (size_t)(pointer) % 16 == 0)
#endif

typedef struct {
    XESYNC_SCAN_TYPE item[XESYNC_VECTOR_LENGTH];
} XESYNC_SCAN(vector);

XESYNC_DEFINE_PACKING(XESYNC_SCAN(unpack), XESYNC_SCAN(pack), XESYNC_SCAN_TYPE)

// xesync_compute_now, for each word of the vector.
XESYNC_INLINE void XESYNC_SCAN(compute_now)(XESYNC_SCAN(vector) * vector) {
#pragma unroll
    for (uint i = 0; i < XESYNC_VECTOR_LENGTH; ++i) {
        XESYNC_SCAN(words) bits = XESYNC_SCAN(split)(vector->item[i]);
#pragma unroll
        for (uint k = 0; k < XESYNC_SCAN_WORDS; ++k)
            bits.word[k] = xesync_compute_now(bits.word[k]);
        vector->item[i] = bits.value;
    }
}

// The elements from `data[first]` on. Those at or past `count` are the identity.
XESYNC_INLINE XESYNC_SCAN(vector)
    XESYNC_SCAN(load_part)(global const XESYNC_SCAN_TYPE *data, uint first, uint count) {
    XESYNC_SCAN(vector) vector;
#pragma unroll
    for (uint i = 0; i < XESYNC_VECTOR_LENGTH; ++i) {
        vector.item[i] = XESYNC_SCAN_IDENTITY;
        if (first + i < count)
            vector.item[i] = data[first + i];
    }
    return vector;
}

XESYNC_INLINE void XESYNC_SCAN(store_part)(global XESYNC_SCAN_TYPE *data, uint first, uint count,
                                           XESYNC_SCAN(vector) vector) {
#pragma unroll
    for (uint i = 0; i < XESYNC_VECTOR_LENGTH; ++i) {
        if (first + i < count)
            data[first + i] = vector.item[i];
    }
}
