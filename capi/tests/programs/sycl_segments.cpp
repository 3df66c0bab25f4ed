// Rows, offsets, floats of 16 bits, widening and lengths on the device, through the SYCL header, on
// an in-order and an out-of-order queue of the default device.
#include "sycl_rig.hpp"

#include <thread>

using sycl::half;
using xesync::segments;
using xesync::top_k;
using sum = xesync::scan<uint32_t>;

constexpr xesync_order up = XESYNC_ASCENDING;

static_assert(xesync::type<half> == XESYNC_F16 && xesync::type<_Float16> == XESYNC_F16);
static_assert(xesync::type<sycl::ext::oneapi::bfloat16> == XESYNC_BF16);
static_assert(xesync::type<xesync::pair<half, short>> == XESYNC_PAIR(XESYNC_F16));

static segments offsets_of(rig &r, const std::vector<int> &offsets) {
    return segments::offsets(r.primitives.borrow(r.shared(offsets), offsets.size()));
}

static bool wait_reports(xesync::sycl_queue &primitives, const char *cause) {
    return throws(XESYNC_ERROR_DEVICE_ARGUMENT, cause, [&] { primitives.wait(); });
}

static void sorts(rig &r) {
    const segments rows = segments::rows(2, 3);
    uint32_t *keys = r.shared<uint32_t>({9, 5, 7, 2, 8, 1}), *sorted = r.shared(words(6));
    uint8_t *values = r.shared<uint8_t>({0, 1, 2, 3, 4, 5}),
            *moved = r.shared(std::vector<uint8_t>(6));
    int64_t *indices = r.shared(std::vector<int64_t>(6));
    r.primitives.sort_copy(keys, sorted, 6, segments::strided_rows(2, 2, 3), up).wait();
    EXPECT(holds(sorted, {5, 9, 0, 2, 8, 0}));
    r.primitives.sort_pairs_copy(keys, values, sorted, moved, 6, rows, up).wait();
    EXPECT(holds(sorted, {5, 7, 9, 1, 2, 8}) && holds(moved, {1, 2, 0, 5, 3, 4}));
    r.primitives.segmented_argsort(keys, indices, 6, rows, up).wait();
    EXPECT(holds(indices, {1, 2, 0, 2, 0, 1}));
    r.primitives.sort_copy_with_indices(keys, sorted, indices, 6, segments::whole(), up).wait();
    EXPECT(holds(sorted, {1, 2, 5, 7, 8, 9}) && holds(indices, {5, 3, 1, 2, 4, 0}));
    r.primitives.segmented_sort_pairs(keys, values, 6, offsets_of(r, {1, 4, 4, 6}), up).wait();
    EXPECT(holds(keys, {9, 2, 5, 7, 1, 8}) && holds(values, {0, 3, 1, 2, 5, 4}));
}

static void widening(rig &r) {
    uint8_t *bytes = r.shared<uint8_t>({200, 100, 250});
    int *sums = r.shared<int>({0, 0, 0});
    r.primitives.scan_widening(bytes, sums, 3, xesync::scan<int>::inclusive().initial(-1000))
        .wait();
    EXPECT(holds(sums, {-800, -700, -450}));
    r.primitives.reduce_widening(bytes, 3, XESYNC_ADD, sums).wait();
    EXPECT(holds(sums, {550, -700}));
    float *totals = r.shared<float>({9, 9, 9});
    half *halves = r.shared<half>({60000, 60000, 0.5});
    r.primitives.segmented_reduce(halves, 3, offsets_of(r, {0, 2, 2, 3}), XESYNC_ADD, totals)
        .wait();
    EXPECT(holds(totals, {120000, 0, 0.5}));
}

// A plan is used again, but only if the call is the same in every way.
static void calls_that_differ_in_one_argument(rig &r) {
    uint32_t *input = r.shared<uint32_t>({1, 2, 3, 4, 5, 6}), *output = r.shared(words(6));
    const segments first = offsets_of(r, {0, 1, 6}), second = offsets_of(r, {0, 5, 6});
    const int *lengths = r.shared<int>({1, 2});
    const auto gives = [&](xesync::sycl_queue on, const segments &over, const words &expected) {
        std::fill_n(output, 6, 0);
        on.scan(input, output, 6, sum::inclusive().over(over)).wait();
        return holds(output, expected);
    };
    const half not_a_number = sycl::bit_cast<half>(uint16_t(0x7e00));
    half *keys = r.shared<half>({2, not_a_number, 1, 3}), *values = r.shared<half>({0, 0});
    int64_t *indices = r.shared<int64_t>({0, 0});
    const auto takes = [&](const top_k &which, const std::vector<int64_t> &expected) {
        r.primitives.top_k(keys, 4, segments::whole(), which, values, indices).wait();
        return holds(indices, expected);
    };
    for (int round = 0; round < 2; ++round) {
        EXPECT(gives(r.primitives, segments::whole(), {1, 3, 6, 10, 15, 21}));
        EXPECT(gives(r.primitives, segments::rows(2, 2), {1, 3, 3, 7, 0, 0}));
        EXPECT(gives(r.primitives, segments::rows(3, 2), {1, 3, 3, 7, 5, 11}));
        EXPECT(gives(r.primitives, segments::strided_rows(2, 2, 3), {1, 3, 0, 4, 9, 0}));
        EXPECT(gives(r.primitives, segments::rows(2, 3), {1, 3, 6, 4, 9, 15}));
        EXPECT(gives(r.primitives, first, {1, 2, 5, 9, 14, 20}));
        EXPECT(gives(r.primitives, second, {1, 3, 6, 10, 15, 6}));
        EXPECT(gives(r.primitives.with_length(lengths), segments::rows(3, 2), {1, 3, 0, 0, 0, 0}));
        EXPECT(
            gives(r.primitives.with_length(lengths + 1), segments::rows(3, 2), {1, 3, 3, 7, 0, 0}));

        EXPECT(takes(top_k::largest(2), {3, 0}) && takes(top_k::largest(2).unsorted(), {0, 3}));
        EXPECT(takes(top_k::largest(2).nan_largest(), {1, 3}));
        for (const half value : {half(1), half(2)}) {
            r.primitives.fill(values, 1, value).wait();
            EXPECT(values[0] == value);
        }
    }
}

static void bad_arguments_throw_from_the_call(rig &r) {
    const xesync_status invalid = XESYNC_ERROR_INVALID_ARGUMENT;
    uint32_t *keys = r.shared<uint32_t>({4, 3, 2, 1}), *values = r.shared(words(4)),
             *indices = r.shared(words(4));
    const int on_the_stack = 1;
    oneapi::command_graph graph = r.graph();
    graph.begin_recording(r.queue);
    EXPECT(throws(invalid, "needs 6",
                  [&] { r.primitives.segmented_sort(keys, 4, segments::rows(2, 3), up); }));
    EXPECT(throws(invalid, "overlaps", [&] {
        r.primitives.segmented_sort(keys, 4, segments::offsets(r.primitives.borrow(keys, 2)), up);
    }));
    EXPECT(throws(invalid, "overlaps", [&] { r.primitives.with_length(keys).sort(keys, 4); }));
    EXPECT(throws(invalid, "no USM allocation", [&] { r.primitives.with_length(&on_the_stack); }));
    EXPECT(throws(XESYNC_ERROR_TOO_LARGE, "room", [&] {
        r.primitives.top_k(keys, 2, segments::rows(2, 1), top_k::largest(2), values, indices);
    }));
    // The number of results would wrap round to 0.
    EXPECT(throws(XESYNC_ERROR_TOO_LARGE, "limit", [&] {
        r.primitives.top_k(keys, 4, offsets_of(r, {0, 2, 4}), top_k::largest(SIZE_MAX / 2 + 1),
                           values, indices);
    }));
    graph.end_recording();
    EXPECT(graph.get_nodes().empty());
}

static void bad_data_throws_from_the_wait(rig &r) {
    uint32_t *keys = r.shared<uint32_t>({4, 3, 2, 1});
    int *length = r.shared<int>({5});
    r.primitives.segmented_sort(keys, 4, offsets_of(r, {0, 3, 2}), up);
    EXPECT(wait_reports(r.primitives, "offsets fall"));
    r.primitives.wait();

    // The copies of a sycl_queue share their reports.
    r.primitives.with_length(length).sort(keys, 4).wait();
    EXPECT(throws(XESYNC_ERROR_DEVICE_ARGUMENT, "capacity",
                  [&] { r.primitives.throw_device_error(); }));
    EXPECT(holds(keys, {4, 3, 2, 1}));
    *length = 3;
    r.primitives.with_length(length).sort(keys, 4);
    r.primitives.wait();
    EXPECT(holds(keys, {2, 3, 4, 1}));
}

static void submit_has_the_length(rig &r) {
    uint32_t *keys = r.shared<uint32_t>({4, 3, 2, 1});
    const auto sort = [all = r.primitives.borrow(keys, 4)](const xesync::queue &on) {
        on.sort(all);
    };
    r.primitives.with_length(r.shared<int>({2})).submit(sort).wait();
    EXPECT(holds(keys, {3, 4, 2, 1}));
}

// Sorts and then sums the first `*used` segments of `data`.
struct pipeline {
    static constexpr size_t capacity = 30011, most_segments = 4;

    explicit pipeline(rig &r)
        : data(r.shared(words(capacity))), offsets(r.shared(std::vector<int>(most_segments + 1))),
          used(r.shared<int64_t>({0})) {}

    void submit(rig &r, const xesync::sycl_queue &primitives, const events &after) const {
        xesync::sycl_queue limited = primitives.with_length(used);
        const segments over = segments::offsets(primitives.borrow(offsets, most_segments + 1));
        const sycl::event last = limited.segmented_sort(data, capacity, over, up, after);
        limited.scan(data, data, capacity, sum::inclusive().over(over), r.after(last));
    }

    // Writes new input, and returns what the host makes of it.
    words load(uint32_t seed, const std::vector<int> &new_offsets, int64_t new_used) const {
        words expected = scrambled(capacity, seed);
        std::copy(expected.begin(), expected.end(), data);
        std::copy(new_offsets.begin(), new_offsets.end(), offsets);
        *used = new_used;
        for (int64_t i = 0; i < new_used; ++i) {
            const auto first = expected.begin() + offsets[i],
                       last = expected.begin() + offsets[i + 1];
            std::sort(first, last);
            std::partial_sum(first, last, first);
        }
        return expected;
    }

    uint32_t *data;
    int *offsets;
    int64_t *used;
};

// The offsets and the length are not there until both calls have returned.
static void calls_do_not_read_on_the_host(rig &r) {
    const pipeline work(r);
    const words expected = work.load(1, {0, 7, 7, 9000, 30011}, 4);
    work.load(2, {9, 8, 7, 6, 5}, -1);
    std::promise<void> go;
    const sycl::event loaded = r.queue.submit([&](sycl::handler &group) {
        group.host_task([work, gate = go.get_future().share()] {
            gate.wait();
            work.load(1, {0, 7, 7, 9000, 30011}, 4);
        });
    });
    work.submit(r, r.primitives, r.after(loaded));
    go.set_value();
    r.primitives.wait();
    EXPECT(holds(work.data, expected));
}

static void graphs_replay_on_new_offsets_and_lengths(rig &r) {
    const pipeline work(r);
    oneapi::command_graph graph = r.graph();
    graph.begin_recording(r.queue);
    work.submit(r, r.primitives, {});
    graph.end_recording();
    for (const oneapi::node &node : graph.get_nodes())
        EXPECT(node.get_type() == oneapi::node_type::kernel);

    auto replay = graph.finalize();
    const auto agrees = [&](const words &expected) {
        r.queue.ext_oneapi_graph(replay);
        r.primitives.wait();
        return holds(work.data, expected);
    };
    EXPECT(agrees(work.load(1, {0, 5, 300, 300, 30011}, 4)));
    EXPECT(agrees(work.load(2, {3, 20000, 20001, 25000, 30011}, 3)));
    work.load(3, {0, 1, 2, 3, 4}, -1);
    EXPECT(throws(XESYNC_ERROR_DEVICE_ARGUMENT, "negative", [&] { agrees({}); }));
    EXPECT(agrees(work.load(4, {0, 1, 2, 3, 4}, 0)));
    work.load(5, {0, 1, 2, 3, 4}, 4);
    work.offsets[4] = pipeline::capacity + 1;
    EXPECT(throws(XESYNC_ERROR_DEVICE_ARGUMENT, "past the end", [&] { agrees({}); }));
    EXPECT(agrees(work.load(6, {0, 30011, 0, 0, 0}, 1)));
}

// Kernels report a fault after their sycl_queue has gone, with the caller's scratch, so that
// nothing else is kept for them. The test driver ends the program if their word has been freed.
static void the_alarm_outlives_its_sycl_queue(rig &r) {
    uint32_t *data = r.shared<uint32_t>({1, 2}), *gate = r.shared(words(1));
    const int *too_long = r.shared<int>({3});
    xesync::sycl_queue sizing = r.primitives.dry_run();
    sizing.with_length<int>(nullptr).fill<uint32_t>(nullptr, 2, 0);
    const size_t bytes = sizing.scratch_bytes();
    const auto fill_on = [&](const xesync::sycl_queue &primitives, const events &after) {
        uint8_t *scratch = r.shared(std::vector<uint8_t>(bytes));
        return primitives.with_length(too_long)
            .with_scratch(scratch, bytes)
            .fill(data, 2, 0, after);
    };

    std::promise<void> go;
    {
        const xesync::sycl_queue primitives(r.queue);
        fill_on(primitives, r.after(held_write(r, go, gate, {1})));
        // Out of order, later calls overtake that one.
        for (int call = 0; call < 20 && !r.queue.is_in_order(); ++call)
            fill_on(primitives, {}).wait();
    }
    // A word that was not kept for the first call would be freed meanwhile.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    go.set_value();
    r.queue.wait();

    std::optional<oneapi::command_graph<oneapi::graph_state::executable>> replay;
    {
        oneapi::command_graph graph = r.graph();
        graph.begin_recording(r.queue);
        fill_on(xesync::sycl_queue(r.queue), {});
        graph.end_recording();
        replay = graph.finalize();
    }
    r.queue.ext_oneapi_graph(*replay);
    replay.reset();
    // Those faults belong to other sycl_queues.
    r.primitives.wait();
    EXPECT(holds(data, {1, 2}));
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (const bool in_order : {false, true}) {
        rig r(in_order ? sycl::property_list{sycl::property::queue::in_order()}
                       : sycl::property_list{});
        the_alarm_outlives_its_sycl_queue(r);
        graphs_replay_on_new_offsets_and_lengths(r);
        calls_do_not_read_on_the_host(r);
        bad_arguments_throw_from_the_call(r);
        bad_data_throws_from_the_wait(r);
        // Kernels are slow to build, so those that only these use are built for one queue.
        if (!in_order) {
            sorts(r);
            widening(r);
            calls_that_differ_in_one_argument(r);
            submit_has_the_length(r);
        }
        r.queue.wait_and_throw();
        EXPECT(!r.late_error);
        printf("%s, segments %s: passed\n",
               r.queue.get_device().get_info<sycl::info::device::name>().c_str(),
               in_order ? "in order" : "out of order");
    }
}
