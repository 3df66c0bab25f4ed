// With no hardware, nothing signals a Level Zero event. This is preloaded, and signals each from
// the host just before xesync waits for it. All calls still reach the loader and the driver.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static int (*host_signal)(void *event);
static int (*host_synchronize)(void *event, uint64_t nanoseconds);

static int signal_and_synchronize(void *event, uint64_t nanoseconds) {
    // A mere poll finds it unfinished, as it may on a card.
    const int error = nanoseconds > 0 ? host_signal(event) : 0;
    return error ? error : host_synchronize(event, nanoseconds);
}

// xesync opens the loader at run time, so this is the only place to step in.
void *dlsym(void *library, const char *name) {
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (strcmp(name, "zeEventHostSynchronize") != 0)
        return look_up(library, name);
    host_signal = look_up(library, "zeEventHostSignal");
    host_synchronize = look_up(library, name);
    return signal_and_synchronize;
}
