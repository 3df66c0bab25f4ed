// An OpenCL driver with one platform for each way of being broken. It runs nothing, and answers
// only the calls that make a queue, fill a buffer, launch a kernel on USM and wait.
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { NO_LIST, NO_FACTS, NO_SUB_GROUPS, NO_CONTEXT, FULL, RESETS, HANGS, POSTS_WRITES, KINDS };
static const char *const names[KINDS] = {"no list", "no facts", "no sub-groups", "no context",
                                         "full",    "resets",   "hangs",         "posts writes"};

enum { OUT_OF_RESOURCES = -5, ERROR_IN_WAIT_LIST = -14, INVALID_VALUE = -30, INVALID_DEVICE = -33 };
enum { SUBMITTED = 2, ABORTED_BY_INTEL = -777 };
enum { GPU = 1 << 2, ACCELERATOR = 1 << 3 };

// One stands for a platform and for everything in it.
typedef struct {
    void *const *dispatch;
    int kind;
    atomic_int status;
} Object;

static int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
    if (out && room < size)
        return INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return 0;
}

#define TEXT(text) answer(text, strlen(text) + 1, room, out, size)
#define NUMBER(type, value) answer(&(type){value}, sizeof(type), room, out, size)

static int platform_info(Object *platform, uint32_t name, size_t room, void *out, size_t *size) {
    switch (name) {
    case 0x901: // CL_PLATFORM_VERSION
        return TEXT("OpenCL 3.0");
    case 0x904: // CL_PLATFORM_EXTENSIONS
        return TEXT("cl_khr_icd");
    default:
        return TEXT(names[platform->kind]);
    }
}

static int device_ids(Object *platform, uint64_t type, uint32_t room, Object **out,
                      uint32_t *count) {
    if (platform->kind == NO_LIST)
        return INVALID_VALUE;
    if (out)
        *out = platform;
    if (count)
        *count = 1;
    return 0;
}

static int device_info(Object *device, uint32_t name, size_t room, void *out, size_t *size) {
    if (device->kind == NO_FACTS)
        return INVALID_DEVICE;
    switch (name) {
    case 0x1000: // CL_DEVICE_TYPE; those that open are accelerators, which no default picks.
        return NUMBER(uint64_t, device->kind <= NO_CONTEXT ? GPU : ACCELERATOR);
    case 0x1001: // CL_DEVICE_VENDOR_ID
    case 0x1002: // CL_DEVICE_MAX_COMPUTE_UNITS
        return NUMBER(uint32_t, 1);
    case 0x1004: // CL_DEVICE_MAX_WORK_GROUP_SIZE
        return NUMBER(size_t, 1024);
    case 0x4108: // CL_DEVICE_SUB_GROUP_SIZES_INTEL
        return NUMBER(size_t, 32);
    case 0x410f: // CL_DEVICE_PCI_BUS_INFO_KHR
        return answer((uint32_t[]){0x7e57, 0x2b, 3, 1}, 16, room, out, size);
    case 0x1010: // CL_DEVICE_MAX_MEM_ALLOC_SIZE
    case 0x101f: // CL_DEVICE_GLOBAL_MEM_SIZE
    case 0x1023: // CL_DEVICE_LOCAL_MEM_SIZE
        return NUMBER(uint64_t, 1 << 20);
    case 0x1031: // CL_DEVICE_PLATFORM
        return NUMBER(Object *, device);
    case 0x102b: // CL_DEVICE_NAME
    case 0x102d: // CL_DRIVER_VERSION
        return TEXT(names[device->kind]);
    case 0x1030: // CL_DEVICE_EXTENSIONS
        if (device->kind == NO_SUB_GROUPS)
            return TEXT("");
        return TEXT("cl_intel_required_subgroup_size cl_khr_subgroup_ballot "
                    "cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative "
                    "cl_intel_unified_shared_memory");
    default:
        return INVALID_VALUE;
    }
}

static Object *create_context(void *properties, uint32_t count, Object **devices, void *notify,
                              void *data, int *error) {
    *error = devices[0]->kind == NO_CONTEXT ? INVALID_DEVICE : 0;
    return *error ? NULL : devices[0];
}

static Object *create_queue(Object *context, Object *device, uint64_t properties, int *error) {
    *error = 0;
    return context;
}

static Object *create_buffer(Object *context, uint64_t flags, size_t size, void *host, int *error) {
    *error = 0;
    return context;
}

// Memory is committed at first use.
static int fill(Object *queue, Object *buffer, void *pattern, size_t pattern_size, size_t offset,
                size_t size, uint32_t count, void *waits, Object **event) {
    *event = queue;
    return queue->kind == FULL && size > 1024 ? OUT_OF_RESOURCES : 0;
}

static int mark(Object *queue, uint32_t count, void *waits, Object **event) {
    queue->status = queue->kind == FULL || queue->kind == POSTS_WRITES ? 0 : SUBMITTED;
    *event = queue;
    return 0;
}

static int event_info(Object *event, uint32_t name, size_t room, void *out, size_t *size) {
    return NUMBER(int32_t, event->status);
}

// As in Intel's GPU driver, only this call finds out that the device was reset.
static int wait_for_events(uint32_t count, Object **events) {
    while (events[0]->kind == HANGS)
        pause();
    events[0]->status = ABORTED_BY_INTEL;
    return ERROR_IN_WAIT_LIST;
}

static int succeed(Object *object) {
    return 0;
}

static Object *create_program(Object *context, uint32_t count, void *texts, void *lengths,
                              int *error) {
    *error = 0;
    return context;
}

static Object *create_kernel(Object *program, const char *name, int *error) {
    *error = 0;
    return program;
}

// Every kernel has one parameter.
static int kernel_info(Object *kernel, uint32_t name, size_t room, void *out, size_t *size) {
    return NUMBER(uint32_t, 1);
}

static int group_info(Object *kernel, Object *device, uint32_t name, size_t room, void *out,
                      size_t *size) {
    if (name == 0x11b1) // CL_KERNEL_COMPILE_WORK_GROUP_SIZE
        return answer((size_t[3]){0}, 3 * sizeof(size_t), room, out, size);
    return NUMBER(size_t, 64);
}

// All USM is the host's, and has 64 bytes from the address that is asked about.
static int usm_info(Object *context, void *address, uint32_t name, size_t room, void *out,
                    size_t *size) {
    switch (name) {
    case 0x419a: // CL_MEM_ALLOC_TYPE_INTEL
        return NUMBER(uint32_t, 0x4197);
    case 0x419b: // CL_MEM_ALLOC_BASE_PTR_INTEL
        return NUMBER(void *, address);
    default:
        return NUMBER(size_t, 64);
    }
}

// As in Intel's GPU driver, only a command with an event is sure to have its writes reach the host.
static int copy_usm(Object *queue, uint32_t blocks, void *to, const void *from, size_t size,
                    uint32_t count, void *waits, Object **event) {
    if (event) {
        memcpy(to, from, size);
        *event = queue;
    }
    return 0;
}

static void *kernel_argument;

static int set_usm_argument(Object *kernel, uint32_t index, void *address) {
    kernel_argument = address;
    return 0;
}

// Every kernel stores 7.
static int launch(Object *queue, Object *kernel, uint32_t dimensions, void *offset, void *items,
                  void *group, uint32_t count, void *waits, Object **event) {
    return copy_usm(queue, 0, kernel_argument, &(uint32_t){7}, sizeof(uint32_t), 0, NULL, event);
}

static void *extension_function(Object *platform, const char *name) {
    if (strcmp(name, "clGetMemAllocInfoINTEL") == 0)
        return usm_info;
    if (strcmp(name, "clSetKernelArgMemPointerINTEL") == 0)
        return set_usm_argument;
    return strcmp(name, "clEnqueueMemcpyINTEL") == 0 ? (void *)copy_usm : succeed;
}

// The places are those of cl_icd_dispatch. The calls that succeed are clFlush, clBuildProgram and
// the releases.
static void *const dispatch[149] = {
    [1] = platform_info, [2] = device_ids,       [3] = device_info,    [4] = create_context,
    [7] = succeed,       [9] = create_queue,     [11] = succeed,       [14] = create_buffer,
    [18] = succeed,      [41] = wait_for_events, [42] = event_info,    [44] = succeed,
    [46] = succeed,      [102] = fill,           [105] = mark,         [26] = create_program,
    [29] = succeed,      [30] = succeed,         [34] = create_kernel, [37] = succeed,
    [39] = kernel_info,  [40] = group_info,      [59] = launch,        [107] = extension_function,
};

static int platform_ids(uint32_t room, Object **out, uint32_t *count) {
    static Object platforms[KINDS];
    for (uint32_t kind = 0; out && kind < KINDS && kind < room; ++kind) {
        platforms[kind].dispatch = dispatch;
        platforms[kind].kind = kind;
        out[kind] = &platforms[kind];
    }
    if (count)
        *count = KINDS;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return platform_ids;
    return strcmp(name, "clGetPlatformInfo") == 0 ? platform_info : NULL;
}
