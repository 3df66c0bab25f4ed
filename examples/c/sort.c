// Sorts five numbers and sums them, on the best device that there is.
#include <stdio.h>
#include <string.h>
#include <xesync.h>

int main(void) {
    uint32_t numbers[5] = {3, 1, 4, 1, 5};
    xesync_queue *queue = NULL;
    xesync_buffer *buffer = NULL;

    const int failed = xesync_queue_open(NULL, &queue) ||
                       xesync_buffer_upload(queue, XESYNC_U32, numbers, 5, &buffer) ||
                       xesync_sort(queue, buffer, XESYNC_ASCENDING) ||
                       xesync_inclusive_sum(queue, buffer) ||
                       xesync_read(queue, buffer, numbers, 5);
    if (failed)
        fprintf(stderr, "%s\n", xesync_last_error());
    xesync_buffer_destroy(buffer);
    xesync_queue_destroy(queue);

    const uint32_t expected[5] = {1, 2, 5, 9, 14};
    return failed || memcmp(numbers, expected, sizeof numbers) != 0;
}
