// Buffers on one queue for the C programs, which last until destroy_buffers().
#include "expect.h"

static xesync_queue *queue;
static xesync_buffer *buffers[128];
static size_t buffer_count;

static xesync_buffer **kept(void) {
    EXPECT(buffer_count < sizeof buffers / sizeof *buffers);
    return &buffers[buffer_count++];
}

static xesync_buffer *upload(xesync_type type, const void *data, size_t count) {
    xesync_buffer **buffer = kept();
    OK(xesync_buffer_upload(queue, type, data, count, buffer));
    return *buffer;
}

static xesync_buffer *zeros(xesync_type type, size_t count) {
    xesync_buffer **buffer = kept();
    OK(xesync_buffer_create(queue, type, count, buffer));
    return *buffer;
}

static xesync_buffer *slice(const xesync_buffer *whole, size_t first, size_t count) {
    xesync_buffer **buffer = kept();
    OK(xesync_buffer_slice(whole, first, count, buffer));
    return *buffer;
}

static int holds(const xesync_buffer *buffer, const void *expected, size_t bytes) {
    size_t count;
    void *data = malloc(bytes);
    OK(xesync_buffer_get_count(buffer, &count));
    OK(xesync_read(queue, buffer, data, count));
    const int same = memcmp(data, expected, bytes) == 0;
    free(data);
    return same;
}

#define UPLOAD(type, T, ...)                                                                       \
    upload(type, (T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__}) / sizeof(T))
#define U32(...) UPLOAD(XESYNC_U32, uint32_t, __VA_ARGS__)
#define HOLDS(buffer, T, ...) EXPECT(holds(buffer, (T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__})))

static void destroy_buffers(void) {
    while (buffer_count > 0)
        OK(xesync_buffer_destroy(buffers[--buffer_count]));
}
