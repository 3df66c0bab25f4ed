// Copies and fills that the driver cannot be given: between a `cl_mem` and a USM allocation, for
// which OpenCL has no command, and in buffers of 4 GiB, where Intel's driver may stop short.

// Copies the units of type T that lie wholly in the first `bytes` bytes, and says how many bytes
// those are. Both addresses are aligned for T.
#define DEFINE_COPY(T)                                                                             \
    static ulong copy_##T(global const uchar *from, global uchar *to, ulong bytes) {               \
        const ulong units = bytes / sizeof(T);                                                     \
        for (ulong i = get_global_id(0); i < units; i += get_global_size(0))                       \
            ((global T *)to)[i] = ((global const T *)from)[i];                                     \
        return units * sizeof(T);                                                                  \
    }

DEFINE_COPY(uchar)
DEFINE_COPY(uint)
DEFINE_COPY(uint4)

kernel void copy(global const uchar *from, ulong from_first, global uchar *to, ulong to_first,
                 ulong bytes) {
    from += from_first;
    to += to_first;
    // Bytes up to an aligned target, the widest units that the source then allows, and the rest.
    ulong done = copy_uchar(from, to, min(bytes, (ulong)(-(size_t)to % 16)));
    const size_t distance = (size_t)from - (size_t)to;
    if (distance % 16 == 0)
        done += copy_uint4(from + done, to + done, bytes - done);
    else if (distance % 4 == 0)
        done += copy_uint(from + done, to + done, bytes - done);
    copy_uchar(from + done, to + done, bytes - done);
}

kernel void fill_words(global uint *to, ulong first, ulong words, uint word) {
    for (ulong i = get_global_id(0); i < words; i += get_global_size(0))
        to[first + i] = word;
}
