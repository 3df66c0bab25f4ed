// A SYCL kernel produces keys, xesync sorts and scans them, and a second kernel consumes the sums.
// oneDPL does the same for comparison.
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>
#include <oneapi/dpl/numeric>

#include <iostream>
#include <xesync_sycl.hpp>

constexpr size_t count = 1'000'003;

sycl::event produce(sycl::queue &queue, uint32_t *keys) {
    return queue.parallel_for(count, [=](size_t i) { keys[i] = uint32_t(i * i) * 2654435761u; });
}

sycl::event consume(sycl::queue &queue, const uint32_t *sums, uint32_t *result, sycl::event after) {
    return queue.parallel_for(count, after, [=](size_t i) { result[i] = sums[count - 1 - i] ^ i; });
}

bool agrees(sycl::queue queue) {
    uint32_t *keys = sycl::malloc_device<uint32_t>(count, queue);
    uint32_t *ours = sycl::malloc_shared<uint32_t>(count, queue);
    uint32_t *theirs = sycl::malloc_shared<uint32_t>(count, queue);

    xesync::sycl_queue primitives(queue);
    const sycl::event produced = produce(queue, keys);
    const sycl::event sorted = primitives.sort(keys, count, {produced});
    const sycl::event summed = primitives.inclusive_sum(keys, keys, count, {sorted});
    consume(queue, keys, ours, summed).wait_and_throw();

    const auto policy = oneapi::dpl::execution::make_device_policy(queue);
    produce(queue, keys).wait();
    oneapi::dpl::sort(policy, keys, keys + count);
    oneapi::dpl::inclusive_scan(policy, keys, keys + count, keys);
    consume(queue, keys, theirs, {}).wait_and_throw();

    const bool same = std::equal(ours, ours + count, theirs);
    std::cout << queue.get_device().get_info<sycl::info::device::name>()
              << (queue.is_in_order() ? ", in order: " : ", out of order: ")
              << (same ? "equal to oneDPL" : "DIFFERENT") << '\n';
    for (uint32_t *allocation : {keys, ours, theirs})
        sycl::free(allocation, queue);
    return same;
}

int main() {
    return !agrees(sycl::queue()) || !agrees(sycl::queue(sycl::property::queue::in_order()));
}
