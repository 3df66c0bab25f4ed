// A user's kernels: a scan with an operator that does not commute, and every kind of argument.
typedef struct {
    uint factor, term, count;
} step_t;

static step_t compose(step_t first, step_t then) {
    return (step_t){first.factor * then.factor, first.term * then.factor + then.term,
                    first.count + then.count};
}

#define XESYNC_SCAN_NAME steps
#define XESYNC_SCAN_TYPE step_t
#define XESYNC_SCAN_OP compose
#define XESYNC_SCAN_IDENTITY ((step_t){1, 0, 0})
#include "xesync/device_scan.h"
#include "xesync/grid_barrier.h"

kernel void reverse(global const uint *from, global uint *to, ulong to_first, uint add,
                    local uint *shared) {
    const uint item = get_local_id(0);
    shared[item] = from[item] + add;
    barrier(CLK_LOCAL_MEM_FENCE);
    to[to_first + item] = shared[get_local_size(0) - 1 - item];
}

// Each group counts itself before the barrier, and the first reads the count after it.
kernel void census(global xesync_grid_state *state, global uint *words) {
    local xesync_grid_storage storage;
    const xesync_grid grid = xesync_grid_join(state, &storage);
    if (!grid.member)
        return;
    if (get_local_id(0) == 0)
        xesync_device_add(words, 1);
    if (xesync_grid_sync(grid) && grid.group == 0 && get_local_id(0) == 0)
        words[1] = xesync_device_load(words);
}
