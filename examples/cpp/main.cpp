// Sorts and scans a buffer, sorts it in scratch of our own, and then runs a kernel of our own with
// a grid barrier.
#include "rotate.spv.h"

#include <iostream>
#include <xesync.hpp>

int main() try {
    xesync::queue queue;
    auto numbers = queue.upload<uint32_t>({3, 1, 4, 1, 5});
    queue.sort(numbers);
    queue.inclusive_sum(numbers);
    const std::vector<uint32_t> sums = queue.read(numbers); // 1 2 5 9 14

    const auto dry_run = xesync::queue::dry_run(queue.context());
    dry_run.sort(numbers);
    const auto scratch = queue.zeros<uint8_t>(dry_run.scratch_bytes());
    queue.with_scratch(scratch).sort(numbers);

    const xesync::kernel_module module(queue.context(), {XESYNC_KERNEL_CODE_rotate});
    xesync::grid_barrier barrier(queue);
    barrier.launch(module.kernel("rotate_ring"), 64, numbers, queue.zeros<uint32_t>(5), 5u, 4u);
    std::cout << barrier.wait() << " work-groups took four steps together\n";

    return sums != std::vector<uint32_t>{1, 2, 5, 9, 14} ||
           queue.read(numbers) != std::vector<uint32_t>{5, 9, 14, 1, 2};
} catch (const xesync::error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
