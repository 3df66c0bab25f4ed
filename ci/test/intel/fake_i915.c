// An i915 render node for one process, so that a current Intel driver starts with no GPU. It is
// preloaded, accepts all submissions, and runs nothing.
//
// FAKE_I915_ID, _REVISION, _SUB_SLICES, _EUS (in a sub-slice) and _BITS (of an address) say which
// card it is.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libdrm/i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The node is a sparse file, in which the buffer object with handle n begins at n * OBJECT_BYTES.
#define OBJECT_BYTES (1L << 36)
#define NODE_BYTES (1L << 62)
#define REGION_BYTES (16L << 30)

static int node;
static struct stat node_identity;
static atomic_uint last_handle;

__attribute__((constructor)) static void make_node(void) {
    node = memfd_create("i915", MFD_CLOEXEC);
    if (node < 0 || ftruncate(node, NODE_BYTES) != 0 || fstat(node, &node_identity) != 0)
        abort();
}

// Level Zero and OpenCL each open it, so it has several descriptors.
static bool is_node(int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && file.st_dev == node_identity.st_dev &&
           file.st_ino == node_identity.st_ino;
}

static int setting(const char *name) {
    const char *text = getenv(name);
    if (!text)
        abort();
    return strtol(text, NULL, 0);
}

// A real card beside it stays hidden.
static int open_path(const char *path, int flags, int mode) {
    if (strcmp(path, "/dev/dri/renderD128") == 0)
        return dup(node);
    if (strncmp(path, "/dev/dri/", strlen("/dev/dri/")) != 0)
        return openat(AT_FDCWD, path, flags, mode);
    errno = ENOENT;
    return -1;
}

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const int mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, int) : 0;
    va_end(arguments);
    return open_path(path, flags, mode);
}

int __open_2(const char *path, int flags) {
    return open_path(path, flags, 0);
}

int open64(const char *, int, ...) __attribute__((alias("open")));
int __open64_2(const char *, int) __attribute__((alias("__open_2")));

// Each of these writes a reply, and returns its length.
static int topology(struct drm_i915_query_topology_info *reply) {
    const int sub_slices = setting("FAKE_I915_SUB_SLICES"), eus = setting("FAKE_I915_EUS");
    reply->max_slices = 1;
    reply->max_subslices = sub_slices;
    reply->max_eus_per_subslice = eus;
    reply->subslice_offset = 1;
    reply->subslice_stride = (sub_slices + 7) / 8;
    reply->eu_offset = 1 + reply->subslice_stride;
    reply->eu_stride = eus / 8;
    const int mask_bytes = reply->eu_offset + sub_slices * reply->eu_stride;
    memset(reply->data, 0xff, mask_bytes);
    reply->data[0] = 1;
    return sizeof *reply + mask_bytes;
}

static int engines(struct drm_i915_query_engine_info *reply) {
    const int classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY,
                           I915_ENGINE_CLASS_COMPUTE};
    reply->num_engines = 3;
    for (int i = 0; i < 3; i++)
        reply->engines[i].engine.engine_class = classes[i];
    return sizeof *reply + 3 * sizeof *reply->engines;
}

static int regions(struct drm_i915_query_memory_regions *reply) {
    const int classes[] = {I915_MEMORY_CLASS_SYSTEM, I915_MEMORY_CLASS_DEVICE};
    reply->num_regions = 2;
    for (int i = 0; i < 2; i++) {
        reply->regions[i].region.memory_class = classes[i];
        reply->regions[i].probed_size = reply->regions[i].unallocated_size = REGION_BYTES;
    }
    return sizeof *reply + 2 * sizeof *reply->regions;
}

static int configuration(void *reply) {
    enum { END, SLICES, SUB_SLICES, EUS, THREADS_PER_EU = 15, SLM_KIB = 73 };
    // A key, the number of values, and the value.
    const __u32 table[][3] = {
        {SLICES, 1, 8},
        {SUB_SLICES, 1, setting("FAKE_I915_SUB_SLICES")},
        {EUS, 1, setting("FAKE_I915_EUS")},
        {THREADS_PER_EU, 1, 8},
        {SLM_KIB, 1, 128},
        {END, 0, 0},
    };
    memcpy(reply, table, sizeof table);
    return sizeof table;
}

static void answer(struct drm_i915_query_item *item) {
    __u64 reply[512] = {0};
    int length = -EINVAL;
    if (item->query_id == DRM_I915_QUERY_TOPOLOGY_INFO)
        length = topology((void *)reply);
    else if (item->query_id == DRM_I915_QUERY_ENGINE_INFO)
        length = engines((void *)reply);
    else if (item->query_id == DRM_I915_QUERY_MEMORY_REGIONS)
        length = regions((void *)reply);
    else if (item->query_id == DRM_I915_QUERY_HWCONFIG_BLOB)
        length = configuration(reply);
    // The first of two calls asks only for the length.
    if (length > 0 && item->length >= length)
        memcpy((void *)item->data_ptr, reply, length);
    item->length = length;
}

static int parameter(int name) {
    switch (name) {
    case I915_PARAM_CHIPSET_ID:
        return setting("FAKE_I915_ID");
    case I915_PARAM_REVISION:
        return setting("FAKE_I915_REVISION");
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
        return 19200000;
    case I915_PARAM_MMAP_GTT_VERSION:
        return 4;
    default:
        return name == I915_PARAM_HAS_EXEC_SOFTPIN;
    }
}

static void serve(unsigned long request, void *argument) {
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): {
        struct drm_version *version = argument;
        if (version->name)
            strncpy(version->name, "i915", version->name_len);
        break;
    }
    case _IOC_NR(DRM_IOCTL_I915_GETPARAM): {
        struct drm_i915_getparam *asked = argument;
        *asked->value = parameter(asked->param);
        break;
    }
    case _IOC_NR(DRM_IOCTL_I915_QUERY): {
        struct drm_i915_query *query = argument;
        for (unsigned i = 0; i < query->num_items; i++)
            answer((struct drm_i915_query_item *)query->items_ptr + i);
        break;
    }
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM): {
        struct drm_i915_gem_context_param *asked = argument;
        asked->value =
            asked->param == I915_CONTEXT_PARAM_GTT_SIZE ? 1L << setting("FAKE_I915_BITS") : 1;
        break;
    }
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
        ((struct drm_i915_gem_context_create *)argument)->ctx_id = ++last_handle;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_VM_CREATE):
        ((struct drm_i915_gem_vm_control *)argument)->vm_id = ++last_handle;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_USERPTR):
        ((struct drm_i915_gem_userptr *)argument)->handle = ++last_handle;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE_EXT):
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE):
        ((struct drm_i915_gem_create *)argument)->handle = ++last_handle;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET): {
        struct drm_i915_gem_mmap_offset *mapping = argument;
        mapping->offset = mapping->handle * OBJECT_BYTES;
        break;
    }
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
        fallocate(node, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  ((struct drm_gem_close *)argument)->handle * OBJECT_BYTES, OBJECT_BYTES);
        break;
    }
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (!is_node(descriptor)) {
        int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
        return real(descriptor, request, argument);
    }
    serve(request, argument);
    return 0;
}
