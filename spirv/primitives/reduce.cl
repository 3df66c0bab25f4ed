// Reduces a range to one value for each work-group. A second launch, of one group, reduces those.
//
// Which elements meet depends only on the length and the number of groups, so a floating-point
// result is the same on every run. The built-in operators all commute.
//
// variant u8: -DELEMENT=uchar
// variant u16: -DELEMENT=ushort
// variant u32: -DELEMENT=uint
// variant u64: -DELEMENT=ulong
// variant f32: -DELEMENT=float -DFLOAT_BITS=uint
// variant f64: -DELEMENT=double -DFLOAT_BITS=ulong
#include "constants.h"

#define OPERATOR CONSTANT(operator)
#define IS_SIGNED CONSTANT(is_signed)

#include "primitives/parts/conversion.h"
#include "primitives/parts/operators.h"
#include "xesync/detail/length.h"

#define XESYNC_SCAN_NAME part
#include "xesync/work_group_scan.h"
#include "xesync/detail/vectors.h"

// Loads in flight for each work-item.
#define ROWS 4u
#define TILE (GROUP_SIZE * ROWS * XESYNC_VECTOR_LENGTH)

// The caller's share of a tile.
XESYNC_INLINE ELEMENT reduce_tile(global const uchar *tile, uint length) {
    const uint item = get_local_id(0);
    ELEMENT sum = identity();
    if (length == TILE && XESYNC_VECTOR_ALIGNED(tile, INPUT_BYTES)) {
        uint4 rows[ROWS];
#pragma unroll
        for (uint row = 0; row < ROWS; ++row)
            rows[row] = load_vector_bits(tile + (row * GROUP_SIZE + item) * XESYNC_VECTOR_LENGTH *
                                                    INPUT_BYTES);
#pragma unroll
        for (uint row = 0; row < ROWS; ++row)
            sum = part_add_vector(sum, part_unpacked(rows[row]));
    } else {
#pragma unroll 1
        for (uint row = 0; row < ROWS; ++row) {
            const uint first = (row * GROUP_SIZE + item) * XESYNC_VECTOR_LENGTH;
            sum = part_add_vector(sum, part_load_part(tile, first, length));
        }
    }
    return sum;
}

// `empty` is the result for no elements: the identity that users know, such as +0 for a sum. The
// places of the input and the output are in bytes.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
reduce(global const uchar *input, ulong input_first, ulong count, global const ulong *length,
       ulong length_first, ELEMENT empty, global uchar *output, ulong output_first) {
    local part_storage storage;
    count = xesync_length(count, length + length_first);
    ELEMENT sum = identity();
    for (ulong first = get_group_id(0) * TILE; first < count; first += get_num_groups(0) * TILE)
        sum = apply(sum, reduce_tile(input + input_first + first * INPUT_BYTES,
                                     min(count - first, (ulong)TILE)));
    ELEMENT total;
    // Only the total is wanted, so rounding need keep no order. The other scan would spill on Arc
    // A.
    part_earlier_sub_groups(part_sub_group_inclusive_exact(sum, xesync_lane()), &storage, &total);
    if (get_local_id(0) == 0)
        store_number(output + output_first + get_group_id(0) * OUTPUT_BYTES,
                     count == 0 ? empty : total);
}
