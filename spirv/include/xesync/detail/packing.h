// Between 16 bytes and the elements in them. Not part of the stable interface.
#ifndef XESYNC_DETAIL_PACKING_H
#define XESYNC_DETAIL_PACKING_H

#include "xesync/vendor.h"

// Bit i says whether byte i of `word` is not 0.
XESYNC_INLINE uint xesync_nonzero_bytes(uint word) {
    // The sum carries each byte's low bits into its top bit, and the product gathers the top bits.
    const uint top_bits = (((word & 0x7f7f7f7fu) + 0x7f7f7f7fu) | word) & 0x80808080u;
    return top_bits * 0x00204081u >> 28;
}

// Defines `unpack(bits, items)` and `pack(items)`, for use where the size of `type` divides 16.
//
// Elements smaller than a word are shifted out of it: Intel's compiler would keep a union of
// words and bytes in memory.
#define XESYNC_DEFINE_PACKING(unpack, pack, type)                                                  \
    XESYNC_INLINE void unpack(uint4 bits, type *items) {                                           \
        const uint words[4] = {bits.x, bits.y, bits.z, bits.w};                                    \
        _Pragma("unroll") for (uint i = 0; i < 16 / sizeof(type); ++i) {                           \
            union {                                                                                \
                uint word[4];                                                                      \
                type item;                                                                         \
            } one;                                                                                 \
            const uint first = i * sizeof(type);                                                   \
            _Pragma("unroll") for (uint k = 0; 4 * k < sizeof(type); ++k) one.word[k] =            \
                words[first / 4 + k] >> first % 4 * 8;                                             \
            items[i] = one.item;                                                                   \
        }                                                                                          \
    }                                                                                              \
    XESYNC_INLINE uint4 pack(const type *items) {                                                  \
        uint words[4];                                                                             \
        words[0] = words[1] = words[2] = words[3] = 0;                                             \
        _Pragma("unroll") for (uint i = 0; i < 16 / sizeof(type); ++i) {                           \
            union {                                                                                \
                uint word[4];                                                                      \
                type item;                                                                         \
            } one;                                                                                 \
            const uint first = i * sizeof(type);                                                   \
            one.word[0] = 0;                                                                       \
            one.item = items[i];                                                                   \
            _Pragma("unroll") for (uint k = 0; 4 * k < sizeof(type); ++k) words[first / 4 + k] |=  \
                one.word[k] << first % 4 * 8;                                                      \
        }                                                                                          \
        return (uint4)(words[0], words[1], words[2], words[3]);                                    \
    }

#endif
