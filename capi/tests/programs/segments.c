// Rows, offsets, floats of 16 bits, widening and lengths on the device, through the C interface.
#include "buffers.h"

#define I64(...) UPLOAD(XESYNC_I64, int64_t, __VA_ARGS__)
#define F16(...) UPLOAD(XESYNC_F16, uint16_t, __VA_ARGS__)
#define REPORTED(words) FAILS(xesync_queue_wait(queue), XESYNC_ERROR_DEVICE_ARGUMENT, words)

// The bits of some floats of 16 bits.
enum { ONE = 0x3c00, TWO = 0x4000, THREE = 0x4200, MINUS_TWO = 0xc000, NOT_A_NUMBER = 0x7e00 };

static const xesync_segments two_rows = {.rows = 2, .length = 3, .stride = 3};

static void sorts(void) {
    const xesync_segments spaced = {.rows = 2, .length = 2, .stride = 3};
    const xesync_segments ragged = {.offsets = I64(1, 4, 4, 6)};
    xesync_buffer *keys = U32(9, 5, 7, 2, 8, 1), *sorted = zeros(XESYNC_U32, 6);
    OK(xesync_sort_copy(queue, keys, sorted, &spaced, XESYNC_ASCENDING));
    HOLDS(sorted, uint32_t, 5, 9, 0, 2, 8, 0);
    OK(xesync_sort_copy(queue, keys, sorted, NULL, XESYNC_ASCENDING));
    HOLDS(sorted, uint32_t, 1, 2, 5, 7, 8, 9);

    xesync_buffer *values = UPLOAD(XESYNC_U8, uint8_t, 0, 1, 2, 3, 4, 5);
    xesync_buffer *moved = zeros(XESYNC_U8, 6);
    OK(xesync_sort_pairs_copy(queue, keys, values, sorted, moved, &two_rows, XESYNC_ASCENDING));
    HOLDS(sorted, uint32_t, 5, 7, 9, 1, 2, 8);
    HOLDS(moved, uint8_t, 1, 2, 0, 5, 3, 4);
    OK(xesync_segmented_sort_pairs(queue, keys, values, &ragged, XESYNC_ASCENDING));
    HOLDS(keys, uint32_t, 9, 2, 5, 7, 1, 8);
    HOLDS(values, uint8_t, 0, 3, 1, 2, 5, 4);
    OK(xesync_segmented_sort(queue, keys, &two_rows, XESYNC_ASCENDING));
    HOLDS(keys, uint32_t, 2, 5, 9, 1, 7, 8);
}

static void halves(void) {
    const xesync_order order = XESYNC_DESCENDING | XESYNC_NAN_LARGEST;
    xesync_buffer *keys = F16(ONE, NOT_A_NUMBER, TWO, MINUS_TWO, ONE, THREE);
    xesync_buffer *sorted = zeros(XESYNC_F16, 6), *indices = zeros(XESYNC_I64, 6);
    OK(xesync_segmented_argsort(queue, keys, indices, &two_rows, order));
    HOLDS(indices, int64_t, 1, 2, 0, 2, 1, 0);
    OK(xesync_sort_copy_with_indices(queue, keys, sorted, indices, NULL, order));
    HOLDS(sorted, uint16_t, NOT_A_NUMBER, THREE, TWO, ONE, ONE, MINUS_TWO);
    HOLDS(indices, int64_t, 1, 5, 2, 0, 4, 3);

    xesync_buffer *values = slice(sorted, 0, 4), *places = slice(indices, 0, 4);
    OK(xesync_top_k(queue, keys, &two_rows, 2, order, values, places));
    HOLDS(values, uint16_t, NOT_A_NUMBER, TWO, THREE, ONE);
    HOLDS(places, int64_t, 1, 2, 2, 1);
    OK(xesync_top_k(queue, keys, &two_rows, 2, order | XESYNC_UNSORTED, values, places));
    HOLDS(places, int64_t, 1, 2, 1, 2);
    OK(xesync_top_k(queue, keys, NULL, 4, XESYNC_ASCENDING, values, places));
    HOLDS(places, int64_t, 3, 0, 4, 2);

    // As a bfloat16, the bits of ONE are 2^-7, and those of TWO are 2.
    xesync_buffer *sums = zeros(XESYNC_F32, 2);
    const xesync_segments ragged = {.offsets = U32(0, 0, 2)};
    OK(xesync_segmented_reduce(queue, F16(ONE, TWO), &ragged, XESYNC_ADD, sums));
    HOLDS(sums, float, 0, 3);
    OK(xesync_segmented_reduce(queue, UPLOAD(XESYNC_BF16, uint16_t, ONE, TWO), &ragged, XESYNC_ADD,
                               sums));
    HOLDS(sums, float, 0, 2.0078125f);
}

static void widening(void) {
    int32_t sum;
    xesync_buffer *bytes = UPLOAD(XESYNC_U8, uint8_t, 200, 100, 250);
    xesync_buffer *sums = zeros(XESYNC_I32, 3), *total = zeros(XESYNC_I32, 1);
    const xesync_scan_options options = {
        .size = sizeof options, .initial = &(int32_t){-1000}, .total = total};
    OK(xesync_scan(queue, bytes, sums, &options));
    HOLDS(sums, int32_t, -800, -700, -450);
    HOLDS(total, int32_t, -450);
    OK(xesync_reduce_into(queue, bytes, XESYNC_ADD, total));
    HOLDS(total, int32_t, 550);
    OK(xesync_reduce_widening(queue, slice(bytes, 0, 2), XESYNC_ADD, XESYNC_I32, &sum));
    EXPECT(sum == 300);
}

static void scans(void) {
    xesync_buffer *words = U32(1, 2, 3, 4, 5, 6), *sums = zeros(XESYNC_U32, 6);
    xesync_scan_options options = {.size = sizeof options, .segments = &two_rows};
    OK(xesync_scan(queue, words, sums, &options));
    HOLDS(sums, uint32_t, 1, 3, 6, 4, 9, 15);
    // The struct of version 0.1.0 ends before `segments`, so what lies there must not count.
    options.size = offsetof(xesync_scan_options, segments);
    OK(xesync_scan(queue, words, sums, &options));
    HOLDS(sums, uint32_t, 1, 3, 6, 10, 15, 21);
}

static void lengths_and_faults(void) {
    xesync_queue *limited;
    xesync_buffer *length = I64(4), *keys = U32(6, 5, 4, 3, 2, 1);
    OK(xesync_queue_with_length(queue, length, &limited));
    OK(xesync_sort(limited, keys, XESYNC_ASCENDING));
    HOLDS(keys, uint32_t, 3, 4, 5, 6, 2, 1);

    OK(xesync_write(queue, &(int64_t){7}, 1, length));
    OK(xesync_sort(limited, keys, XESYNC_ASCENDING));
    REPORTED("greater than the capacity");
    OK(xesync_queue_destroy(limited));
    OK(xesync_segmented_sort(queue, keys, &(xesync_segments){.offsets = I64(0, 7)},
                             XESYNC_ASCENDING));
    REPORTED("past the end");
    HOLDS(keys, uint32_t, 3, 4, 5, 6, 2, 1);
}

static void alarms_of_plans(void) {
    uint32_t needs_alarm;
    xesync_context *context;
    xesync_queue *dry_run;
    xesync_plan *plan;
    xesync_buffer *keys = U32(2, 1, 3, 6, 5, 4);
    OK(xesync_queue_get_context(queue, &context));
    OK(xesync_queue_create_dry_run(context, &dry_run));
    OK(xesync_segmented_sort(dry_run, keys, &two_rows, XESYNC_ASCENDING));
    OK(xesync_queue_needs_alarm(dry_run, &needs_alarm));
    EXPECT(needs_alarm == 0);
    OK(xesync_segmented_sort(dry_run, keys, &(xesync_segments){.offsets = I64(0, 6)},
                             XESYNC_ASCENDING));
    OK(xesync_queue_needs_alarm(dry_run, &needs_alarm));
    EXPECT(needs_alarm == 1);
    INVALID(xesync_plan_create(dry_run, NULL, 0, NULL, &plan), "needs an alarm");
    OK(xesync_queue_destroy(dry_run));
    OK(xesync_context_destroy(context));
}

int main(void) {
    OK(xesync_queue_open(NULL, &queue));
    OK(xesync_queue_set_timeout(queue, 120));
    sorts();
    halves();
    widening();
    scans();
    lengths_and_faults();
    alarms_of_plans();
    OK(xesync_queue_destroy(queue));
    destroy_buffers();
    return 0;
}
