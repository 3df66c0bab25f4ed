// The SYCL header: order, every call, lifetimes and errors.
// Usage: sycl [--only-launch]
#include "expect.h"

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <xesync_sycl.hpp>

using words = std::vector<uint32_t>;

template <class T> static T *shared(sycl::queue &queue, const std::vector<T> &data) {
    T *memory = sycl::malloc_shared<T>(data.size(), queue);
    std::copy(data.begin(), data.end(), memory);
    return memory;
}

template <class T> static bool holds(const T *memory, const std::vector<T> &expected) {
    return std::equal(expected.begin(), expected.end(), memory);
}

// The producer is held back until all has been submitted, so a call that waited would never return,
// and one that ran early would sort zeros. An in-order queue is given no events.
static void order(sycl::queue queue) {
    uint32_t *keys = shared(queue, words(4)), *copy = shared(queue, words(4));
    std::atomic<bool> go{false};
    const auto after = [&](sycl::event event) {
        return queue.is_in_order() ? std::vector<sycl::event>{} : std::vector{event};
    };
    sycl::event last = queue.submit([&](sycl::handler &group) {
        group.host_task([&] {
            while (!go)
                std::this_thread::yield();
        });
    });
    last = queue.parallel_for(4, after(last), [=](size_t i) { keys[i] = 4 - i; });
    {
        xesync::sycl_queue primitives(queue);
        last = primitives.sort(keys, 4, after(last));
        last = primitives.exclusive_sum(keys, keys, 4, after(last));
    }
    last = queue.parallel_for(4, after(last), [=](size_t i) { copy[i] = keys[i]; });
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    go = true;
    last.wait_and_throw();
    EXPECT(holds(copy, {0, 1, 3, 6}));
}

static void calls(sycl::queue queue) {
    xesync::sycl_queue primitives(queue);
    uint32_t *keys = shared<uint32_t>(queue, {2, 0, 2, 1}), *other = shared(queue, words(4));
    uint8_t *flags = shared<uint8_t>(queue, {9, 9, 9, 9});
    size_t *count = sycl::malloc_host<size_t>(1, queue);
    primitives.argsort(keys, other, 4, XESYNC_DESCENDING).wait();
    EXPECT(holds(other, {0, 2, 3, 1}));
    primitives.sort_pairs(keys, other, 4).wait();
    EXPECT(holds(other, {2, 1, 0, 3}));
    primitives.bounds(keys, 4, XESYNC_COUNT, other + 1, 3).wait();
    EXPECT(holds(other, {2, 1, 1, 2}));
    primitives.tail_flags(keys, flags, 4, XESYNC_NOT_EQUAL).wait();
    EXPECT(holds<uint8_t>(flags, {1, 1, 0, 1}));
    primitives
        .select(keys, flags, 4, other, count,
                {primitives.head_flags(keys, flags, 4, XESYNC_NOT_EQUAL)})
        .wait();
    EXPECT(*count == 3 && holds(other, {0, 1, 2}) && holds<uint8_t>(flags, {1, 1, 1, 0}));
    primitives.reduce(keys, 4, XESYNC_ADD, other).wait();
    EXPECT(*other == 5);
    primitives.sort<uint32_t>(nullptr, 0).wait();
    queue.wait_and_throw();
}

static void slow_work(sycl::queue queue) {
    const size_t count = 1 << 22;
    xesync::sycl_queue primitives(queue);
    primitives.inner().set_timeout(0.001);
    uint32_t *keys = sycl::malloc_shared<uint32_t>(count, queue);
    std::iota(std::reverse_iterator(keys + count), std::reverse_iterator(keys), 0u);
    primitives.sort(keys, count).wait_and_throw();
    EXPECT(std::is_sorted(keys, keys + count));
}

static void errors() {
    std::string seen;
    sycl::queue queue([&](const sycl::exception_list &thrown) {
        try {
            std::rethrow_exception(*thrown.begin());
        } catch (const xesync::error &error) {
            seen = error.what();
        }
    });
    xesync::sycl_queue primitives(queue);
    uint32_t *keys = shared(queue, words(4));
    primitives.inclusive_sum(keys, keys + 1, 3);
    queue.wait_and_throw();
    EXPECT(seen.find("overlaps") != seen.npos);

    words plain(4);
    try {
        primitives.sort(plain.data(), 4);
    } catch (const xesync::error &error) {
        seen = error.what();
    }
    EXPECT(seen.find("no USM allocation") != seen.npos);
}

// For a driver with no card, which takes every call and runs nothing.
static void launches(sycl::queue queue) {
    xesync::sycl_queue primitives(queue);
    EXPECT(primitives.inner().context().device().number(XESYNC_DEVICE_BACKEND) ==
           XESYNC_LEVEL_ZERO);
    uint32_t *keys = sycl::malloc_device<uint32_t>(1000, queue), *sum = shared(queue, words(1));
    primitives.reduce(keys + 1, 999, XESYNC_ADD, sum).wait_and_throw();
}

int main(int count, char **) {
    if (count > 1) {
        launches(sycl::queue());
        launches(sycl::queue(sycl::property::queue::in_order()));
        return 0;
    }
    order(sycl::queue());
    order(sycl::queue(sycl::property::queue::in_order()));
    calls(sycl::queue());
    slow_work(sycl::queue());
    errors();
}
