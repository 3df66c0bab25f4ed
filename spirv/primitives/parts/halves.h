// The two floats of 16 bits, which kernels hold as bits and compute with as `float`.
#ifndef XESYNC_PARTS_HALVES_H
#define XESYNC_PARTS_HALVES_H

// The widths of their fractions, which tell them apart.
#define F16_FRACTION 10u
#define BF16_FRACTION 7u

// The value of the low 16 `bits`.
XESYNC_INLINE float from_half(uint bits, uint fraction_bits) {
    return fraction_bits == BF16_FRACTION ? as_float(bits << 16) : xesync_from_f16(bits);
}

// The bits of the nearest such float, with ties to the even one.
XESYNC_INLINE uint to_half(float value, uint fraction_bits) {
    if (fraction_bits != BF16_FRACTION)
        return xesync_to_f16(value);
    const uint bits = as_uint(value);
    // Rounding would turn some NaNs into infinities, or into zeros.
    return (value != value ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

#endif
