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

static void compare(sycl::queue &queue, const char *name, uint32_t *data, step ours, step theirs) {
    const step steps[2] = {ours, theirs};
    std::vector<double> times[2];
    std::vector<uint32_t> results[2];
    for (size_t round = 0; round < warm_ups + samples; ++round) {
        for (const size_t which : {round % 2, 1 - round % 2}) {
            const auto start = std::chrono::steady_clock::now();
            steps[which](queue.parallel_for(count, [=](size_t i) { data[i] = i * 2654435761u; }));
            const std::chrono::duration<double, std::micro> time =
                std::chrono::steady_clock::now() - start;
            if (round >= warm_ups)
                times[which].push_back(time.count());
            if (round == 0) {
                results[which].resize(count);
                queue.copy(data, results[which].data(), count).wait();
            }
        }
    }
    if (results[0] != results[1])
        throw std::runtime_error("the two libraries give different results");
    for (std::vector<double> &each : times)
        std::sort(each.begin(), each.end());
    const double our_time = times[0][samples / 2], their_time = times[1][samples / 2];
    std::printf("%-20s %-13s %9.1f %9.1f %6.2f\n", name,
                queue.is_in_order() ? "in order" : "out of order", our_time, their_time,
                their_time / our_time);
}

static void measure(sycl::queue queue) {
    uint32_t *data = sycl::malloc_device<uint32_t>(count, queue);
    xesync::sycl_queue primitives(queue);
    const auto policy = oneapi::dpl::execution::make_device_policy(queue);
    // An in-order queue needs no events. oneDPL's calls take none, so elsewhere they need a wait.
    const auto after = [&](sycl::event event) {
        return queue.is_in_order() ? std::vector<sycl::event>{} : std::vector{event};
    };
    compare(
        queue, "kernel, then scan", data,
        [&](sycl::event made) { primitives.inclusive_sum(data, data, count, after(made)).wait(); },
        [&](sycl::event made) {
            sycl::event::wait(after(made));
            oneapi::dpl::inclusive_scan(policy, data, data + count, data);
        });
    compare(
        queue, "kernel, then sort", data,
        [&](sycl::event made) { primitives.sort(data, count, after(made)).wait(); },
        [&](sycl::event made) {
            sycl::event::wait(after(made));
            oneapi::dpl::sort(policy, data, data + count);
        });
    sycl::free(data, queue);
}

int main() {
    std::printf("%s: medians of %zu, in microseconds\n%-34s %9s %9s %6s\n",
                sycl::device().get_info<sycl::info::device::name>().c_str(), samples, "", "xesync",
                "oneDPL", "ratio");
    measure(sycl::queue(sycl::property::queue::in_order()));
    measure(sycl::queue());
}
