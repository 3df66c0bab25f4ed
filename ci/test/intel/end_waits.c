// With no hardware, nothing tells the Level Zero driver that a command has finished. This is
// preloaded, and ends its waits from the host. All calls still reach the loader and the driver.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { SUCCESS, NOT_READY };

static int (*host_signal)(void *event);
static int (*host_synchronize)(void *event, uint64_t nanoseconds);
static int (*query_timestamp)(void *event, void *times);
static int (*append_copy)(void *list, void *to, const void *from, size_t bytes, void *signal,
                          uint32_t wait_count, void **waits);
static int (*destroy_list)(void *list);

// It does not signal the event, which the driver refuses for one that it has made counter-based.
static int synchronize_at_once(void *event, uint64_t nanoseconds) {
    const int result = host_synchronize(event, 0);
    // A mere poll finds it unfinished, as it may on a card.
    return result == NOT_READY && nanoseconds > 0 ? SUCCESS : result;
}

// The driver would wait for seconds for the times of a counter-based event, so those stay 0.
static int signal_and_query(void *event, void *times) {
    return host_signal(event) == SUCCESS ? query_timestamp(event, times) : SUCCESS;
}

// To destroy an in-order list, the driver waits for a counter that the card writes. After a copy
// of memory that is not its own it waits for the engine instead, which it knows to be absent.
static int copy_and_destroy(void *list) {
    static char from[64], to[64];
    append_copy(list, to, from, sizeof to, NULL, 0, NULL);
    return destroy_list(list);
}

// xesync opens the loader at run time, so this is the only place to step in.
void *dlsym(void *library, const char *name) {
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (strcmp(name, "zeEventHostSynchronize") == 0) {
        host_synchronize = look_up(library, name);
        return synchronize_at_once;
    }
    if (strcmp(name, "zeEventQueryKernelTimestamp") == 0) {
        host_signal = look_up(library, "zeEventHostSignal");
        query_timestamp = look_up(library, name);
        return signal_and_query;
    }
    if (strcmp(name, "zeCommandListDestroy") == 0) {
        append_copy = look_up(library, "zeCommandListAppendMemoryCopy");
        destroy_list = look_up(library, name);
        return copy_and_destroy;
    }
    return look_up(library, name);
}
