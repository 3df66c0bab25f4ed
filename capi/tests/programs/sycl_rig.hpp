// A queue, data and comparisons for the SYCL programs.
#include "expect.h"

#include <future>
#include <list>
#include <numeric>
#include <xesync_sycl.hpp>

namespace oneapi = sycl::ext::oneapi::experimental;
using words = std::vector<uint32_t>;
using events = std::vector<sycl::event>;

// Enough elements for several tiles, so that a scan needs scratch.
constexpr size_t many = 100003;

inline bool has_results = true;

template <class T> bool holds(const T *memory, const std::vector<T> &expected) {
    return !has_results || std::equal(expected.begin(), expected.end(), memory);
}

inline words scrambled(size_t count, uint32_t seed) {
    words data(count);
    for (size_t i = 0; i < count; ++i)
        data[i] = uint32_t(i * i + seed) * 2654435761u;
    return data;
}

inline words sorted(words data) {
    std::sort(data.begin(), data.end());
    return data;
}

inline words sums(words data) {
    std::partial_sum(data.begin(), data.end(), data.begin());
    return data;
}

// Whether `call` throws an error with this status, and with `text` in its message.
template <class Call> bool throws(xesync_status status, const char *text, Call call) {
    try {
        call();
    } catch (const xesync::error &error) {
        return error.status() == status && strstr(error.what(), text);
    }
    return false;
}

// A queue, its primitives, and shared memory that lasts as long as they do.
struct rig {
    explicit rig(const sycl::property_list &properties)
        : queue([this](const sycl::exception_list &thrown) { late_error = *thrown.begin(); },
                properties),
          primitives(queue) {}

    template <class T> T *shared(const std::vector<T> &data) {
        T *const memory = sycl::malloc_shared<T>(data.size(), queue);
        std::copy(data.begin(), data.end(), memory);
        allocations.emplace_back(memory, [this](void *start) { sycl::free(start, queue); });
        return memory;
    }

    // An in-order queue is given no events.
    events after(const sycl::event &event) const {
        return queue.is_in_order() ? events{} : events{event};
    }

    oneapi::command_graph<> graph() const {
        return {queue.get_context(), queue.get_device()};
    }

    std::exception_ptr late_error;
    sycl::queue queue;
    xesync::sycl_queue primitives;
    std::list<std::shared_ptr<void>> allocations;
};

// Writes `data` to `target` in a host task, once `go` is set. A call that waited for it would never
// return, and one that ran early would miss the data.
inline sycl::event held_write(rig &r, std::promise<void> &go, uint32_t *target, const words &data) {
    return r.queue.submit([&](sycl::handler &group) {
        group.host_task([=, gate = go.get_future().share()] {
            gate.wait();
            std::copy(data.begin(), data.end(), target);
        });
    });
}
