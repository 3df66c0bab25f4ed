// A step that is too long for one launch takes several, and its groups are numbered through all of
// them. Its kernel is told how many `groups` there are, and the `first_group` of this launch. Not
// part of the stable interface.
#ifndef XESYNC_DETAIL_LAUNCHES_H
#define XESYNC_DETAIL_LAUNCHES_H

#include "xesync/vendor.h"

// What `get_global_id` would give if the step were one launch.
XESYNC_INLINE ulong xesync_item_in_step(uint first_group) {
    return (ulong)first_group * get_local_size(0) + get_global_id(0);
}

// The same for `get_global_size`.
XESYNC_INLINE ulong xesync_items_in_step(uint groups) {
    return (ulong)groups * get_local_size(0);
}

#endif
