// Moves every cell of a ring STRIDE places on, many times in one launch.
#include "xesync/grid_barrier.h"

kernel void rotate_ring(global xesync_grid_state *state, global uint *from, global uint *to,
                        uint size, uint steps) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;

    const uint first = grid.group * get_local_size(0) + get_local_id(0);
    for (uint step = 0; step < steps; ++step) {
        for (uint i = first; i < size; i += grid.groups * get_local_size(0))
            to[(i + STRIDE) % size] = from[i];
        if (!xesync_grid_sync(grid))
            return;
        global uint *written = to;
        to = from;
        from = written;
    }
}
