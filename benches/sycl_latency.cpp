// Times a small SYCL kernel and then a primitive on its 1,024 u32, with xesync and with oneDPL.
//
// A sample runs from the kernel's submission until the result is there, by the host's clock. The
// two libraries take turns, so that both meet the same noise. `ci/sycl --bench` builds and runs it.
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>
#include <oneapi/dpl/numeric>

#include <chrono>
#include <cstdio>
#include <functional>
#include <xesync_sycl.hpp>

constexpr size_t count = 1024;
constexpr size_t warm_ups = 200, samples = 3001;

// Runs a primitive after the event, and waits for it.
using step = std::function<void(sycl::event)>;

// The kernel writes `input`, and both steps write `output`.
static void compare(sycl::queue &queue, const char *name, uint32_t *input, uint32_t *output,
                    step ours, step theirs) {
    const step steps[2] = {ours, theirs};
    std::vector<double> times[2];
    std::vector<uint32_t> results[2];
    for (size_t round = 0; round < warm_ups + samples; ++round) {
        for (const size_t which : {round % 2, 1 - round % 2}) {
            if (round == 0)
                queue.fill(output, 0u, count).wait();
            const auto start = std::chrono::steady_clock::now();
            steps[which](queue.parallel_for(count, [=](size_t i) { input[i] = i * 2654435761u; }));
            const std::chrono::duration<double, std::micro> time =
                std::chrono::steady_clock::now() - start;
            if (round >= warm_ups)
                times[which].push_back(time.count());
            if (round == 0) {
                results[which].resize(count);
                queue.copy(output, results[which].data(), count).wait();
            }
        }
    }
    if (results[0] != results[1])
        throw std::runtime_error("the two libraries give different results");
    for (std::vector<double> &each : times)
        std::sort(each.begin(), each.end());
    const double our_time = times[0][samples / 2], their_time = times[1][samples / 2];
    std::printf("%-13s %-27s %9.1f %9.1f %6.2f\n",
                queue.is_in_order() ? "in order" : "out of order", name, our_time, their_time,
                their_time / our_time);
}

static void measure(sycl::queue queue) {
    uint32_t *data = sycl::malloc_device<uint32_t>(count, queue);
    uint32_t *apart = sycl::malloc_device<uint32_t>(count, queue);
    xesync::sycl_queue primitives(queue);
    const auto policy = oneapi::dpl::execution::make_device_policy(queue);
    // oneDPL's calls take no events. So on an out-of-order queue the host waits for the kernel,
    // for both libraries alike.
    const auto waiting = [&](auto call) -> step {
        return [call, in_order = queue.is_in_order()](sycl::event made) {
            if (!in_order)
                made.wait();
            call();
        };
    };
    const auto our_scan = [&](uint32_t *to) {
        return waiting([&, to] { primitives.inclusive_sum(data, to, count).wait(); });
    };
    const auto their_scan = [&](uint32_t *to) {
        return waiting([&, to] { oneapi::dpl::inclusive_scan(policy, data, data + count, to); });
    };

    compare(queue, "scan in place", data, data, our_scan(data), their_scan(data));
    compare(queue, "scan", data, apart, our_scan(apart), their_scan(apart));
    if (queue.is_in_order()) {
        compare(queue, "sort", data, data, waiting([&] { primitives.sort(data, count).wait(); }),
                waiting([&] { oneapi::dpl::sort(policy, data, data + count); }));
    } else {
        const auto by_event = [&](sycl::event made) {
            primitives.inclusive_sum(data, apart, count, {made}).wait();
        };
        compare(queue, "scan, ours after the event", data, apart, by_event, their_scan(apart));
    }
    sycl::free(data, queue);
    sycl::free(apart, queue);
}

int main() {
    std::printf("%s: medians of %zu, in microseconds\n%-41s %9s %9s %6s\n",
                sycl::device().get_info<sycl::info::device::name>().c_str(), samples,
                "A kernel, and then", "xesync", "oneDPL", "ratio");
    measure(sycl::queue(sycl::property::queue::in_order()));
    measure(sycl::queue());
}
