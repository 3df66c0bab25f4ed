// Stands in front of the real Level Zero loader, and ends a process that lists the drivers in both
// ways, as the specification forbids. It has zeInitDrivers even if the real loader does not.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int list_drivers(const char *way, uint32_t *count, void **drivers) {
    static const char *first_way;
    if (first_way && first_way != way) {
        fprintf(stderr, "%s was called after %s\n", way, first_way);
        exit(1);
    }
    first_way = way;
    int (*get)(uint32_t *, void **) = dlsym(RTLD_NEXT, "zeDriverGet");
    return get(count, drivers);
}

int zeDriverGet(uint32_t *count, void **drivers) {
    return list_drivers(__func__, count, drivers);
}

int zeInitDrivers(uint32_t *count, void **drivers, void *descriptor) {
    int (*init)(uint32_t) = dlsym(RTLD_NEXT, "zeInit");
    const int error = init(0);
    return error ? error : list_drivers(__func__, count, drivers);
}
