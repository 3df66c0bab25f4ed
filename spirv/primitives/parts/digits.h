// The 8-bit digits of a radix sort, and the sum that turns their counts into places.
//
// The includer defines what ordering.h asks for. Keys are never changed in memory: each digit is
// worked out from the key's own bits when it is needed.
#ifndef XESYNC_PARTS_DIGITS_H
#define XESYNC_PARTS_DIGITS_H

#include "primitives/parts/ordering.h"

#define DIGIT_BITS 8
#define DIGITS 256u

// Where in a key's code one digit lies.
typedef struct {
    CODE flips;
    uint shift;
    uint mask;
} DigitField;

XESYNC_INLINE uint digit_of(ELEMENT key, DigitField field) {
    if (IS_FLOAT)
        return (uint)(code_of(key, field.flips) >> field.shift) & field.mask;
    // The same, with the flips' shift out of the loop.
    return ((uint)(bits_of(key) >> field.shift) ^ (uint)(field.flips >> field.shift)) & field.mask;
}

// Whether the caller looks after a digit: work-item d has digit d. Whole sub-groups agree on it.
XESYNC_INLINE bool has_digit(void) {
    return xesync_sub_group() < DIGITS / XESYNC_SUB_GROUP_SIZE;
}

// The local memory of start_of_run. Put a barrier between two uses of the same one.
typedef struct {
    uint of_sub_group[DIGITS / 16];
} DigitTotals;

// The sum of the `count`s of all digits below the caller's. The whole group calls this, in
// sub-groups of at least 16.
XESYNC_INLINE uint start_of_run(uint count, local DigitTotals *totals) {
    uint start = 0;
    if (has_digit()) {
        start = xesync_sum_below(count);
        if (xesync_lane() == XESYNC_SUB_GROUP_SIZE - 1)
            totals->of_sub_group[xesync_sub_group()] = start + count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_digit()) {
        const bool is_earlier = xesync_lane() < xesync_sub_group();
        start += xesync_sum(is_earlier ? totals->of_sub_group[xesync_lane()] : 0);
    }
    return start;
}

#endif
