// Reads and writes elements whose size is a value and not a type: 1, 2, 4, 8 or 16 bytes.
#ifndef XESYNC_PARTS_ELEMENTS_H
#define XESYNC_PARTS_ELEMENTS_H

// The unsigned integer of 1, 2 or 4 `bytes` at `address`.
XESYNC_INLINE uint load_word(global const uchar *address, uint bytes) {
    if (bytes == 1)
        return *address;
    if (bytes == 2)
        return *(global const ushort *)address;
    return *(global const uint *)address;
}

XESYNC_INLINE void store_word(global uchar *address, uint bytes, uint word) {
    if (bytes == 1)
        *address = word;
    else if (bytes == 2)
        *(global ushort *)address = word;
    else
        *(global uint *)address = word;
}

// The same, for up to 8 `bytes`.
XESYNC_INLINE ulong load_bits(global const uchar *address, uint bytes) {
    if (bytes == 8)
        return *(global const ulong *)address;
    return load_word(address, bytes);
}

XESYNC_INLINE void store_bits(global uchar *address, uint bytes, ulong bits) {
    if (bytes == 8)
        *(global ulong *)address = bits;
    else
        store_word(address, bytes, bits);
}

// Copies element `from` of `source` to element `to` of `target`. With 0 `bytes` it does nothing.
XESYNC_INLINE void move_element(global const uchar *source, ulong from, global uchar *target,
                                ulong to, uint bytes) {
    if (bytes == 16)
        ((global uint4 *)target)[to] = ((global const uint4 *)source)[from];
    else if (bytes != 0)
        store_bits(target + to * bytes, bytes, load_bits(source + from * bytes, bytes));
}

#endif
