// Sorts and sums a Level Zero program's own memory, between its own commands: first on its
// immediate list, then on its command queue. Neither keeps order by itself.
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <xesync.h>

enum { COUNT = 10000, BYTES = COUNT * sizeof(uint32_t) };

// Both libraries return 0 for success.
#define TRY(call) try_call((long)(call), #call)

static void try_call(long status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s gave %#lx. %s\n", call, status, xesync_last_error());
        exit(1);
    }
}

static ze_context_handle_t ze_context;
static ze_device_handle_t ze_device;
static uint32_t *on_device, *input, *output;

static void on_immediate_list(const ze_command_queue_desc_t *description) {
    ze_command_list_handle_t list;
    TRY(zeCommandListCreateImmediate(ze_context, ze_device, description, &list));

    xesync_context *context;
    xesync_queue *queue;
    xesync_buffer *keys;
    TRY(xesync_context_borrow(XESYNC_LEVEL_ZERO, ze_context, ze_device, &context));
    TRY(xesync_queue_borrow_ze_list(context, list, &queue));
    TRY(xesync_buffer_borrow_usm(context, XESYNC_U32, on_device, COUNT, &keys));

    TRY(zeCommandListAppendMemoryCopy(list, on_device, input, BYTES, NULL, 0, NULL));
    TRY(xesync_sort(queue, keys, XESYNC_ASCENDING));
    TRY(xesync_inclusive_sum(queue, keys));
    TRY(zeCommandListAppendMemoryCopy(list, output, on_device, BYTES, NULL, 0, NULL));
    TRY(xesync_queue_wait(queue));

    TRY(xesync_buffer_destroy(keys));
    TRY(xesync_queue_destroy(queue));
    TRY(xesync_context_destroy(context));
    TRY(zeCommandListDestroy(list));
}

static ze_command_list_handle_t recorded_copy(void *to, const void *from) {
    const ze_command_list_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list;
    TRY(zeCommandListCreate(ze_context, ze_device, &description, &list));
    TRY(zeCommandListAppendMemoryCopy(list, to, from, BYTES, NULL, 0, NULL));
    TRY(zeCommandListClose(list));
    return list;
}

static void on_command_queue(const ze_command_queue_desc_t *description) {
    ze_command_queue_handle_t ze_queue;
    TRY(zeCommandQueueCreate(ze_context, ze_device, description, &ze_queue));
    ze_command_list_handle_t before = recorded_copy(on_device, input);
    ze_command_list_handle_t after = recorded_copy(output, on_device);

    xesync_context *context;
    xesync_queue *queue;
    xesync_buffer *keys;
    TRY(xesync_context_borrow(XESYNC_LEVEL_ZERO, ze_context, ze_device, &context));
    TRY(xesync_queue_borrow_ze_queue(context, ze_queue, description->ordinal, &queue));
    TRY(xesync_buffer_borrow_usm(context, XESYNC_U32, on_device, COUNT, &keys));

    // The second round reuses the lists that xesync recorded in the first.
    for (int round = 0; round < 2; ++round) {
        TRY(zeCommandQueueExecuteCommandLists(ze_queue, 1, &before, NULL));
        TRY(xesync_sort(queue, keys, XESYNC_ASCENDING));
        TRY(xesync_inclusive_sum(queue, keys));
        TRY(zeCommandQueueExecuteCommandLists(ze_queue, 1, &after, NULL));
        TRY(zeCommandQueueSynchronize(ze_queue, UINT64_MAX));
    }

    TRY(xesync_buffer_destroy(keys));
    TRY(xesync_queue_destroy(queue));
    TRY(xesync_context_destroy(context));
    TRY(zeCommandListDestroy(before));
    TRY(zeCommandListDestroy(after));
    TRY(zeCommandQueueDestroy(ze_queue));
}

// The input holds each multiple of `step` once.
static void run(void (*way)(const ze_command_queue_desc_t *), uint32_t step) {
    const ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                 .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    for (uint32_t i = 0; i < COUNT; ++i)
        input[i] = i * 7919 % COUNT * step;
    way(&description);
    for (uint32_t i = 0; i < COUNT; ++i)
        TRY(output[i] != i * (i + 1) / 2 * step);
}

int main(void) {
    ze_driver_handle_t driver;
    uint32_t one = 1;
    TRY(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    TRY(zeDriverGet(&one, &driver));
    TRY(zeDeviceGet(driver, &one, &ze_device));

    const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_device_mem_alloc_desc_t device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *blocks[2];
    TRY(zeContextCreate(driver, &context, &ze_context));
    TRY(zeMemAllocDevice(ze_context, &device, BYTES + 4, 64, ze_device, &blocks[0]));
    TRY(zeMemAllocHost(ze_context, &host, 2 * BYTES, 64, &blocks[1]));
    on_device = (uint32_t *)blocks[0] + 1; // Any element of an allocation will do.
    input = blocks[1];
    output = input + COUNT;

    run(on_immediate_list, 1);
    run(on_command_queue, 3);

    TRY(zeMemFree(ze_context, blocks[0]));
    TRY(zeMemFree(ze_context, blocks[1]));
    TRY(zeContextDestroy(ze_context));
    return 0;
}
