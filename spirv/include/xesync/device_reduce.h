// Reductions of a whole buffer and of its segments, with any type and any associative operator.
//
// Define the four macros of work_group_scan.h, then include this. It defines kernels whose names
// begin with XESYNC_SCAN_NAME, which the host runs through xesync's `CustomOp`, and all that
// work_group_scan.h does. To scan with the same operator, define it again under another name.
//
// The order in which values are combined depends only on their positions, so floating-point results
// are the same on every run. This may be defined too, for the one inclusion:
//
//     XESYNC_SCAN_COMMUTES   true if the order of the operands does not matter, which lets
//                            neighbouring work-items read neighbouring elements; false by default
#include "xesync/detail/reduce_share.h"
#include "xesync/detail/reduce_segments.h"
#include "xesync/detail/reduce_whole.h"

// Tells the host what it cannot see in the module. The first word names this header and the version
// of the kernels' parameters.
kernel void XESYNC_SCAN(describe)(global uint *facts, global XESYNC_SCAN(value) * identity,
                                  uint room) {
    facts[0] = 0x202;
    facts[1] = sizeof(*identity);
    facts[2] = XESYNC_REDUCE_GROUP_SIZE * XESYNC_REDUCE_ROWS * XESYNC_REDUCE_LENGTH;
    facts[3] = XESYNC_SUB_GROUP_SIZE;
    if (room == sizeof(*identity))
        *identity = XESYNC_SCAN_IDENTITY;
}

// It would give wrong results for a later operator that does not commute.
#undef XESYNC_SCAN_COMMUTES
