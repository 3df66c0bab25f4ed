// A call's segments: rows of one length, or offsets that nobody has vouched for.
//
// Every segment that this header gives lies within the call's elements, whatever the offsets hold.
#ifndef XESYNC_PARTS_SEGMENTS_H
#define XESYNC_PARTS_SEGMENTS_H

#include "xesync/detail/length.h"

// The type of a length or of offsets is its size in bytes, and this bit if it is signed.
#define SIGNED_INDEX 16u
// A call's `form` is one of these two, or else the type of its offsets. WHOLE is a single row
// whose length is the call's.
enum { ROWS_FORM, WHOLE_FORM };

// What a kernel writes to the call's alarm: `Fault` on the host.
enum {
    NO_FAULT,
    NEGATIVE_LENGTH,
    LENGTH_PAST_CAPACITY,
    NEGATIVE_OFFSET,
    FALLING_OFFSETS,
    OFFSET_PAST_END,
    SEGMENT_TOO_LONG
};

// What the first launches of a call have found out. The host knows its size.
typedef struct {
    // The length on the device, or 0 if that was out of range.
    ulong length;
    // Not 0 if the offsets are bad. Later launches then do nothing.
    uint is_void;
    // How many entries each list of pieces.h has.
    uint listed[61];
    uint4 entries[1];
} Survey;

// The parameters that `Layout::arguments` gives on the host, and what a kernel makes of them.
#define SEGMENTS_PARAMETERS                                                                        \
    global const uchar *offsets, ulong offsets_first, uint form, ulong row_length, ulong stride,   \
        ulong elements, ulong count, global ulong *survey_words, ulong survey_first
#define GIVEN_SEGMENTS                                                                             \
    segments_of(offsets + offsets_first, form, row_length, stride, elements, count,                \
                (global Survey *)(survey_words + survey_first))

typedef struct {
    global const uchar *offsets;
    uint form;
    uint count;
    ulong row_length;
    ulong stride;
    // The length of the array that they are segments of.
    ulong elements;
    global Survey *survey;
    bool has_survey;
} Segments;

typedef struct {
    ulong first;
    ulong length;
} Segment;

XESYNC_INLINE Segments segments_of(global const uchar *offsets, uint form, ulong row_length,
                                   ulong stride, ulong elements, ulong count,
                                   global Survey *survey) {
    const ulong length = xesync_length(count, &survey->length);
    const bool is_whole = form == WHOLE_FORM;
    const Segments segments = {
        offsets,  form,   is_whole ? 1 : length,           is_whole ? length : row_length, stride,
        elements, survey, count >= XESYNC_LENGTH_ON_DEVICE};
    return segments;
}

// No segments at all, if an earlier launch has found their offsets to be bad.
XESYNC_INLINE Segments unless_void(Segments segments) {
    if (segments.has_survey && segments.survey->is_void != 0)
        segments.count = 0;
    return segments;
}

XESYNC_INLINE bool has_offsets(Segments segments) {
    return segments.form > WHOLE_FORM;
}

// Element `i` of an array of this `type`. A negative one comes out as 2^63 or more.
XESYNC_INLINE ulong load_index(global const uchar *indices, uint type, uint i) {
    if (type % SIGNED_INDEX == 8)
        return ((global const ulong *)indices)[i];
    const uint word = ((global const uint *)indices)[i];
    return type & SIGNED_INDEX ? (ulong)(long)(int)word : word;
}

XESYNC_INLINE bool is_negative(ulong index, uint type) {
    return type & SIGNED_INDEX && (long)index < 0;
}

// Offset `i`, of which there is one more than there are segments.
XESYNC_INLINE ulong offset_at(Segments segments, uint i) {
    return min(load_index(segments.offsets, segments.form, i), segments.elements);
}

// Segment `i`. It is empty if its offsets fall.
XESYNC_INLINE Segment segment_at(Segments segments, uint i) {
    Segment segment = {i * segments.stride, segments.row_length};
    if (has_offsets(segments)) {
        segment.first = offset_at(segments, i);
        segment.length = max(offset_at(segments, i + 1), segment.first) - segment.first;
    }
    return segment;
}

// What is wrong with the two offsets of segment `i`.
XESYNC_INLINE uint fault_of(Segments segments, uint i) {
    const ulong first = load_index(segments.offsets, segments.form, i);
    const ulong end = load_index(segments.offsets, segments.form, i + 1);
    if (is_negative(first | end, segments.form))
        return NEGATIVE_OFFSET;
    if (max(first, end) > segments.elements)
        return OFFSET_PAST_END;
    return end < first ? FALLING_OFFSETS : NO_FAULT;
}

// How much work comes before segment `i`, if each segment and each element is one unit. Equal
// shares of that are equal work for any mix of lengths, as on the diagonals of a merge path.
XESYNC_INLINE ulong work_before(Segments segments, uint i) {
    return i + (has_offsets(segments) ? offset_at(segments, i) : i * segments.row_length);
}

// The first segment with at least so much `work` before it, or their number if there is none. A
// whole sub-group calls this, and each of its lanes probes one place in each step.
XESYNC_INLINE uint first_segment_from(Segments segments, ulong work) {
    if (!has_offsets(segments)) {
        const ulong row = (work + segments.row_length) / (segments.row_length + 1);
        return min(row, (ulong)segments.count);
    }
    uint low = 0;
    uint high = segments.count;
    while (low < high) {
        const uint step = (high - low - 1) / XESYNC_SUB_GROUP_SIZE + 1;
        const uint distance = xesync_lane() * step;
        const bool is_short = distance < high - low && work_before(segments, low + distance) < work;
        // Only those before the first long one count, so the answer is a true edge even if offsets
        // fall.
        const uint lanes = xesync_ballot(is_short);
        const uint short_probes = popcount(lanes & ~(lanes + 1));
        if (short_probes == 0)
            break;
        low += (short_probes - 1) * step + 1;
        high = low + min(high - low, step - 1);
    }
    return low;
}

#endif
