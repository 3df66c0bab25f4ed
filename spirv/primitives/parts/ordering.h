// The order of keys, as unsigned codes.
//
// The includer defines KEY_BITS, and FRACTION_BITS: the width of a float's fraction, or 0 for an
// integer. ELEMENT holds a key in its low bits, and CODE is uint or ulong, whichever has room for
// it. WIDE_PAIR is defined if ELEMENT is ulong2.
#ifndef XESYNC_PARTS_ORDERING_H
#define XESYNC_PARTS_ORDERING_H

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
// highest in either order.
XESYNC_INLINE CODE code_of(ELEMENT element, CODE flips) {
    const CODE bits = bits_of(element) & KEY_MASK;
    if (!IS_FLOAT)
        return bits ^ flips;
    const CODE infinity = KEY_SIGN - ((CODE)1 << FRACTION_BITS);
    const CODE size = bits & ~KEY_SIGN;
    const CODE code = bits > KEY_SIGN ? bits ^ KEY_MASK : size | KEY_SIGN;
    return size > infinity ? KEY_MASK : code ^ flips;
}

// An element whose code has all bits set.
XESYNC_INLINE ELEMENT last_element(CODE flips) {
    return (ELEMENT)(IS_FLOAT ? KEY_MASK : ~flips);
}

#endif
