// Rows, offsets, floats of 16 bits, widening and lengths on the device, through the C++ header.
#include "expect.h"

#include <xesync.hpp>

using xesync::segments;
using xesync::top_k;

constexpr xesync::f16 one{0x3c00}, two{0x4000}, three{0x4200}, not_a_number{0x7e00};

template <class T>
static bool holds(const xesync::queue &queue, const xesync::buffer<T> &buffer,
                  const std::vector<T> &expected) {
    return queue.read(buffer) == expected;
}

static void sorts(const xesync::queue &queue) {
    const auto keys = queue.upload<uint32_t>({9, 5, 7, 2, 8, 1}), sorted = queue.zeros<uint32_t>(6);
    queue.sort_copy(keys, sorted, segments::strided_rows(2, 2, 3));
    EXPECT(holds(queue, sorted, {5, 9, 0, 2, 8, 0}));
    queue.sort_copy(keys, sorted);
    EXPECT(holds(queue, sorted, {1, 2, 5, 7, 8, 9}));

    const auto values = queue.upload<uint8_t>({0, 1, 2, 3, 4, 5}), moved = queue.zeros<uint8_t>(6);
    queue.sort_pairs_copy(keys, values, sorted, moved, segments::rows(2, 3));
    EXPECT(holds(queue, sorted, {5, 7, 9, 1, 2, 8}) && holds(queue, moved, {1, 2, 0, 5, 3, 4}));
    // Only the segments keep these offsets.
    const segments ragged = segments::offsets(queue.upload<int>({1, 4, 4, 6}));
    queue.segmented_sort_pairs(keys, values, ragged);
    EXPECT(holds(queue, keys, {9, 2, 5, 7, 1, 8}) && holds(queue, values, {0, 3, 1, 2, 5, 4}));
    queue.segmented_sort(keys, segments::rows(2, 3));
    EXPECT(holds(queue, keys, {2, 5, 9, 1, 7, 8}));
}

static void halves(const xesync::queue &queue) {
    const xesync_order order = XESYNC_DESCENDING | XESYNC_NAN_LARGEST;
    const segments rows = segments::rows(2, 3);
    const auto keys = queue.upload<xesync::f16>({one, not_a_number, two, one, two, three});
    const auto sorted = queue.zeros<xesync::f16>(6), values = sorted.slice(0, 4);
    const auto indices = queue.zeros<int64_t>(6), places = indices.slice(0, 4);
    queue.segmented_argsort(keys, indices, rows, order);
    EXPECT(holds(queue, indices, {1, 2, 0, 2, 1, 0}));
    queue.sort_copy_with_indices(keys, sorted, indices, segments::whole(), order);
    EXPECT(holds(queue, indices, {1, 5, 2, 4, 0, 3}) && queue.read(sorted)[1].bits == three.bits);

    queue.top_k(keys, rows, top_k::largest(2).nan_largest(), values, places);
    EXPECT(holds(queue, places, {1, 2, 2, 1}) && queue.read(values)[2].bits == three.bits);
    queue.top_k(keys, rows, top_k::largest(2).unsorted().nan_largest(), values, places);
    EXPECT(holds(queue, places, {1, 2, 1, 2}));
    queue.top_k(keys, rows, top_k::smallest(2), values, places);
    EXPECT(holds(queue, places, {0, 2, 0, 1}));

    const auto sums = queue.zeros<float>(2);
    queue.segmented_reduce(keys.slice(2, 4), segments::rows(2, 2), XESYNC_ADD, sums);
    EXPECT(holds(queue, sums, {3, 5}));
}

static void scans_and_reductions(const xesync::queue &queue) {
    const auto bytes = queue.upload<uint8_t>({200, 100, 250});
    const auto sums = queue.zeros<int>(3), total = queue.zeros<int>(1);
    queue.scan_widening(bytes, sums, xesync::scan<int>::inclusive().initial(-1000).total(total));
    EXPECT(holds(queue, sums, {-800, -700, -450}) && holds(queue, total, {-450}));
    queue.reduce_widening_into(bytes, XESYNC_ADD, total);
    EXPECT(holds(queue, total, {550}) && queue.reduce_widening<int>(bytes.slice(0, 2)) == 300);

    const auto words = queue.upload<uint32_t>({1, 2, 3, 4, 5, 6});
    const auto over_rows = xesync::scan<uint32_t>::exclusive().over(segments::rows(2, 3));
    queue.scan<uint32_t>(words, words, over_rows);
    EXPECT(holds(queue, words, {0, 1, 3, 0, 4, 9}));
}

static void lengths(const xesync::queue &queue) {
    const auto keys = queue.upload<uint32_t>({6, 5, 4, 3, 2, 1});
    const auto length = queue.upload(std::vector{2});
    const xesync::queue limited = queue.with_length(length);
    limited.segmented_sort(keys, segments::rows(3, 2));
    EXPECT(holds(queue, keys, {5, 6, 3, 4, 2, 1}));

    queue.write({-1}, length);
    limited.sort(keys);
    bool is_reported = false;
    try {
        queue.wait();
    } catch (const xesync::error &error) {
        is_reported =
            error.status() == XESYNC_ERROR_DEVICE_ARGUMENT && strstr(error.what(), "negative");
    }
    EXPECT(is_reported && holds(queue, keys, {5, 6, 3, 4, 2, 1}));
}

int main() {
    const xesync::queue queue;
    queue.set_timeout(120);
    sorts(queue);
    halves(queue);
    scans_and_reductions(queue);
    lengths(queue);
}
