// Each work-item polls one word a given number of times, so that the host can turn a time-out into
// a count.
#include "xesync/vendor.h"

kernel void poll(global uint *word, uint polls) {
    for (uint done = 0; done < polls && xesync_device_load(word) == 0; ++done) {
    }
}
