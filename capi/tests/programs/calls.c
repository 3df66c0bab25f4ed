// The calls of the C interface, with good arguments. Those on segments are in segments.c.
// Usage: calls SPIRV SOURCE LITMUS
#include "buffers.h"

static xesync_context *context;

static void devices(void) {
    size_t count, found = 0;
    const char *own, *other;
    uint64_t number;
    xesync_device *device, *listed;
    OK(xesync_device_select(NULL, &device));
    OK(xesync_device_get_text(device, XESYNC_DEVICE_SELECTOR, &own));
    OK(xesync_device_get_number(device, XESYNC_DEVICE_BACKEND, &number));
    EXPECT(number == (own[0] == 'o' ? XESYNC_OPENCL : XESYNC_LEVEL_ZERO));
    OK(xesync_device_get_number(device, XESYNC_DEVICE_LOCAL_MEMORY_BYTES, &number));
    EXPECT(number >= 32768);
    OK(xesync_device_count(&count));
    for (size_t i = 0; i < count; ++i) {
        OK(xesync_device_get(i, &listed));
        OK(xesync_device_get_text(listed, XESYNC_DEVICE_SELECTOR, &other));
        found += strcmp(own, other) == 0;
        OK(xesync_device_destroy(listed));
    }
    EXPECT(found == 1);
    OK(xesync_context_create(device, &context));
    OK(xesync_device_destroy(device));
    OK(xesync_queue_create(context, &queue));
    OK(xesync_queue_set_timeout(queue, 120));
}

static void transfers(void) {
    xesync_type type;
    xesync_buffer *words = zeros(XESYNC_U32, 5);
    OK(xesync_write(queue, (uint32_t[]){7, 8}, 2, slice(words, 1, 2)));
    OK(xesync_copy(queue, slice(words, 2, 1), slice(slice(words, 3, 2), 1, 1)));
    OK(xesync_fill(queue, slice(words, 0, 1), &(uint32_t){9}));
    HOLDS(words, uint32_t, 9, 7, 8, 0, 8);
    OK(xesync_buffer_get_type(upload(XESYNC_BYTES(3), NULL, 0), &type));
    EXPECT(type == XESYNC_BYTES(3));
}

static void sorts(void) {
    xesync_buffer *keys = U32(0x21, 0x12, 0x30, 0x11), *indices = zeros(XESYNC_I32, 4);
    OK(xesync_argsort(queue, keys, indices, XESYNC_DESCENDING));
    HOLDS(indices, int32_t, 2, 0, 1, 3);
    OK(xesync_sort_with_indices(queue, keys, indices, XESYNC_ASCENDING | XESYNC_BITS(0, 4)));
    HOLDS(keys, uint32_t, 0x30, 0x21, 0x11, 0x12);
    HOLDS(indices, int32_t, 2, 0, 3, 1);
    xesync_buffer *values = UPLOAD(XESYNC_F32, float, 0.5f, 1.5f, 2.5f, 3.5f);
    OK(xesync_sort_pairs(queue, keys, values, XESYNC_ASCENDING));
    HOLDS(values, float, 2.5f, 3.5f, 1.5f, 0.5f);

    xesync_buffer *pairs = upload(XESYNC_PAIR(XESYNC_I16), (int16_t[]){2, 0, -1, 1, 2, 2}, 3);
    OK(xesync_sort(queue, pairs, XESYNC_ASCENDING));
    HOLDS(pairs, int16_t, -1, 1, 2, 0, 2, 2);
    xesync_buffer *buckets = zeros(XESYNC_U32, 3);
    OK(xesync_bounds(queue, pairs, XESYNC_COUNT, buckets));
    HOLDS(buckets, uint32_t, 0, 0, 2);
    OK(xesync_bounds(queue, pairs, XESYNC_UPPER, buckets));
    HOLDS(buckets, uint32_t, 0, 0, 3);
    OK(xesync_bounds(queue, pairs, XESYNC_LOWER, buckets));
    HOLDS(buckets, uint32_t, 0, 0, 1);
}

static void scans(void) {
    size_t count;
    uint32_t sum;
    xesync_buffer *words = U32(4, 4, 7, 7, 4), *output = zeros(XESYNC_U32, 5);
    xesync_buffer *heads = zeros(XESYNC_U8, 5), *tails = zeros(XESYNC_U8, 5), *one = U32(0);
    OK(xesync_flags(queue, words, XESYNC_NOT_EQUAL, heads, tails));
    HOLDS(heads, uint8_t, 1, 0, 1, 0, 1);
    HOLDS(tails, uint8_t, 0, 1, 0, 1, 1);
    OK(xesync_adjacent_difference(queue, words, output));
    HOLDS(output, uint32_t, 4, 0, 3, 0, UINT32_MAX - 2);

    xesync_scan_options options = {.size = sizeof options, .op = XESYNC_MUL, .exclusive = 1};
    options.initial = &(uint32_t){2};
    options.heads = heads;
    options.total = one;
    OK(xesync_scan(queue, words, output, &options));
    HOLDS(output, uint32_t, 2, 8, 2, 14, 2);
    HOLDS(one, uint32_t, 8);

    OK(xesync_select(queue, words, heads, output, &count));
    EXPECT(count == 3);
    xesync_buffer *counted = zeros(XESYNC_U64, 1);
    OK(xesync_select_into(queue, words, tails, output, counted));
    HOLDS(counted, uint64_t, 3);
    HOLDS(slice(output, 0, 3), uint32_t, 4, 7, 4);

    OK(xesync_reduce(queue, words, XESYNC_XOR, &sum));
    EXPECT(sum == 4);
    OK(xesync_exclusive_sum(queue, words));
    HOLDS(words, uint32_t, 0, 4, 8, 15, 22);
    OK(xesync_inclusive_sum(queue, words));
    OK(xesync_reduce_into(queue, words, XESYNC_XOR, one));
    HOLDS(one, uint32_t, 4 ^ 12 ^ 27 ^ 49);
}

// It follows the scans, which have needed some.
static void scratch(void) {
    size_t bytes;
    OK(xesync_queue_get_scratch_bytes(queue, &bytes));
    EXPECT(bytes > 0);
    OK(xesync_queue_release_scratch(queue));
    OK(xesync_queue_get_scratch_bytes(queue, &bytes));
    EXPECT(bytes == 0);
}

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    EXPECT(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    char *contents = calloc(*size + 1, 1);
    rewind(file);
    EXPECT(fread(contents, 1, *size, file) == *size && fclose(file) == 0);
    return contents;
}

static void plain_kernel(const xesync_module *module) {
    size_t most;
    xesync_kernel *kernel;
    xesync_args *args;
    xesync_buffer *target = zeros(XESYNC_U32, 5);
    OK(xesync_kernel_create(module, "reverse", &kernel));
    OK(xesync_kernel_get_max_group_size(kernel, &most));
    OK(xesync_args_create(&args));
    OK(xesync_args_add_buffer(args, U32(1, 2, 3)));
    OK(xesync_args_add_view(args, slice(target, 1, 3)));
    OK(xesync_args_add_value(args, &(uint32_t){10}, 4));
    INVALID(xesync_launch(queue, kernel, 1, 3, args), "5 parameters");
    OK(xesync_args_add_local(args, 12));
    INVALID(xesync_launch(queue, kernel, 1, most + 1, args), "work-items");
    OK(xesync_launch(queue, kernel, 1, 3, args));
    OK(xesync_args_add_buffer(args, slice(target, 1, 3)));
    INVALID(xesync_launch(queue, kernel, 1, 3, args), "as a view");
    OK(xesync_args_destroy(args));
    OK(xesync_kernel_destroy(kernel));
    HOLDS(target, uint32_t, 0, 13, 12, 11, 0);
}

static void barrier_kernel(const xesync_module *module) {
    size_t most, groups;
    xesync_kernel *kernel;
    xesync_args *args;
    xesync_barrier *barrier;
    xesync_buffer *words = zeros(XESYNC_U32, 2);
    OK(xesync_kernel_create(module, "census", &kernel));
    OK(xesync_args_create(&args));
    OK(xesync_args_add_buffer(args, words));
    OK(xesync_barrier_create(queue, &barrier));
    OK(xesync_barrier_set_timeout(barrier, 30));
    OK(xesync_barrier_set_max_groups(barrier, 2));
    OK(xesync_barrier_get_max_groups(barrier, 64, &most));
    OK(xesync_barrier_launch(barrier, kernel, 64, args));
    OK(xesync_barrier_wait(barrier, &groups));
    EXPECT(1 <= groups && groups <= most && most <= 2);
    HOLDS(words, uint32_t, (uint32_t)groups, (uint32_t)groups);
    OK(xesync_barrier_destroy(barrier));
    OK(xesync_args_destroy(args));
    OK(xesync_kernel_destroy(kernel));
}

static void kernels(const char *spirv_path, const char *source_path) {
    size_t size;
    char *source = read_file(source_path, &size), *spirv = read_file(spirv_path, &size);
    xesync_module *module;
    OK(xesync_module_load(context, "kernels", spirv, size, source, &module));
    free(spirv);
    free(source);
    plain_kernel(module);
    barrier_kernel(module);

    xesync_custom_op *op;
    INVALID(xesync_custom_op_create(queue, module, "steps", XESYNC_U64, &op), "12-byte");
    OK(xesync_custom_op_create(queue, module, "steps", XESYNC_BYTES(12), &op));
    OK(xesync_module_destroy(module));
    const xesync_scan_options options = {.size = sizeof options, .custom = op};
    xesync_buffer *steps = upload(XESYNC_BYTES(12), (uint32_t[]){2, 1, 1, 3, 5, 1, 1, 2, 1}, 3);
    OK(xesync_scan(queue, steps, slice(steps, 0, 3), &options));
    xesync_buffer *words = U32(1, 2, 3);
    INVALID(xesync_scan(queue, words, words, &options), "must hold elements of 12 bytes");
    OK(xesync_custom_op_destroy(op));
    HOLDS(steps, uint32_t, 2, 1, 1, 6, 8, 2, 6, 10, 3);
}

// Our own handles, read out and borrowed back.
static void natives(void) {
    void *native_context, *native_device, *native_queue, *memory;
    size_t offset;
    uint64_t backend;
    xesync_device *device;
    xesync_context *borrowed;
    xesync_queue *same_queue;
    xesync_buffer *words = U32(1, 2, 3), *same_words;
    OK(xesync_context_get_device(context, &device));
    OK(xesync_device_get_number(device, XESYNC_DEVICE_BACKEND, &backend));
    OK(xesync_context_get_native(context, &native_context, &native_device));
    OK(xesync_queue_get_native(queue, &native_queue));
    OK(xesync_buffer_get_native(slice(words, 2, 1), &memory, &offset));
    EXPECT(offset == 8);

    OK(xesync_context_borrow((xesync_backend)backend, native_context, native_device, &borrowed));
    if (backend == XESYNC_OPENCL) {
        OK(xesync_queue_borrow_cl(borrowed, native_queue, &same_queue));
        OK(xesync_buffer_borrow_cl(borrowed, XESYNC_U32, memory, 2, &same_words));
    } else {
        INVALID(xesync_queue_borrow_ze_queue(borrowed, native_queue, 99, &same_queue), "group 99");
        OK(xesync_queue_borrow_ze_list(borrowed, native_queue, &same_queue));
        INVALID(xesync_buffer_borrow_usm(borrowed, XESYNC_U32, (char *)memory + 1, 2, &same_words),
                "aligned");
        OK(xesync_buffer_borrow_usm(borrowed, XESYNC_U32, memory, 2, &same_words));
    }
    INVALID(xesync_fill(same_queue, words, &(uint32_t){6}), "another context");
    OK(xesync_fill(same_queue, same_words, &(uint32_t){6}));
    HOLDS(words, uint32_t, 6, 6, 3);
    OK(xesync_context_destroy(borrowed));
    OK(xesync_queue_destroy(same_queue));
    OK(xesync_buffer_destroy(same_words));
    OK(xesync_device_destroy(device));
}

static void tests(const char *litmus) {
    size_t count, passed;
    uint32_t reachable, race_free;
    const char *filter = "fill/", *name, *reason, *text;
    xesync_verdict verdict;
    xesync_report *report;
    OK(xesync_check(queue, &filter, 1, 7, 1, &report));
    OK(xesync_report_get_count(report, &count));
    OK(xesync_report_get_tally(report, XESYNC_PASS, &passed));
    EXPECT(count > 0 && passed == count);
    OK(xesync_report_get_json(report, &text));
    EXPECT(strstr(text, "\"format_version\": 1") && strstr(text, "\"seed\": 7"));
    INVALID(xesync_report_get_result(report, count, &name, &verdict, &reason), "no result");
    INVALID(xesync_report_get_tally(report, 0, &passed), "xesync_verdict");
    OK(xesync_report_destroy(report));

    OK(xesync_litmus_model(litmus, &reachable, &race_free));
    EXPECT(reachable == 1 && race_free == 1);
    OK(xesync_litmus_run(queue, &litmus, 1, 1, 0.1, &report));
    OK(xesync_report_get_result(report, 0, &name, &verdict, &reason));
    EXPECT(verdict == XESYNC_PASS || (verdict == XESYNC_UNPROVEN && reason[0]));
    OK(xesync_report_get_table(report, &text));
    EXPECT(strstr(name, "litmus/") == name && strstr(text, name));
    OK(xesync_report_destroy(report));
}

int main(int count, char **arguments) {
    EXPECT(count == 4 && xesync_version()[0]);
    devices();
    transfers();
    sorts();
    scans();
    scratch();
    kernels(arguments[1], arguments[2]);
    tests(arguments[3]);
    natives();
    OK(xesync_queue_wait(queue));
    OK(xesync_context_destroy(context));
    OK(xesync_queue_destroy(queue));
    destroy_buffers();
    return 0;
}
