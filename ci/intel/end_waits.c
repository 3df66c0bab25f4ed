// With no hardware, nothing tells the Level Zero driver that a command has finished. This is
// preloaded, and ends its waits from the host. All calls still reach the loader and the driver.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static int (*host_signal)(void *event);
static int (*host_synchronize)(void *event, uint64_t nanoseconds);
static int (*append_copy)(void *list, void *to, const void *from, size_t bytes, void *signal,
                          uint32_t wait_count, void **waits);
static int (*destroy_list)(void *list);

static int signal_and_synchronize(void *event, uint64_t nanoseconds) {
    // A mere poll finds it unfinished, as it may on a card.
    const int error = nanoseconds > 0 ? host_signal(event) : 0;
    return error ? error : host_synchronize(event, nanoseconds);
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
        host_signal = look_up(library, "zeEventHostSignal");
        host_synchronize = look_up(library, name);
        return signal_and_synchronize;
    }
    if (strcmp(name, "zeCommandListDestroy") == 0) {
        append_copy = look_up(library, "zeCommandListAppendMemoryCopy");
        destroy_list = look_up(library, name);
        return copy_and_destroy;
    }
    return look_up(library, name);
}
