// The order of keys, as unsigned codes.
//
// The includer defines ELEMENT, which holds a key in its low bits, and CODE: uint or ulong,
// whichever has room for the key. WIDE_PAIR is defined if ELEMENT is ulong2.
#ifndef XESYNC_PARTS_ORDERING_H
#define XESYNC_PARTS_ORDERING_H

#define KEY_BITS CONSTANT(key_bits)
// The width of a float's fraction, or 0 for an integer.
#define FRACTION_BITS CONSTANT(fraction_bits)
// Only for floats in a descending order.
#define NANS_COME_FIRST CONSTANT(nans_come_first)

#define IS_FLOAT (FRACTION_BITS != 0)
#define KEY_MASK (~(CODE)0 >> (8 * sizeof(CODE) - KEY_BITS))
#define KEY_SIGN (KEY_MASK - KEY_MASK / 2)

// The key's bits, with a pair's value above them if it fits.
XESYNC_INLINE CODE bits_of(ELEMENT element) {
#ifdef WIDE_PAIR
    return element.x;
#else
    return element;
#endif
}

// A number that rises with the key. The host sets in `flips` the sign bit for signed integers, and
// then inverts all KEY_BITS for a descending order. The two zeros get the same code, and NaNs the
// highest in either order, unless they come first.
XESYNC_INLINE CODE code_of(ELEMENT element, CODE flips) {
    const CODE bits = bits_of(element) & KEY_MASK;
    if (!IS_FLOAT)
        return bits ^ flips;
    const CODE infinity = KEY_SIGN - ((CODE)1 << FRACTION_BITS);
    const CODE size = bits & ~KEY_SIGN;
    const CODE code = bits > KEY_SIGN ? bits ^ KEY_MASK : size | KEY_SIGN;
    // Padding needs a key with the highest code, so the codes move up until -infinity has that.
    if (NANS_COME_FIRST)
        return size > infinity ? 0 : (code ^ flips) + (((CODE)1 << FRACTION_BITS) - 1);
    return size > infinity ? KEY_MASK : code ^ flips;
}

// An element whose code has all bits set.
XESYNC_INLINE ELEMENT last_element(CODE flips) {
    if (NANS_COME_FIRST)
        return (ELEMENT)(KEY_MASK << FRACTION_BITS & KEY_MASK);
    return (ELEMENT)(IS_FLOAT ? KEY_MASK : ~flips);
}

// The bits of a key's code that a sort compares.
typedef struct {
    CODE flips;
    uint first_bit;
    CODE mask;
} Field;

XESYNC_INLINE CODE field_of(ELEMENT element, Field field) {
    return code_of(element, field.flips) >> field.first_bit & field.mask;
}

#endif
