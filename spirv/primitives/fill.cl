// Fills a range with a pattern.
#include "constants.h"
#include "xesync/detail/length.h"

#define ROWS 4u

// The pattern is repeated to 16 bytes. Elements are aligned to their size, so the byte that belongs
// at an address depends on nothing but that address.
kernel REQUIRE_GROUP_SIZE void fill(global uchar *data, ulong first, ulong count,
                                    global const ulong *length_word, ulong length_first,
                                    uint element_bytes, uint4 bits, uint first_tile) {
    data += first;
    const ulong bytes = xesync_length(count, length_word + length_first) * element_bytes;
    const uint item = get_local_id(0);
    const ulong tile = first_tile + get_group_id(0);
    const uint unaligned = min(bytes, (ulong)(-(size_t)data % 16));
    const ulong vectors = (bytes - unaligned) / 16;

    const ulong before = tile * GROUP_SIZE * ROWS;
    const uint length = min(max(vectors, before) - before, (ulong)GROUP_SIZE * ROWS);
    global uint4 *own = (global uint4 *)(data + unaligned) + before;
#pragma unroll
    for (uint row = 0; row < ROWS; ++row) {
        if (row * GROUP_SIZE + item < length)
            own[row * GROUP_SIZE + item] = bits;
    }

    // The bytes before and after the vectors.
    if (tile == 0 && item < bytes - 16 * vectors) {
        global uchar *byte = data + (item < unaligned ? item : item + 16 * vectors);
        const uint place = (size_t)byte % 16;
        const uint word = place < 4 ? bits.x : place < 8 ? bits.y : place < 12 ? bits.z : bits.w;
        *byte = word >> place % 4 * 8;
    }
}
