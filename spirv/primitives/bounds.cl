// For each bucket, where its run of sorted keys begins, where it ends, or how long it is.
//
// variant u8: -DKEY=uchar
// variant u16: -DKEY=ushort
// variant u32: -DKEY=uint
// variant u64: -DKEY=ulong
#include "constants.h"
#include "xesync/detail/length.h"

#define ROWS 4u

// As `Search` on the host.
enum { LOWER, UPPER, COUNT };

// Keys are `stride` apart: 2 in interleaved pairs. Those above `last_bucket` have no bucket, which
// the host arranges for negative ones too. For COUNT, the buckets must be 0 beforehand.
kernel REQUIRE_GROUP_SIZE void bounds(global const KEY *keys, ulong keys_first, uint stride,
                                      ulong capacity, global const ulong *length_word,
                                      ulong length_first, global uint *buckets, ulong buckets_first,
                                      KEY last_bucket, uint search, uint first_tile) {
    const uint count = xesync_length(capacity, length_word + length_first);
    const uint before = (first_tile + (uint)get_group_id(0)) * GROUP_SIZE * ROWS;
#pragma unroll
    for (uint row = 0; row < ROWS; ++row) {
        const uint place = row * GROUP_SIZE + (uint)get_local_id(0);
        if (place >= sub_sat(count, before))
            return;
        const uint index = before + place;
        global const KEY *own = keys + keys_first + (ulong)index * stride;
        const KEY key = *own;
        if (key > last_bucket)
            continue;
        global uint *bucket = buckets + buckets_first + key;
        const bool is_head = search != UPPER && (index == 0 || *(own - stride) != key);
        const bool is_tail = search != LOWER && (index == count - 1 || own[stride] != key);
        if (!is_head && !is_tail)
            continue;
        const uint start = is_head ? index : 0;
        const uint end = is_tail ? index + 1 : 0;
        if (search == COUNT)
            xesync_device_add(bucket, end - start); // The run's two ends may be two work-items'.
        else
            *bucket = start + end;
    }
}
