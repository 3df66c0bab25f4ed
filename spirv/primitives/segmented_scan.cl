// Scans each row, or each segment between offsets, with the built-in operators.
//
// A segment that is longer than a window takes three steps: its parts' totals, what comes before
// each part, and the scan. So no group waits for another, and the output may replace the input.
// Stretches are put together as scan_rows.h describes, so a running sum of weights never falls.
//
// variant u8: -DELEMENT=uchar
// variant u16: -DELEMENT=ushort
// variant u32: -DELEMENT=uint
// variant u64: -DELEMENT=ulong
// variant f32: -DELEMENT=float -DFLOAT_BITS=uint
// variant f64: -DELEMENT=double -DFLOAT_BITS=ulong
#include "constants.h"

#define XESYNC_SCAN_BUILT_IN
#include "primitives/parts/arithmetic.h"
#include "xesync/detail/windows.h"

// The bits of `mode`. The first two are those of device_scan.h.
#define EXCLUSIVE 1u
#define NO_INITIAL 8u
#define ONLY_TOTALS 16u

// Two vectors of sixteen elements each would spill with driver 26.27.
#define READS_AHEAD (sizeof(ELEMENT) > 1)

// What a window has to do with long segments.
typedef struct {
    // Belong to the part of a segment that begins in this window, and of one that began earlier.
    ELEMENT opening;
    ELEMENT later;
    // How many of the next windows have a part of the segment that begins here.
    uint later_parts;
} Seam;

struct part_job {
    global const uchar *input;
    global uchar *output;
    global Seam *seam;
    ELEMENT initial;
    uint mode;
};

// What each segment starts from. The identity that users know, such as +0 for a sum, may not be the
// true one. Then it is only shown where there is nothing to combine.
XESYNC_INLINE ELEMENT start_of_segment(ELEMENT initial, uint mode) {
    return mode & NO_INITIAL ? identity() : initial;
}

XESYNC_INLINE void carry(ELEMENT earlier, part_vector *vector) {
#pragma unroll
    for (uint i = 0; i < XESYNC_VECTOR_LENGTH; ++i)
        vector->item[i] = apply(earlier, vector->item[i]);
}

// Scans the vectors of a team, as if nothing came before them, and returns their total.
XESYNC_INLINE ELEMENT scan_team(part_vector *vector, uint team, bool is_exclusive) {
    ELEMENT sum = identity();
#pragma unroll
    for (uint i = 0; i < XESYNC_VECTOR_LENGTH; ++i) {
        const ELEMENT before = sum;
        sum = apply(sum, vector->item[i]);
        vector->item[i] = is_exclusive ? before : sum;
    }
#pragma unroll
    for (uint step = 0; step < 5; ++step) {
        const uint width = 1u << step;
        if (width < team) {
            const ELEMENT lower = part_end_of_lower_half(sum, width);
            if (xesync_lane() & width) {
                carry(lower, vector);
                sum = apply(lower, sum);
            }
        }
    }
    return part_shuffle(sum, xesync_hide_lane(xesync_lane() | (team - 1)));
}

XESYNC_INLINE void part_visit(const part_job *job, xesync_part part, uint team) {
    const bool writes = !(job->mode & ONLY_TOTALS);
    if (!writes && part.role == XESYNC_WHOLE_SEGMENT)
        return;
    global const uchar *input = job->input + part.first * INPUT_BYTES;
    global uchar *output = job->output + part.first * OUTPUT_BYTES;
    ELEMENT prefix = start_of_segment(job->initial, job->mode);
    if (writes && part.role == XESYNC_LATER_PART)
        prefix = job->seam->later;

    const uint step = team * XESYNC_VECTOR_LENGTH;
    uint at = xesync_lane() % team * XESYNC_VECTOR_LENGTH;
    ELEMENT total = identity();
    part_vector next;
    if (READS_AHEAD)
        next = part_load_any(input, at, part.length);
#pragma unroll 1
    for (; xesync_ballot(at < part.length) != 0; at += step) {
        part_vector vector = READS_AHEAD ? next : part_load_any(input, at, part.length);
        if (READS_AHEAD)
            next = part_load_any(input, at + step, part.length);
        const ELEMENT sum = scan_team(&vector, team, job->mode & EXCLUSIVE);
        if (writes) {
            carry(total, &vector);
            carry(prefix, &vector);
            if (job->mode & EXCLUSIVE && at == 0 && part.role != XESYNC_LATER_PART)
                vector.item[0] = job->initial;
            part_store_any(output, at, part.length, vector);
        }
        total = apply(total, sum);
    }

    if (writes || xesync_lane() != 0)
        return;
    if (part.role == XESYNC_OPENING_PART) {
        job->seam->opening = total;
        job->seam->later_parts = part.later_parts;
    } else {
        job->seam->later = total;
    }
}

kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void
scan_parts(global const uchar *input, ulong input_first, global uchar *output, ulong output_first,
           XESYNC_SEGMENTS_PARAMETERS, global ulong *seam_words, ulong seams_first, ELEMENT initial,
           uint mode, XESYNC_WINDOWS_PARAMETERS) {
    const xesync_windows windows = XESYNC_GIVEN_WINDOWS;
    global Seam *seam = (global Seam *)(seam_words + seams_first) + windows.own;
    const part_job job = {input + input_first, output + output_first, seam, initial, mode};
    if (mode & ONLY_TOTALS && xesync_lane() == 0)
        seam->later_parts = 0;
    part_walk_window(&job, xesync_unless_void(XESYNC_GIVEN_SEGMENTS), windows,
                     !(mode & ONLY_TOTALS));
}

// Replaces the total of each later part by all that comes before that part. It has the same grid.
kernel REQUIRE_SUB_GROUP_SIZE REQUIRE_GROUP_SIZE void carry_parts(global ulong *seam_words,
                                                                  ulong seams_first,
                                                                  ELEMENT initial, uint mode,
                                                                  XESYNC_WINDOWS_PARAMETERS) {
    const xesync_windows windows = XESYNC_GIVEN_WINDOWS;
    global Seam *seam = (global Seam *)(seam_words + seams_first) + windows.own;
    const uint parts =
        xesync_broadcast(xesync_windows_after(windows, windows.own, seam->later_parts), 0);
    if (parts == 0)
        return;
    ELEMENT running = apply(start_of_segment(initial, mode), seam->opening);
#pragma unroll 1
    for (uint first = 0; first < parts; first += XESYNC_SUB_GROUP_SIZE) {
        const uint own = first + xesync_lane();
        const ELEMENT total = own < parts ? seam[1 + own].later : identity();
        ELEMENT before = running;
        // One after another, so that each is just what the part before it ends with.
#pragma unroll 8
        for (uint lane = 0; lane < XESYNC_SUB_GROUP_SIZE; ++lane) {
            if (lane == xesync_lane())
                before = running;
            running = apply(running, part_broadcast(total, lane));
        }
        if (own < parts)
            seam[1 + own].later = before;
    }
}
