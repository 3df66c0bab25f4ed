// The 8-bit digits of a radix sort, and the work-group sum that turns their counts into places.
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

#define XESYNC_SCAN_NAME sum
#define XESYNC_SCAN_TYPE uint
#define XESYNC_SCAN_OP(a, b) ((a) + (b))
#define XESYNC_SCAN_IDENTITY 0
#include "xesync/work_group_scan.h"

#endif
