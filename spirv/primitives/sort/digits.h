// What the sort's two kernels share: how a key becomes digits, and two tables.
//
// ELEMENT is what is moved: a key, or a key with a value in the bits above it. Keys are never
// changed in memory; each digit is worked out from the key's own bits when it is needed.
#ifndef XESYNC_SORT_DIGITS_H
#define XESYNC_SORT_DIGITS_H

#include "constants.h"

#define KEY_BITS CONSTANT(key_bits)
#define IS_FLOAT CONSTANT(is_float)

#include "primitives/ordering.h"

#define DIGIT_BITS 8
#define DIGITS 256u
#define MAX_PASSES 8u

// What a pass does, in the low bits of its plan.
enum { SKIP, COPY, SORT, ACTION_MASK = 3 };
// Set if it reads the scratch copy and writes the caller's, and not the other way round.
#define PLAN_FROM_SCRATCH 4u
// Set if an odd number of passes before it have sorted.
#define PLAN_ODD 8u

// The host knows the sizes of these two tables. All of the first is 0 between launches.
typedef struct {
    uint counts[MAX_PASSES * DIGITS];
    uint groups_counted;
    uint ticket;
    uint padding[30];
} Counters;

// What the histogram tells the passes. It needs no initial value.
typedef struct {
    uint plan[32];
    // Where each digit's run begins in each pass, for one portion of the input after another.
    uint starts[1][MAX_PASSES][DIGITS];
} Passes;

XESYNC_INLINE global uint *starts_of(global Passes *passes, uint portion, uint pass) {
    return (global uint *)passes->starts + (portion * MAX_PASSES + pass) * DIGITS;
}

#define XESYNC_SCAN_NAME sum
#define XESYNC_SCAN_TYPE uint
#define XESYNC_SCAN_OP(a, b) ((a) + (b))
#define XESYNC_SCAN_IDENTITY 0
#include "xesync/work_group_scan.h"

#endif
