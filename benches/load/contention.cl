// Results are checked on the device, which reading them back would leave idle most of the time.
#include "xesync/grid_barrier.h"

// Counts the words of `found` that are not as expected, and spoils them all for the next round.
kernel void compare(global uint *found, global const uint *expected, global uint *wrong) {
    const size_t i = get_global_id(0);
    if (found[i] != expected[i])
        xesync_device_add(wrong, 1);
    found[i] = ~expected[i];
}

// In each round, every work-item reads what one of another group wrote before the barrier.
kernel void relay(global xesync_grid_state *state, uint first_round, uint rounds, global uint *mail,
                  global uint *wrong) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;
    const uint size = get_local_size(0);
    const uint all = grid.groups * size;
    const uint own = grid.group * size + get_local_id(0);
    for (uint round = first_round; round != first_round + rounds; ++round) {
        global uint *boxes = mail + round % 2 * all;
        boxes[own] = round * 0x9e3779b9u + own;
        if (!xesync_grid_sync(grid))
            return;
        const uint other = (own + (1 + round % 61) * size + 33) % all;
        if (boxes[other] != round * 0x9e3779b9u + other)
            xesync_device_add(wrong, 1);
    }
}
