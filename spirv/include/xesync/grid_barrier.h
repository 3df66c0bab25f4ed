// A barrier across all work-groups of a launch that take part in it.
//
//     kernel void steps(global xesync_grid_state *state, global float *data) {
//         local xesync_grid_storage storage;
//         const xesync_grid grid = xesync_grid_join(state, &storage);
//         if (!grid.member)
//             return;
//         ...                        // share the work out by grid.group and grid.groups
//         if (!xesync_grid_sync(grid))
//             return;
//         ...                        // every member's earlier writes are visible here
//     }
//
// Launch the kernel through xesync's `GridBarrier`, which passes `state` as its first argument.
// Every work-item of every launched group calls xesync_grid_join once, and every work-item of
// every member calls xesync_grid_sync equally often.
//
// A barrier among groups that do not all run at once would never open. Where the driver promises
// that they do, all are members. Elsewhere the members are those that turn up while the first
// waits: they are running, since they answered. The others leave at once.
#ifndef XESYNC_GRID_BARRIER_H
#define XESYNC_GRID_BARRIER_H

#include "xesync/vendor.h"

// The host knows this layout. The words that are polled have cache lines of their own.
typedef struct {
    // Written by the host.
    uint cooperative;
    uint quiet_polls;
    uint timeout_polls;
    // Read by the host.
    uint timed_out;
    uint last_members;
    // Written by the host: each polling group makes a poll take this share of a lone one's time.
    float crowding;
    uint reserved[26];
    // The roll call. All three are 0 between launches.
    uint tickets;
    uint members;
    uint answered;
    uint padding[29];
    // Each barrier adds 2^31 in all, so only the top bit outlasts it. It wraps every second time.
    uint arrivals;
    uint more_padding[31];
} xesync_grid_state;

// Local memory, which must stay untouched from the join to the last barrier.
typedef struct {
    uint group;
    uint groups;
    uint opened;
} xesync_grid_storage;

typedef struct {
    // Whether the caller's group takes part. If not, it must return.
    bool member;
    // Its number among the members, to use in place of get_group_id(0).
    uint group;
    // How many members there are, to use in place of get_num_groups(0).
    uint groups;
    // The rest is private.
    uint timeout_polls;
    global xesync_grid_state *state;
    local xesync_grid_storage *storage;
} xesync_grid;

#define XESYNC_GRID_PHASE 0x80000000u
// A waiting group looks this seldom at the time, and at whether another group has given up.
#define XESYNC_GRID_POLLS_PER_GLANCE 256u

// Whether to go on waiting. If time is up, this tells the host and the others.
//
// Kernels have no portable clock, so `time_left` counts the polls that a lone group would make. A
// GPU serves the polls of one word in turn, so each takes longer when many `pollers` wait.
XESYNC_INLINE bool xesync_grid_is_patient(global xesync_grid_state *state, uint pollers,
                                          uint *time_left) {
    const float poll_time = fmax(1.0f, (float)pollers * state->crowding);
    *time_left = sub_sat(*time_left, (uint)(poll_time * XESYNC_GRID_POLLS_PER_GLANCE));
    if (*time_left == 0) {
        // Pairs with the load below.
        xesync_device_store(&state->timed_out, 1);
        return false;
    }
    return xesync_device_load(&state->timed_out) == 0;
}

// How many of `groups` have arrived, by the counter. The first group's share is nearly 2^31.
XESYNC_INLINE uint xesync_grid_arrived(uint arrivals, uint groups) {
    const uint shares = arrivals % XESYNC_GRID_PHASE;
    return shares < groups ? shares : shares - (XESYNC_GRID_PHASE - groups);
}

// The first group waits until all have a ticket, or none has come for a while.
XESYNC_INLINE uint xesync_grid_close_roll(global xesync_grid_state *state) {
    const uint quiet_polls = state->quiet_polls;
    uint present = 1;
    for (uint quiet = 0; quiet < quiet_polls && present < get_num_groups(0); ++quiet) {
        // Pairs with the addition in xesync_grid_answer_roll.
        const uint tickets = xesync_device_load(&state->tickets);
        if (tickets != present)
            quiet = 0;
        present = tickets;
    }
    // Pairs with the load in xesync_grid_answer_roll.
    xesync_device_store(&state->members, present);
    return present;
}

// Takes a ticket and learns how many tickets count: 0 after a time-out.
XESYNC_INLINE void xesync_grid_answer_roll(global xesync_grid_state *state,
                                           local xesync_grid_storage *storage) {
    const uint ticket = xesync_device_add(&state->tickets, 1);
    uint time_left = state->timeout_polls;
    uint members = ticket == 0 ? xesync_grid_close_roll(state) : 0;
    for (uint polls = 1; members == 0; ++polls) {
        if (polls % XESYNC_GRID_POLLS_PER_GLANCE == 0 &&
            !xesync_grid_is_patient(state, xesync_device_load(&state->tickets), &time_left))
            break;
        // Pairs with the store in xesync_grid_close_roll.
        members = xesync_device_load(&state->members);
    }
    storage->group = ticket;
    storage->groups = members;

    // The last group to answer clears the roll for the next launch, after all use of it.
    if (xesync_device_add_release(&state->answered, 1) == (uint)get_num_groups(0) - 1) {
        // Pairs with the other groups' additions.
        xesync_device_acquire(&state->answered);
        xesync_device_store(&state->tickets, 0);
        xesync_device_store(&state->members, 0);
        xesync_device_store(&state->answered, 0);
    }
}

// Finds out which groups take part.
XESYNC_INLINE xesync_grid xesync_grid_join(global xesync_grid_state *state,
                                           local xesync_grid_storage *storage) {
    if (get_local_id(0) == 0) {
        storage->group = get_group_id(0);
        storage->groups = get_num_groups(0);
        storage->opened = true;
        if (!state->cooperative)
            xesync_grid_answer_roll(state, storage);
        if (storage->group == 0)
            state->last_members = storage->groups;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const xesync_grid grid = {storage->group < storage->groups,
                              storage->group,
                              storage->groups,
                              state->timeout_polls,
                              state,
                              storage};
    return grid;
}

// One work-item arrives for its group, and waits for the others.
XESYNC_INLINE bool xesync_grid_arrive(xesync_grid grid) {
    global uint *arrivals = &grid.state->arrivals;
    const uint share = grid.group == 0 ? XESYNC_GRID_PHASE - (grid.groups - 1) : 1;
    // Publishes the group's writes. Pairs with the acquire below, in the other groups.
    const uint before = xesync_device_add_release(arrivals, share);
    uint now = before + share;
    uint time_left = grid.timeout_polls;
    for (uint polls = 1; ((now ^ before) & XESYNC_GRID_PHASE) == 0; ++polls) {
        if (polls % XESYNC_GRID_POLLS_PER_GLANCE == 0 &&
            !xesync_grid_is_patient(grid.state, xesync_grid_arrived(now, grid.groups), &time_left))
            return false;
        now = xesync_device_load(arrivals);
    }
    xesync_device_acquire(arrivals);
    return true;
}

// Waits for all members, and makes their earlier writes to global memory visible.
//
// Returns false, to the whole group, if a member did not come in time. The next wait or read on
// the queue then gives an error, and the kernel should return; further barriers fail at once.
XESYNC_INLINE bool xesync_grid_sync(xesync_grid grid) {
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && grid.storage->opened)
        grid.storage->opened = xesync_grid_arrive(grid);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    return grid.storage->opened;
}

#endif
