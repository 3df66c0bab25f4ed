// A tile of GROUP_SIZE * ITEMS elements in the warp-striped arrangement: each sub-group has a
// contiguous slice, and its lanes take turns. The includer defines ITEMS.
#ifndef XESYNC_PARTS_STRIPED_H
#define XESYNC_PARTS_STRIPED_H

#define TILE (GROUP_SIZE * ITEMS)

// Where in the tile the caller's first item lies. The others follow a sub-group's width apart.
XESYNC_INLINE uint first_position(void) {
    return xesync_sub_group() * XESYNC_SUB_GROUP_SIZE * ITEMS + xesync_lane();
}

#endif
