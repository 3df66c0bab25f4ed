// Kernels whose results OpenCL fixes to the bit. Each work-item reads two words, `a` and `b`, and
// writes up to RESULTS more.
#pragma OPENCL FP_CONTRACT OFF

#define RESULTS 32
#define KERNEL(name, width)                                                                        \
    __attribute__((intel_reqd_sub_group_size(width))) kernel void name(global const ulong *input,  \
                                                                       global ulong *output) {     \
        local uint shared[64];                                                                     \
        const size_t id = get_global_id(0);                                                        \
        name##_body(input[2 * id], input[2 * id + 1], output + RESULTS * id, shared);              \
    }

// Intel's GPU compiler gets saturation wrong if `b` is the least `long`, so that case is left out.
#define INTEGERS(name, type, unsigned_type)                                                        \
    static void name##_body(type a, type b, global ulong *out, local uint *shared) {               \
        const unsigned_type x = a, y = b;                                                          \
        const uint by = y % (8 * sizeof(type));                                                    \
        *out++ = (type)(x + y);                                                                    \
        *out++ = (type)(x - y);                                                                    \
        *out++ = (type)((ulong)x * y);                                                             \
        *out++ = mul_hi(a, b);                                                                     \
        *out++ = (type)((ulong)x << by);                                                           \
        *out++ = a >> by;                                                                          \
        *out++ = rotate(x, y);                                                                     \
        *out++ = (type)(a & b ^ ~a & 0x55 | b >> 3);                                               \
        *out++ = min(a, b);                                                                        \
        *out++ = max(a, b);                                                                        \
        *out++ = abs(a);                                                                           \
        *out++ = add_sat(a, (type)(b | 1));                                                        \
        *out++ = sub_sat(a, (type)(b | 1));                                                        \
        *out++ = popcount(a);                                                                      \
        *out++ = clz(a);                                                                           \
        *out++ = ctz(a);                                                                           \
        *out++ = (a < b) + 2 * (a <= b) + 4 * (a == b);                                            \
        *out++ = as_uint(convert_float(a));                                                        \
    }                                                                                              \
    KERNEL(name, 16)

INTEGERS(i8, char, uchar)
INTEGERS(u8, uchar, uchar)
INTEGERS(i16, short, ushort)
INTEGERS(u16, ushort, ushort)
INTEGERS(i32, int, uint)
INTEGERS(u32, uint, uint)
INTEGERS(i64, long, ulong)
INTEGERS(u64, ulong, ulong)

// The compiler divides through floats, and changes how they round meanwhile.
static void division_body(uint a, uint b, global ulong *out, local uint *shared) {
    const uint divisor = max(b >> b % 32, 1u);
    *out++ = a / divisor;
    *out++ = a % divisor;
    *out++ = a / 1000003;
}
KERNEL(division, 32)

// Which NaN an operation gives is not fixed.
static uint bits(float value) {
    return isnan(value) ? ~0u : as_uint(value);
}

static void floats_body(ulong a, ulong b, global ulong *out, local uint *shared) {
    const float x = as_float((uint)a), y = as_float((uint)b), z = as_float((uint)(a >> 32));
    const float near = as_float((uint)a & 0xff000000 | (uint)b & 0xffffff);
    *out++ = bits(x + y);
    *out++ = bits(x - near);
    *out++ = bits(x * y);
    *out++ = bits(fma(x, y, z));
    *out++ = bits(-fabs(x) + near);
    *out++ = (x < y) + 2 * (x <= y) + 4 * (x == y) + 8 * (x != y) + 16 * (x >= y);
    *out++ = convert_int_sat(x);
    // The CPU runtime does not turn a NaN into 0 here.
    *out++ = isnan(x) ? 0 : convert_uint_sat(x);
    *out++ = bits(convert_float_rtz((uint)a));
    *out++ = bits(convert_float_rtp((int)a));
    *out++ = bits(convert_float_rtn((int)a));
    if (!isnan(x) && !isnan(y))
        *out++ = bits(fmin(x, y) + 0.0f) ^ bits(fmax(x, y) + 0.0f) << 1;
}
KERNEL(floats, 16)

// Lanes leave nested loops at different times, and index an array that only they have.
static void branches_body(ulong a, ulong b, global ulong *out, local uint *shared) {
    uint state = a, steps = 0, seen[8] = {0};
    for (uint round = 0; round < b % 7; ++round) {
        while (state % 5 != 0) {
            state = state * 1664525 + 1013904223 >> 1;
            if (++steps % 11 == 0)
                break;
            if (state & 8)
                continue;
            seen[state >> 8 & 7] += steps;
        }
        if (state % 16 == 3)
            return;
        state += round + 1;
        *out++ = state;
    }
    for (uint i = 0; i < 8; ++i)
        *out++ = seen[i];
}
KERNEL(branches, 32)

static void groups_body(uint a, uint b, global ulong *out, local uint *shared) {
    const uint item = get_local_id(0);
    *out++ = get_group_id(0) << 16 | item << 8 | get_sub_group_local_id();
    *out++ = get_num_groups(0) << 16 | get_local_size(0) << 8 | get_work_dim();
    *out++ = sub_group_shuffle(a, b % 16);
    *out++ = sub_group_broadcast(a, 5);
    *out++ = sub_group_ballot(a < b).x;
    *out++ = sub_group_scan_exclusive_add(a);
    *out++ = sub_group_reduce_max(a);
    shared[item] = a;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = shared[b % 64];
    barrier(CLK_LOCAL_MEM_FENCE);
    // Each word gets one kind of atomic, whose result does not depend on the order.
    atomic_add(&shared[b % 4], a);
    atomic_sub(&shared[4 + b % 4], a);
    atomic_inc(&shared[8 + b % 4]);
    atomic_dec(&shared[12 + b % 4]);
    atomic_min(&shared[16 + b % 4], a);
    atomic_max(&shared[20 + b % 4], a);
    atomic_min((local int *)&shared[24 + b % 4], a);
    atomic_max((local int *)&shared[28 + b % 4], a);
    atomic_and(&shared[32 + b % 16], a);
    atomic_or(&shared[48 + b % 8], a);
    atomic_xor(&shared[56 + b % 8], a);
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = atomic_cmpxchg(&shared[item], shared[item] ^ b & 1, a);
    *out++ = atomic_xchg(&shared[item], b);
}
KERNEL(groups, 16)
