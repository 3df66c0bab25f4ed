// What the sort's two kernels share: the keys' type, and two tables.
//
// ELEMENT is what is moved: a key, or a key with a value in the bits above it.
#ifndef XESYNC_SORT_TABLES_H
#define XESYNC_SORT_TABLES_H

#include "constants.h"

#define KEY_BITS CONSTANT(key_bits)
#define FRACTION_BITS CONSTANT(fraction_bits)

#include "primitives/parts/digits.h"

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

#endif
