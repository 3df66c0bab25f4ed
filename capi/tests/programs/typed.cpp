// The C++ header.
// Usage: typed SPIRV SOURCE
#include "expect.h"

#include <fstream>
#include <iterator>
#include <numeric>
#include <xesync.hpp>

using words = std::vector<uint32_t>;

enum class cell : int16_t {};
struct step {
    uint32_t factor, term, count;
};

static_assert(xesync::type<uint8_t> == XESYNC_U8 && xesync::type<bool> == XESYNC_U8);
static_assert(xesync::type<uint16_t> == XESYNC_U16 && xesync::type<cell> == XESYNC_I16);
static_assert(xesync::type<int> == XESYNC_I32 && xesync::type<long long> == XESYNC_I64);
static_assert(xesync::type<size_t> == XESYNC_U64 && xesync::type<double> == XESYNC_F64);
static_assert(xesync::type<xesync::pair<float, int>> == XESYNC_PAIR(XESYNC_F32));
static_assert(xesync::type<xesync::f16> == XESYNC_F16 && xesync::type<xesync::bf16> == XESYNC_BF16);
static_assert(xesync::type<xesync::pair<xesync::f16, short>> == XESYNC_PAIR(XESYNC_F16));
#if defined(__FLT16_MANT_DIG__) && defined(__x86_64__)
static_assert(xesync::type<_Float16> == XESYNC_F16);
#endif
static_assert(xesync::type<step> == XESYNC_BYTES(12));

static std::string read_file(const char *path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

static void sorts(const xesync::queue &queue) {
    const auto keys = queue.upload<uint32_t>({2, 0, 2, 1}), indices = queue.zeros<uint32_t>(4);
    queue.argsort(keys, indices);
    EXPECT((queue.read(indices) == words{1, 3, 0, 2}));
    queue.sort_with_indices(keys, indices, XESYNC_DESCENDING);
    EXPECT((queue.read(indices) == words{0, 2, 3, 1}));
    queue.sort_pairs(keys, indices);
    EXPECT((queue.read(indices) == words{1, 3, 0, 2}));
    queue.bounds(keys, XESYNC_COUNT, indices);
    EXPECT((queue.read(indices) == words{1, 1, 2, 0}));

    const auto pairs = queue.upload<xesync::pair<int16_t, uint16_t>>({{2, 7}, {-1, 8}});
    queue.sort(pairs);
    EXPECT(queue.read(pairs)[0].value == 8);
}

static void scans(const xesync::queue &queue) {
    const auto input = queue.zeros<uint32_t>(4), output = queue.zeros<uint32_t>(4),
               one = input.slice(3, 1);
    const auto heads = queue.zeros<uint8_t>(4), tails = queue.zeros<uint8_t>(4);
    queue.fill(input, 3);
    queue.write({5}, one);
    queue.head_and_tail_flags(input, heads, tails);
    const auto total = queue.zeros<uint32_t>(1);
    queue.scan(
        input, output,
        xesync::scan<uint32_t>::exclusive(XESYNC_MUL).initial(2).segments(heads).total(total));
    EXPECT((queue.read(output) == words{2, 6, 18, 2} && queue.read(total) == words{10}));
    EXPECT(queue.select(output, tails, input) == 2 &&
           queue.reduce(input, XESYNC_XOR) == (18 ^ 2 ^ 3 ^ 5));
    queue.copy(input, output);
    queue.exclusive_sum(output);
    EXPECT((queue.read(output) == words{0, 18, 20, 23}));
    queue.adjacent_difference(output, input);
    EXPECT((queue.read(input) == words{0, 18, 2, 3}));
}

static void own_scratch(const xesync::context &in) {
    words data(50000);
    std::iota(data.rbegin(), data.rend(), 0);
    const xesync::queue queue(in), dry_run = xesync::queue::dry_run(in);
    dry_run.sort(dry_run.zeros<uint32_t>(data.size()));
    EXPECT(dry_run.scratch_bytes() >= data.size() * sizeof data[0]);

    const auto keys = queue.upload(data);
    queue.with_scratch(queue.zeros<uint8_t>(dry_run.scratch_bytes())).sort(keys);
    EXPECT(queue.read(keys) == words(data.rbegin(), data.rend()) && queue.scratch_bytes() == 0);
    queue.sort(keys);
    EXPECT(queue.scratch_bytes() > 0);
}

static void kernels(const xesync::queue &queue, const std::string &spirv,
                    const std::string &source) {
    const xesync::kernel_module module(queue.context(),
                                       {"kernels", spirv.data(), spirv.size(), source.c_str()});
    const auto target = queue.zeros<uint32_t>(3);
    queue.launch(module.kernel("reverse"), 1, 2, queue.upload<uint32_t>({1, 2}),
                 xesync::view{target.slice(1, 2)}, 10u, xesync::local<uint32_t>{2});
    EXPECT((queue.read(target) == words{0, 12, 11}));

    xesync::grid_barrier barrier(queue);
    barrier.set_timeout(30);
    barrier.launch(module.kernel("census"), 64, target);
    EXPECT(barrier.wait() == queue.read(target)[1]);

    const auto steps = queue.upload<step>({{2, 1, 1}, {3, 5, 1}});
    queue.scan(steps, steps, xesync::scan<step>::inclusive(queue.custom_op<step>(module, "steps")));
    EXPECT(queue.read(steps)[1].term == 8);
}

int main(int count, char **arguments) {
    EXPECT(count == 3 && !xesync::device::all().empty());
    const xesync::queue queue;
    EXPECT(queue.context().device().text(XESYNC_DEVICE_UNUSABLE).empty());
    sorts(queue);
    scans(queue);
    own_scratch(queue.context());
    kernels(queue, read_file(arguments[1]), read_file(arguments[2]));
    EXPECT(queue.self_check({"fill/"}).tally(XESYNC_PASS) > 0);
    try {
        queue.zeros<int>(2).slice(1, 2);
    } catch (const xesync::error &error) {
        EXPECT(error.status() == XESYNC_ERROR_INVALID_ARGUMENT && strstr(error.what(), "1..3"));
        return 0;
    }
    return 1;
}
