// Forward-progress probes: does a work-item that spins ever see another one act?
//
// Every spin is bounded, so a scheduler that starves the other one gives a record and not a hang.
// src/check/progress.rs has the same constants.
#include "constants.h"

// Each work-group has a cache line of `lines`, so that polling it is as quick as polling alone.
#define LINE_WORDS 32u
#define FLAG 0u
#define RECORD 1u
// These two are in the first line only.
#define ANNOUNCED 2u
#define GIVEN_UP 3u

// What a group's record says. It is 0 if the group never ran.
#define DID_NOT_WAIT 1u
#define WAITED 2u
#define STARVED 3u

// Spins until `flag` is set, or for `patience` polls.
XESYNC_INLINE uint await(global uint *flag, uint patience) {
    for (uint polls = 0; polls < patience; ++polls) {
        if (xesync_device_load(flag) != 0)
            return polls == 0 ? DID_NOT_WAIT : WAITED;
    }
    return STARVED;
}

// Within one work-group, the first work-item asks and the one at `sub_group` and `lane` answers.
// Each waits for the other, so running them in turn starves the first, in either order.
REQUIRE_SUB_GROUP_SIZE kernel void handshake(global uint *lines, uint patience, uint sub_group,
                                             uint lane) {
    if (xesync_sub_group() == 0 && xesync_lane() == 0) {
        // Pairs with the partner's wait.
        xesync_device_store(&lines[ANNOUNCED], 1);
        lines[RECORD] = await(&lines[FLAG], patience) == STARVED ? STARVED : WAITED;
    } else if (xesync_sub_group() == sub_group && xesync_lane() == lane) {
        // Pairs with the wait above.
        if (await(&lines[ANNOUNCED], patience) != STARVED)
            xesync_device_store(&lines[FLAG], 1);
    }
}

// Dawdles, so that the others are really waiting, and then sets every group's flag.
XESYNC_INLINE void release_all(global uint *lines, global uint *own, uint patience) {
    await(&own[FLAG], patience / 8);
    // Each pairs with one group's wait.
    for (uint group = 0; group < get_num_groups(0); ++group)
        xesync_device_store(&lines[group * LINE_WORDS + FLAG], 1);
}

// Every other work-group waits for `setter`, and holds its place on the device meanwhile.
kernel void wait_for_group(global uint *lines, uint patience, uint setter) {
    global uint *own = lines + get_group_id(0) * LINE_WORDS;
    if (get_local_id(0) == 0) {
        uint record = DID_NOT_WAIT;
        // Once one group has given up, later ones do not wait: the launch stays short.
        if (get_group_id(0) == setter)
            release_all(lines, own, patience);
        else if (xesync_device_load(&lines[GIVEN_UP]) == 0)
            record = await(&own[FLAG], patience);
        // Pairs with the load above.
        if (record == STARVED)
            xesync_device_store(&lines[GIVEN_UP], 1);
        own[RECORD] = record;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}
