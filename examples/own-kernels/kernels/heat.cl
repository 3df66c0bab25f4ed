// Spreads heat round a ring of cells, for many steps in one launch.
#include "xesync/grid_barrier.h"

// `cells` holds two rings, which the steps read and write in turn.
kernel void heat(global xesync_grid_state *state, global uint *cells, uint size, uint steps) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;

    const uint first = grid.group * get_local_size(0) + get_local_id(0);
    for (uint step = 0; step < steps; ++step) {
        global const uint *from = cells + step % 2 * size;
        global uint *to = cells + (step + 1) % 2 * size;
        for (uint i = first; i < size; i += grid.groups * get_local_size(0))
            to[i] = (from[(i + size - 1) % size] + 2 * from[i] + from[(i + 1) % size]) / 4;
        if (!xesync_grid_sync(grid))
            return;
    }
}
