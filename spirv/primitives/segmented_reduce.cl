// Reduces each segment to one value. Which elements meet depends only on the segments and on the
// windows' length, so a floating-point result is the same on every run.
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

#define XESYNC_SCAN_NAME part
#include "xesync/work_group_scan.h"
#include "xesync/detail/vectors.h"
#include "primitives/parts/windows.h"

// Loads in flight for each work-item.
#define ROWS (sizeof(ELEMENT) == 1 ? 1u : 4u)

struct Job {
    global const uchar *input;
    global uchar *output;
    global Seam *seam;
    // The result for no elements: the identity that users know, such as +0 for a sum.
    ELEMENT empty;
};

// What the caller's team has between them, in its last lane.
XESYNC_INLINE ELEMENT reduce_team(ELEMENT sum, uint team) {
    return part_sub_group_inclusive_exact(sum, xesync_lane() % team);
}

XESYNC_INLINE void visit(const Job *job, Part part, uint team) {
    global const uchar *input = job->input + part.first * INPUT_BYTES;
    const uint step = team * XESYNC_VECTOR_LENGTH;
    uint at = xesync_lane() % team * XESYNC_VECTOR_LENGTH;
    ELEMENT sum = identity();
    if (team != TEAM && XESYNC_VECTOR_ALIGNED(input, INPUT_BYTES)) {
#pragma unroll 1
        for (uint left = part.length; left >= ROWS * step; left -= ROWS * step) {
            uint4 rows[4];
#pragma unroll
            for (uint row = 0; row < ROWS; ++row)
                rows[row] = load_vector_bits(input + (at + row * step) * INPUT_BYTES);
#pragma unroll
            for (uint row = 0; row < ROWS; ++row)
                sum = part_add_vector(sum, part_unpacked(rows[row]));
            at += ROWS * step;
        }
    }
#pragma unroll 1
    for (; at < part.length; at += step)
        sum = part_add_vector(sum, part_load_any(input, at, part.length));
    sum = reduce_team(sum, team);

    if (xesync_lane() % team != team - 1)
        return;
    if (part.role == WHOLE_SEGMENT) {
        store_number(job->output + (ulong)part.segment * OUTPUT_BYTES,
                     part.length == 0 ? job->empty : sum);
    } else if (part.role == OPENING_PART) {
        job->seam->opening = sum;
    } else if (part.role == LATER_PART) {
        job->seam->later = sum;
    }
}

// There is a seam for each sub-group if any segment can be longer than a window.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
reduce_parts(global const uchar *input, ulong input_first, global uchar *output, ulong output_first,
             SEGMENTS_PARAMETERS, uint window_length, uint has_seams, global ulong *seam_words,
             ulong seams_first, ELEMENT empty) {
    global Seam *seam = (global Seam *)(seam_words + seams_first) + own_window();
    const Job job = {input + input_first, output + output_first, seam, empty};
    walk_window(&job, GIVEN_SEGMENTS, window_length, has_seams, seam, true);
}

// Joins the parts of each long segment. It has the same grid.
//
// It also checks the offsets. Bad ones only spoil the outputs, so that need not come first.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
join_parts(global uchar *output, ulong output_first, SEGMENTS_PARAMETERS, uint has_seams,
           global const ulong *seam_words, ulong seams_first, global uint *alarm,
           ulong alarm_first) {
    const Segments segments = GIVEN_SEGMENTS;
    if (has_offsets(segments)) {
        uint fault = NO_FAULT;
        for (ulong i = get_global_id(0); i < segments.count; i += get_global_size(0))
            fault = max(fault, fault_of(segments, i));
        if (fault != NO_FAULT)
            alarm[alarm_first] = fault;
    }
    if (!has_seams)
        return;

    global const Seam *seam = (global const Seam *)(seam_words + seams_first) + own_window();
    const uint parts = count_later_parts(seam, (uint)get_num_groups(0) * SUB_GROUPS);
    if (parts == 0)
        return;
    ELEMENT sum = xesync_lane() == 0 ? seam->opening : identity();
#pragma unroll 4
    for (uint i = xesync_lane(); i < parts; i += XESYNC_SUB_GROUP_SIZE)
        sum = apply(sum, seam[1 + i].later);
    sum = reduce_team(sum, XESYNC_SUB_GROUP_SIZE);
    const uint segment = seam->segment;
    if (xesync_lane() == XESYNC_SUB_GROUP_SIZE - 1 && segment < segments.count)
        store_number(output + output_first + (ulong)segment * OUTPUT_BYTES, sum);
}
