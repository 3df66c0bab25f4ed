// The sort's first kernel: counts every pass's digits in one reading of the keys, and plans the
// passes.
//
// variant u8: -DELEMENT=uchar -DCODE=uint
// variant u16: -DELEMENT=ushort -DCODE=uint
// variant u32: -DELEMENT=uint -DCODE=uint
// variant u64: -DELEMENT=ulong -DCODE=ulong
// variant u128: -DELEMENT=ulong2 -DCODE=ulong -DWIDE_PAIR
#include "primitives/sort/tables.h"
#include "xesync/detail/packing.h"

// Neighbouring lanes count in different copies of the bins, so that equal keys collide less.
#define COPIES CONSTANT(copies)
#define KEY_PASSES (KEY_BITS / DIGIT_BITS)
#define VECTOR_LENGTH ((uint)(16 / sizeof(ELEMENT)))
// Loads in flight for each work-item.
#define ROWS 4u

XESYNC_DEFINE_PACKING(unpack, pack, ELEMENT)

// The sorted bits of a key.
typedef struct {
    CODE flips;
    uint first_bit;
    CODE mask;
    uint passes;
} Field;

XESYNC_INLINE void count_key(local uint *bins, ELEMENT element, Field field) {
    const CODE code = code_of(element, field.flips) >> field.first_bit & field.mask;
    bins += xesync_lane() % COPIES;
#pragma unroll
    for (uint pass = 0; pass < KEY_PASSES; ++pass) {
        const uint digit = (uint)(code >> pass * DIGIT_BITS) % DIGITS;
        if (pass < field.passes)
            xesync_local_add(bins + (pass * DIGITS + digit) * COPIES, 1);
    }
}

XESYNC_INLINE void count_keys(local uint *bins, global const ELEMENT *keys, uint count,
                              Field field) {
    // Whole blocks of aligned vectors, which the groups take in turn.
    const uint unaligned = min(count, (uint)(-(size_t)keys % 16 / sizeof(ELEMENT)));
    const uint block_length = GROUP_SIZE * ROWS * VECTOR_LENGTH;
    const uint blocks = (count - unaligned) / block_length;
    for (uint block = get_group_id(0); block < blocks; block += get_num_groups(0)) {
        global const uint4 *vectors =
            (global const uint4 *)(keys + unaligned + block * block_length);
        uint4 rows[ROWS];
#pragma unroll
        for (uint row = 0; row < ROWS; ++row)
            rows[row] = vectors[row * GROUP_SIZE + (uint)get_local_id(0)];
#pragma unroll
        for (uint row = 0; row < ROWS; ++row) {
            ELEMENT items[VECTOR_LENGTH];
#ifdef WIDE_PAIR
            items[0] = as_ulong2(rows[row]);
#else
            unpack(rows[row], items);
#endif
#pragma unroll
            for (uint i = 0; i < VECTOR_LENGTH; ++i)
                count_key(bins, items[i], field);
        }
    }

    // The keys before and after those.
    const uint in_blocks = blocks * block_length;
    for (uint i = get_global_id(0); i < count - in_blocks; i += get_global_size(0))
        count_key(bins, keys[i < unaligned ? i : i + in_blocks], field);
}

// A pass on whose digit all keys agree has nothing to do. If that leaves an odd number, one of the
// idle ones copies, so that the keys end where they began: the host launches an even number.
XESYNC_INLINE void write_plan(global uint *plan, local const uint *is_idle, uint launches) {
    uint sorting = 0;
    for (uint pass = 0; pass < launches; ++pass)
        sorting += !is_idle[pass];
    bool must_copy = sorting % 2 != 0;
    uint flags = 0;
    for (uint pass = 0; pass < launches; ++pass) {
        const uint action = !is_idle[pass] ? SORT : must_copy ? COPY : SKIP;
        plan[pass] = action | flags;
        must_copy &= action != COPY;
        flags ^= (action != SKIP ? PLAN_FROM_SCRATCH : 0) | (action == SORT ? PLAN_ODD : 0);
    }
}

// `bins` has room for KEY_PASSES * DIGITS * COPIES words. The kernel also clears the passes'
// look-back board.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
histogram(global const ELEMENT *keys, ulong keys_first, uint count, ulong flips, uint first_bit,
          uint bits, global uint *counter_words, ulong counters_first, global uint *pass_words,
          ulong passes_first, global uint4 *board, ulong board_first, uint board_vectors,
          local uint *bins) {
    local DigitTotals totals;
    local uint is_idle[MAX_PASSES];
    local uint groups_before;
    global Counters *counters = (global Counters *)(counter_words + counters_first);
    global Passes *passes = (global Passes *)(pass_words + passes_first);
    const uint item = get_local_id(0);
    const Field field = {flips, first_bit, ~(CODE)0 >> (8 * sizeof(CODE) - bits),
                         (bits + DIGIT_BITS - 1) / DIGIT_BITS};

    for (uint i = get_global_id(0); i < board_vectors; i += get_global_size(0))
        board[board_first + i] = 0;
    for (uint i = item; i < field.passes * DIGITS * COPIES; i += GROUP_SIZE)
        bins[i] = 0;
    if (item < MAX_PASSES)
        is_idle[item] = item >= field.passes;
    barrier(CLK_LOCAL_MEM_FENCE);

    count_keys(bins, keys + keys_first, count, field);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < field.passes * DIGITS; i += GROUP_SIZE) {
        uint sum = 0;
        for (uint copy = 0; copy < COPIES; ++copy)
            sum += bins[i * COPIES + (copy + item) % COPIES];
        if (sum != 0)
            xesync_device_add(&counters->counts[i], sum);
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        // Publishes the group's additions. Pairs with the acquire below, in the last group.
        groups_before = xesync_device_add_release(&counters->groups_counted, 1);
        xesync_device_acquire(&counters->groups_counted);
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (groups_before != (uint)get_num_groups(0) - 1)
        return;

    // The last group to finish turns the counts into starts, and leaves them clear.
    for (uint i = item; i < field.passes * DIGITS; i += GROUP_SIZE) {
        bins[i] = xesync_device_load(&counters->counts[i]);
        xesync_device_store(&counters->counts[i], 0);
    }
    // In the first round a work-item reads only its own count, so that needs no barrier.
    for (uint pass = 0; pass < field.passes; ++pass) {
        const uint keys_with_digit = item < DIGITS ? bins[pass * DIGITS + item] : 0;
        const uint start = start_of_run(keys_with_digit, &totals);
        if (item < DIGITS)
            starts_of(passes, 0, pass)[item] = start;
        if (keys_with_digit == count)
            is_idle[pass] = true;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item == 0) {
        xesync_device_store(&counters->groups_counted, 0);
        write_plan(passes->plan, is_idle, field.passes + field.passes % 2);
    }
}
