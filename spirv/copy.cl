// Copies between a `cl_mem` and a USM allocation, for which OpenCL has no command.

kernel void copy(global const uchar *from, ulong from_first, global uchar *to, ulong to_first,
                 ulong bytes) {
    from += from_first;
    to += to_first;
    const bool aligned = ((size_t)from | (size_t)to) % 16 == 0;
    const ulong vectors = aligned ? bytes / 16 : 0;
    for (ulong i = get_global_id(0); i < vectors; i += get_global_size(0))
        ((global uint4 *)to)[i] = ((global const uint4 *)from)[i];
    for (ulong i = 16 * vectors + get_global_id(0); i < bytes; i += get_global_size(0))
        to[i] = from[i];
}
