// The kernels with which the grid barrier is checked and timed.
#include "xesync/grid_barrier.h"

// What group `group`'s work-item `item` writes in round `round`.
XESYNC_INLINE uint message(uint salt, uint round, uint group, uint item) {
    return salt + round * 0x9e3779b9u + group * 0x10001u + item;
}

// Returns 0, on a GPU after far longer than a barrier takes. `word` never has all its bits set, but
// a compiler cannot know that, and so must keep the loop if the result is used.
XESYNC_INLINE uint dawdle(global uint *word) {
    uint polls_left = 512;
    while (polls_left > 0 && xesync_device_load(word) != ~0u)
        --polls_left;
    return polls_left;
}

// In each round, every group logs the round through an atomic queue, and every work-item writes a
// plain word, passes the barrier and reads a neighbouring group's. The host checks the log's order
// and the sum of what each work-item read. Rounds use the halves of `mail` in turn, so that a read
// is never overtaken by the next write. In every third round one write is late, since groups that
// keep in step anyway would hide a barrier that opens early.
kernel void exchange(global xesync_grid_state *state, uint rounds, uint salt, global uint *length,
                     global uint2 *log, global uint *mail, global uint *sums) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;

    const uint item = get_local_id(0);
    const uint size = get_local_size(0);
    uint sum = 0;
    for (uint round = 0; round < rounds; ++round) {
        global uint *boxes = mail + round % 2 * grid.groups * size;
        if (item == 0)
            log[xesync_device_add(length, 1)] = (uint2)(round, grid.group);
        uint word = message(salt, round, grid.group, item);
        if (round % 3 == 1 && grid.group == (salt + round) % grid.groups && item == size - 1)
            word += dawdle(length);
        boxes[grid.group * size + item] = word;
        if (!xesync_grid_sync(grid))
            return;
        sum = sum * 31 + boxes[(grid.group + 1) % grid.groups * size + size - 1 - item];
    }
    sums[grid.group * size + item] = sum;
}

// Passes `rounds` barriers, except that the member `deserter` leaves after the first.
kernel void idle(global xesync_grid_state *state, uint rounds, uint deserter) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;
    const uint own_rounds = grid.group == deserter ? 1 : rounds;
    for (uint round = 0; round < own_rounds && xesync_grid_sync(grid); ++round) {
    }
}
