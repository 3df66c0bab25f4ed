// usage: faults KIND KERNELS.spv
//
// Runs each scenario with a fault of that kind at its first driver call, then at its second, and so
// on. It needs the Level Zero test driver.
#include <dlfcn.h>
#include <stdbool.h>

#include "expect.h"

#define TIMEOUT_SECONDS 300

typedef struct {
    uint64_t calls, live_objects, skipped_ns;
    bool violated;
} Accounts;

static bool (*arm)(const char *fault);
static Accounts (*accounts)(void);

static char spirv[1 << 20];
static size_t spirv_bytes;

// All that one run makes. A call that fails must leave its result null.
static struct {
    xesync_context *context;
    xesync_queue *queue;
    xesync_buffer *keys, *words, *flags;
    xesync_module *module;
    xesync_kernel *kernel;
    xesync_args *args;
    xesync_barrier *barrier;
} made;
static int retries;
// If set, a queue whose context has its kernels already, which makes a run much quicker.
static xesync_queue *warm;

static bool is_passing(xesync_status status) {
    const char *words = status == XESYNC_ERROR_BUILD ? "cannot build" : "ran out of memory";
    if (status != XESYNC_ERROR_BUILD && status != XESYNC_ERROR_OUT_OF_MEMORY)
        return false;
    EXPECT(strstr(xesync_last_error(), words) && ++retries == 1);
    return true;
}

// Makes the call, and again after a passing fault. Any other error ends the scenario.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        xesync_status status = (call);                                                             \
        if (is_passing(status))                                                                    \
            status = (call);                                                                       \
        if (status != XESYNC_OK)                                                                   \
            return status;                                                                         \
    } while (0)

static xesync_status holds(const xesync_buffer *buffer, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t got[3];
    TRY(xesync_read(made.queue, buffer, got, 3));
    EXPECT(got[0] == a && got[1] == b && got[2] == c);
    return XESYNC_OK;
}

// A short sort is one launch in place, so after a failure of that the keys are written again.
static xesync_status sort_keys(void) {
    const xesync_order order = XESYNC_BITS(0, 8);
    const xesync_status first = xesync_sort_with_indices(made.queue, made.keys, made.words, order);
    if (first != XESYNC_ERROR_INPUT_LOST)
        return first;
    EXPECT(strstr(xesync_last_error(), "write it again") && ++retries == 1);
    OK(xesync_write(made.queue, (uint32_t[]){2, 1, 1}, 3, made.keys));
    return xesync_sort_with_indices(made.queue, made.keys, made.words, order);
}

static xesync_status sort(void) {
    TRY(sort_keys());
    return holds(made.words, 1, 2, 0);
}

static xesync_status scan(void) {
    const xesync_scan_options options = {.size = sizeof options};
    TRY(xesync_scan(made.queue, made.keys, made.words, &options));
    return holds(made.words, 2, 3, 4);
}

static xesync_status fill_and_reduce(void) {
    uint32_t sum;
    TRY(xesync_fill(made.queue, made.words, &(uint32_t){5}));
    TRY(xesync_reduce(made.queue, made.words, XESYNC_ADD, &sum));
    EXPECT(sum == 15);
    return XESYNC_OK;
}

static xesync_status flag_and_select(void) {
    size_t count;
    TRY(xesync_buffer_create(made.queue, XESYNC_U8, 3, &made.flags));
    TRY(xesync_flags(made.queue, made.keys, XESYNC_NOT_EQUAL, made.flags, NULL));
    TRY(xesync_select(made.queue, made.keys, made.flags, made.words, &count));
    EXPECT(count == 2);
    return XESYNC_OK;
}

static xesync_status bounds(void) {
    TRY(xesync_write(made.queue, (uint32_t[]){0, 0, 2}, 3, made.keys));
    TRY(xesync_bounds(made.queue, made.keys, XESYNC_COUNT, made.words));
    return holds(made.words, 2, 0, 1);
}

static xesync_status barrier(void) {
    size_t groups;
    TRY(xesync_module_load(made.context, "kernels", spirv, spirv_bytes, NULL, &made.module));
    TRY(xesync_kernel_create(made.module, "census", &made.kernel));
    OK(xesync_args_create(&made.args));
    OK(xesync_args_add_buffer(made.args, made.words));
    TRY(xesync_barrier_create(made.queue, &made.barrier));
    OK(xesync_barrier_set_max_groups(made.barrier, 1));
    TRY(xesync_barrier_launch(made.barrier, made.kernel, 32, made.args));
    TRY(xesync_barrier_wait(made.barrier, &groups));
    return holds(made.words, 1, 1, 0);
}

typedef xesync_status (*Scenario)(void);

static xesync_status set_up_and_run(const xesync_device *device, Scenario scenario) {
    TRY(warm ? xesync_queue_get_context(warm, &made.context)
             : xesync_context_create(device, &made.context));
    TRY(xesync_queue_create(made.context, &made.queue));
    OK(xesync_queue_set_timeout(made.queue, TIMEOUT_SECONDS));
    TRY(xesync_buffer_upload(made.queue, XESYNC_U32, (uint32_t[]){2, 1, 1}, 3, &made.keys));
    TRY(xesync_buffer_create(made.queue, XESYNC_U32, 3, &made.words));
    return scenario();
}

static xesync_status run(const xesync_device *device, Scenario scenario) {
    memset(&made, 0, sizeof made);
    retries = 0;
    const xesync_status status = set_up_and_run(device, scenario);
    if (status == XESYNC_ERROR_DEVICE_LOST && made.queue)
        FAILS(xesync_queue_wait(made.queue), XESYNC_ERROR_DEVICE_LOST, "the device was lost");
#define DESTROY(kind, handle) EXPECT(!made.handle || xesync_##kind##_destroy(made.handle) == 0)
    // Parents first, which the handles must allow.
    DESTROY(context, context);
    DESTROY(queue, queue);
    DESTROY(module, module);
    DESTROY(buffer, keys);
    DESTROY(buffer, words);
    DESTROY(buffer, flags);
    DESTROY(kernel, kernel);
    DESTROY(args, args);
    DESTROY(barrier, barrier);
    return status;
}

static void sweep(const xesync_device *device, Scenario scenario, const char *kind) {
    const xesync_status expected = strcmp(kind, "hang") == 0          ? XESYNC_ERROR_TIMEOUT
                                   : strcmp(kind, "device-lost") == 0 ? XESYNC_ERROR_DEVICE_LOST
                                                                      : XESYNC_OK;
    int struck = 0;
    OK(run(device, scenario));
    for (unsigned call = 1;; ++call) {
        char fault[64];
        snprintf(fault, sizeof fault, "%s@%u", kind, call);
        fprintf(stderr, "%s ", fault);
        EXPECT(arm(fault));
        const uint64_t before = accounts().live_objects;
        const xesync_status status = run(device, scenario);
        const Accounts after = accounts();

        EXPECT(!after.violated && (status == XESYNC_OK || status == expected));
        EXPECT(after.skipped_ns <= TIMEOUT_SECONDS * UINT64_C(1000000000));
        EXPECT(after.live_objects == before || after.skipped_ns > 0);
        struck += status != XESYNC_OK || retries > 0;
        if (after.calls < call) {
            EXPECT(status == XESYNC_OK && struck > 0 && arm(""));
            return;
        }
    }
}

int main(int count, char **arguments) {
    EXPECT(count == 3);
    FILE *file = fopen(arguments[2], "rb");
    EXPECT(file);
    spirv_bytes = fread(spirv, 1, sizeof spirv, file);
    fclose(file);

    xesync_device *device;
    OK(xesync_device_select(NULL, &device));
    void *driver = dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW | RTLD_NOLOAD);
    EXPECT(driver);
    *(void **)&arm = dlsym(driver, "zeTestDriverArm");
    *(void **)&accounts = dlsym(driver, "zeTestDriverAccounts");

    // One scenario meets the calls that make a context and a kernel.
    const char *kind = arguments[1];
    sweep(device, scan, kind);
    if (strcmp(kind, "build-failure") != 0) {
        if (strcmp(kind, "device-lost") != 0)
            OK(xesync_queue_open(NULL, &warm));
        const Scenario others[] = {sort, fill_and_reduce, flag_and_select, bounds, barrier};
        for (size_t index = 0; index < sizeof others / sizeof *others; ++index)
            sweep(device, others[index], kind);
        EXPECT(!warm || xesync_queue_destroy(warm) == XESYNC_OK);
    }
    OK(xesync_device_destroy(device));
    return 0;
}
