// A call's length, which may live on the device. Not part of the stable interface.
#ifndef XESYNC_DETAIL_LENGTH_H
#define XESYNC_DETAIL_LENGTH_H

#include "xesync/vendor.h"

// Set in a kernel's `count` if that is only a capacity. The launch then has groups for all of it.
#define XESYNC_LENGTH_ON_DEVICE 0x8000000000000000ul

// The length to work on. An earlier launch has checked the caller's, and copied it to `word`.
XESYNC_INLINE ulong xesync_length(ulong count, global const ulong *word) {
    if (count < XESYNC_LENGTH_ON_DEVICE)
        return count;
    // The call must stay in its ranges even if something else has written to the word.
    return min(*word, count - XESYNC_LENGTH_ON_DEVICE);
}

#endif
