// Gives each work-group its tile. Not part of the stable interface.
#ifndef XESYNC_DETAIL_TICKET_H
#define XESYNC_DETAIL_TICKET_H

#include "xesync/vendor.h"

// The group's place in the order in which this launch's groups started, for all its work-items.
//
// Tiles taken in that order seldom wait for one that has not begun, however the device hands out
// group ids. It is only for speed: look-back ends in any order. `counter` is 0 between launches.
XESYNC_INLINE uint xesync_take_ticket(global uint *counter, local uint *shared) {
    if (get_local_id(0) == 0) {
        const uint ticket = xesync_device_add(counter, 1);
        if (ticket == (uint)get_num_groups(0) - 1)
            xesync_device_store(counter, 0);
        *shared = ticket;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return *shared;
}

#endif
