// The SYCL header, on an in-order and an out-of-order queue of the default device.
// Usage: sycl SPIRV [--only-launch | --small-allocations]
// SPIRV is the module of kernels.cl. With the first option, the driver has no card and runs
// nothing. With the second, it has been given a low limit on the size of an allocation.
#include "sycl_rig.hpp"

#include <fstream>
#include <thread>

static void every_call(rig &r) {
    xesync::sycl_queue &primitives = r.primitives;
    uint32_t *keys = r.shared<uint32_t>({2, 0, 2, 1}), *other = r.shared(words(4));
    uint8_t *heads = r.shared<uint8_t>({9, 9, 9, 9}), *tails = r.shared<uint8_t>({9, 9, 9, 9});
    size_t *count = r.shared<size_t>({0});
    primitives.argsort(keys, other, 4, XESYNC_DESCENDING).wait();
    EXPECT(holds(other, {0, 2, 3, 1}));
    primitives.sort_with_indices(keys, other, 4, XESYNC_DESCENDING).wait();
    EXPECT(holds(keys, {2, 2, 1, 0}) && holds(other, {0, 2, 3, 1}));
    primitives.sort_pairs(keys, other, 4).wait();
    EXPECT(holds(other, {1, 3, 0, 2}));
    primitives.bounds(keys, 4, XESYNC_COUNT, other + 1, 3).wait();
    EXPECT(holds(other, {1, 1, 1, 2}));
    primitives.head_and_tail_flags(keys, heads, tails, 4, XESYNC_NOT_EQUAL).wait();
    EXPECT(holds<uint8_t>(heads, {1, 1, 1, 0}) && holds<uint8_t>(tails, {1, 1, 0, 1}));
    primitives.tail_flags(keys, tails, 4, XESYNC_EQUAL).wait();
    EXPECT(holds<uint8_t>(tails, {0, 0, 1, 1}));
    const sycl::event flagged = primitives.head_flags(keys, heads, 4, XESYNC_EQUAL);
    primitives.select(keys, heads, 4, other, count, r.after(flagged)).wait();
    EXPECT(holds<size_t>(count, {2}) && holds(other, {0, 2}));
    // This one has an alarm in the host's memory.
    primitives.with_length(r.shared<uint32_t>({4})).sort_by(keys, 4, XESYNC_DESCENDING).wait();
    EXPECT(holds(keys, {2, 2, 1, 0}));
    primitives.sort(keys, 4).wait();
    primitives.reduce(keys, 4, XESYNC_ADD, other).wait();
    EXPECT(holds(other, {5}));
    primitives.fill(keys, 2, 7).wait();
    auto segmented = xesync::scan<uint32_t>::exclusive().initial(1);
    segmented.segments(primitives.borrow(heads, 4)).total(primitives.borrow(other, 1));
    primitives.scan(keys, keys, 4, segmented).wait();
    EXPECT(holds(keys, {1, 8, 15, 1}) && holds(other, {3}));
    primitives.adjacent_difference(keys, other, 3).wait();
    EXPECT(holds(other, {1, 7, 7}));
}

// A plan is used again, but only if the call is the same in every way.
static void calls_that_differ_in_one_argument(rig &r) {
    using scan = xesync::scan<uint32_t>;
    uint32_t *input = r.shared<uint32_t>({3, 1, 2, 5}), *output = r.shared(words(4));
    const auto gives = [&](const uint32_t *from, size_t count, const scan &which, words expected) {
        std::fill_n(output, 3, 0);
        r.primitives.scan(from, output, count, which).wait();
        return holds(output, expected);
    };
    for (int round = 0; round < 2; ++round) {
        EXPECT(gives(input, 3, scan::inclusive(), {3, 4, 6}));
        EXPECT(gives(input, 2, scan::inclusive(), {3, 4, 0}));
        EXPECT(gives(input + 1, 3, scan::inclusive(), {1, 3, 8}));
        EXPECT(gives(input, 3, scan::exclusive(), {0, 3, 4}));
        EXPECT(gives(input, 3, scan::inclusive(XESYNC_MAX), {3, 3, 3}));
        EXPECT(gives(input, 3, scan::inclusive().initial(1), {4, 5, 7}));
        EXPECT(gives(input, 3, scan::inclusive().initial(2), {5, 6, 8}));
        EXPECT(gives(input, 2, scan::inclusive().total(r.primitives.borrow(output + 2, 1)),
                     {3, 4, 4}));
        // The plans of the first round point into this scratch.
        r.primitives.release_scratch();
    }
    for (uint32_t value = 0; value < 300; ++value) {
        r.primitives.fill(output, 1, value).wait();
        EXPECT(holds(output, {value}));
    }
}

static void own_operator(rig &r, const std::string &spirv) {
    struct step {
        uint32_t factor, term, count;
    };
    const xesync::queue &inner = r.primitives.inner();
    const xesync::kernel_module module(inner.context(),
                                       {"kernels", spirv.data(), spirv.size(), nullptr});
    step *steps = r.shared(std::vector<step>(many, {1, 2, 1}));
    steps[many - 1].factor = 3;
    const auto which = xesync::scan<step>::inclusive(inner.custom_op<step>(module, "steps"));
    r.primitives.scan(steps, steps, many, which).wait();
    EXPECT(steps[many - 1].term == (many - 1) * 2 * 3 + 2 && steps[many - 1].count == many);
}

// While the calls are held back, their scratch is outgrown and their sycl_queue is destroyed.
static void calls_keep_their_place(rig &r) {
    uint32_t *data = r.shared(words(4 * many)), *copy = r.shared(words(4));
    words expected = scrambled(4 * many, 1);
    std::promise<void> go;
    sycl::event last = held_write(r, go, data, expected);
    {
        xesync::sycl_queue primitives(r.queue);
        for (const size_t count : {many, 4 * many}) {
            last = primitives.inclusive_sum(data, data, count, r.after(last));
            std::partial_sum(expected.begin(), expected.begin() + count, expected.begin());
        }
    }
    // The compiler of Debian 12's GPU driver crashes on the code of a `parallel_for` over a range.
    last = r.queue.single_task(r.after(last), [=] { std::copy(data, data + 4, copy); });
    go.set_value();
    last.wait();
    EXPECT(holds(data, expected) && std::equal(copy, copy + 4, data));
}

static void an_empty_call_keeps_its_place(rig &r) {
    uint32_t *data = r.shared(words(1));
    std::promise<void> go;
    sycl::event last = held_write(r, go, data, {6});
    last = r.queue.single_task(r.after(last), [=] { *data *= 7; });
    last = r.primitives.sort<uint32_t>(nullptr, 0, r.after(last));
    EXPECT(last.get_info<sycl::info::event::command_execution_status>() !=
           sycl::info::event_command_status::complete);
    go.set_value();
    last.wait();
    EXPECT(*data == 42);
}

static void calls_take_turns_on_the_scratch(rig &r) {
    uint32_t *first = r.shared(words(many)), *second = r.shared(scrambled(many, 2));
    std::promise<void> go;
    r.primitives.sort(first, many, r.after(held_write(r, go, first, scrambled(many, 1))));
    sycl::event last = r.primitives.sort(second, many);
    go.set_value();
    last.wait();
    EXPECT(holds(first, sorted(scrambled(many, 1))) && holds(second, sorted(scrambled(many, 2))));

    EXPECT(r.primitives.scratch_bytes() >= many * sizeof *first);
    r.primitives.release_scratch();
    EXPECT(r.primitives.scratch_bytes() == 0);
}

// No event joins the calls. Each has other scratch than the one before it.
static void calls_stay_in_order_when_the_scratch_changes(rig &r) {
    uint32_t *data = r.shared(words(many));
    std::promise<void> go;
    r.primitives.release_scratch();
    const sycl::event written = held_write(r, go, data, scrambled(many, 1));
    r.primitives.inclusive_sum(data, data, many, r.after(written));
    r.primitives.sort(data, many);
    r.primitives.release_scratch();
    sycl::event last = r.primitives.inclusive_sum(data, data, many);
    // A call that was not held back would run meanwhile.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    go.set_value();
    last.wait();
    EXPECT(holds(data, sums(sorted(sums(scrambled(many, 1))))));
}

// The keys and the values each fit into one allocation, and their scratch does not.
static void scratch_may_be_larger_than_one_allocation(rig &r) {
    const size_t limit = r.queue.get_device().get_info<sycl::info::device::max_mem_alloc_size>();
    const size_t count = limit / 6;
    EXPECT(limit <= 64 << 20 && !sycl::malloc_device(limit + 1, r.queue));
    const words input = scrambled(count, 7);
    uint32_t *keys = r.shared(input), *values = r.shared(input), *few = r.shared<uint32_t>({2, 1});
    r.primitives.sort_pairs(keys, values, count);
    r.primitives.sort_pairs(few, r.shared(words(2)), 2).wait();
    EXPECT(holds(keys, sorted(input)) && holds(values, sorted(input)) && holds(few, {1, 2}));
    EXPECT(r.primitives.scratch_bytes() > limit);
}

static void threads_share_a_queue(rig &r) {
    std::vector<std::thread> threads;
    for (uint32_t seed = 0; seed < 3; ++seed) {
        const size_t count = many + seed * 1000;
        threads.emplace_back([&r, count, seed, data = r.shared(scrambled(count, seed))] {
            words expected = scrambled(count, seed);
            events last;
            for (int round = 0; round < 8; ++round) {
                last = {r.primitives.inclusive_sum(data, data, count, last)};
                expected = sums(expected);
            }
            last[0].wait();
            EXPECT(holds(data, expected));
        });
    }
    for (std::thread &thread : threads)
        thread.join();
}

static void own_scratch(rig &r) {
    uint32_t *keys = r.shared(scrambled(many, 3));
    xesync::sycl_queue sizing = r.primitives.dry_run(), with_nulls = r.primitives.dry_run();
    sizing.sort(keys, many);
    with_nulls.sort<uint32_t>(nullptr, many);
    const size_t bytes = sizing.scratch_bytes();
    EXPECT(bytes >= many * sizeof *keys && bytes == with_nulls.scratch_bytes());

    r.primitives.release_scratch();
    uint8_t *scratch = r.shared(std::vector<uint8_t>(bytes, 0xff));
    EXPECT(throws(XESYNC_ERROR_INVALID_ARGUMENT, "scratch",
                  [&] { r.primitives.with_scratch(scratch, bytes / 2).sort(keys, many); }));
    r.queue.wait();
    EXPECT(holds(keys, scrambled(many, 3)));
    r.primitives.with_scratch(scratch, bytes).sort(keys, many).wait();
    EXPECT(holds(keys, sorted(scrambled(many, 3))) && r.primitives.scratch_bytes() == 0);
}

static void bad_arguments_throw_from_the_call(rig &r) {
    uint32_t *keys = r.shared(words(4));
    words plain(4);
    const xesync_status invalid = XESYNC_ERROR_INVALID_ARGUMENT;
    EXPECT(throws(invalid, "overlaps", [&] { r.primitives.inclusive_sum(keys, keys + 1, 3); }));
    EXPECT(throws(invalid, "no USM allocation", [&] { r.primitives.sort(plain.data(), 4); }));
    EXPECT(throws(invalid, "null", [&] { r.primitives.sort<uint32_t>(nullptr, 4); }));
    EXPECT(throws(invalid, "order", [&] { r.primitives.sort_by(keys, 4, 77); }));
    EXPECT(throws(XESYNC_ERROR_TOO_LARGE, "borrow", [&] { r.primitives.sort(keys, 1 << 30); }));

    // A short sort needs no scratch, and so does not look at it.
    uint32_t *long_keys = r.shared(words(many));
    uint8_t *on_host = sycl::malloc_host<uint8_t>(1 << 20, r.queue);
    EXPECT(throws(invalid, "host allocation",
                  [&] { r.primitives.with_scratch(on_host, 1 << 20).sort(long_keys, many); }));
    sycl::free(on_host, r.queue);

    // SYCL would neither wait for inner() to write this buffer, nor keep it alive.
    const auto total = r.primitives.inner().zeros<uint32_t>(1);
    EXPECT(throws(invalid, "not borrowed", [&] {
        r.primitives.scan(keys, keys, 4, xesync::scan<uint32_t>::inclusive().total(total));
    }));

    // For a GPU, SYCL and the driver keep freed memory in pools, where it still counts as USM.
    if (!r.queue.get_device().is_cpu())
        return;
    uint32_t *freed = sycl::malloc_shared<uint32_t>(4, r.queue);
    r.primitives.inclusive_sum(freed, freed, 4).wait();
    sycl::free(freed, r.queue);
    EXPECT(
        throws(invalid, "no USM allocation", [&] { r.primitives.inclusive_sum(freed, freed, 4); }));
}

// Each replay has new data, and runs beside a call that is not recorded.
static void graphs_replay(rig &r) {
    uint32_t *data = r.shared(words(many)), *other = r.shared(words(many));
    oneapi::command_graph graph = r.graph();
    graph.begin_recording(r.queue);
    const sycl::event last = r.primitives.sort(data, many);
    r.primitives.inclusive_sum(data, data, many, r.after(last));
    graph.end_recording();
    for (const oneapi::node &node : graph.get_nodes())
        EXPECT(node.get_type() == oneapi::node_type::kernel);
    r.primitives.release_scratch();

    auto replay = graph.finalize();
    for (uint32_t seed = 0; seed < 5; ++seed) {
        const words input = scrambled(many, seed);
        for (uint32_t *target : {data, other})
            std::copy(input.begin(), input.end(), target);
        r.queue.ext_oneapi_graph(replay);
        r.primitives.inclusive_sum(other, other, many);
        r.queue.wait();
        EXPECT(holds(data, sums(sorted(input))) && holds(other, sums(input)));
    }
}

// The queue starts recording through an event. Before the replay has ended, the sycl_queue and both
// forms of the graph are gone.
static void a_graph_owns_its_scratch(rig &r) {
    uint32_t *data = r.shared(scrambled(many, 4)), *other = r.shared(scrambled(many, 5));
    std::optional<oneapi::command_graph<oneapi::graph_state::executable>> replay;
    {
        xesync::sycl_queue primitives(r.queue);
        primitives.inclusive_sum(other, other, many);
        sycl::queue first(r.queue.get_context(), r.queue.get_device());
        oneapi::command_graph graph = r.graph();
        graph.begin_recording(first);
        primitives.inclusive_sum(data, data, many, {first.single_task([=] { data[0] = 9; })});
        primitives.release_scratch();
        graph.end_recording();
        replay = graph.finalize();
    }
    r.queue.ext_oneapi_graph(*replay);
    replay.reset();
    r.queue.wait();
    words input = scrambled(many, 4);
    input[0] = 9;
    EXPECT(holds(data, sums(input)) && holds(other, sums(scrambled(many, 5))));
}

// This is what recorded scratch relies on, both to last and to be freed.
static void a_node_keeps_its_object_until_the_last_graph_goes(rig &r) {
    std::weak_ptr<int> seen;
    std::optional<oneapi::command_graph<oneapi::graph_state::executable>> replay;
    {
        const auto object = std::make_shared<int>();
        seen = object;
        oneapi::command_graph graph = r.graph();
        graph.add([&](sycl::handler &in) { in.single_task(xesync::detail::keep_alive(object)); });
        replay = graph.finalize();
    }
    EXPECT(!seen.expired());
    replay.reset();
    EXPECT(seen.expired());
}

static void submit_runs_in_a_host_task(rig &r) {
    uint32_t *data = r.shared(scrambled(many, 6));
    const auto buffer = r.primitives.borrow(data, many);
    const auto sum = [=](const xesync::queue &on) { on.inclusive_sum(buffer); };
    // The event must follow the work even if a wait for it times out.
    r.primitives.inner().set_timeout(0.001);
    const sycl::event last = r.primitives.submit(sum, r.after(r.primitives.sort(data, many)));
    r.primitives.inclusive_sum(data, data, many, r.after(last)).wait();
    EXPECT(holds(data, sums(sums(sorted(scrambled(many, 6))))));

    r.primitives.submit([=](const xesync::queue &on) { on.sort(buffer, 77); });
    r.queue.wait_and_throw();
    const std::exception_ptr late = std::exchange(r.late_error, nullptr);
    EXPECT(late &&
           throws(XESYNC_ERROR_INVALID_ARGUMENT, "order", [&] { std::rethrow_exception(late); }));

    oneapi::command_graph graph = r.graph();
    graph.begin_recording(r.queue);
    EXPECT(throws(XESYNC_ERROR_UNSUPPORTED, "cannot record", [&] { r.primitives.submit(sum); }));
    graph.end_recording();
    EXPECT(graph.get_nodes().empty());
}

int main(int count, char **arguments) {
    EXPECT(count > 1);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    std::ifstream file(arguments[1], std::ios::binary);
    const std::string spirv{std::istreambuf_iterator<char>(file), {}};
    const std::string option = count > 2 ? arguments[2] : "";
    has_results = option != "--only-launch";
    if (option == "--small-allocations") {
        rig r({});
        scratch_may_be_larger_than_one_allocation(r);
        puts("small allocations: passed");
        return 0;
    }

    for (const bool in_order : {false, true}) {
        rig r(in_order ? sycl::property_list{sycl::property::queue::in_order()}
                       : sycl::property_list{});
        graphs_replay(r);
        // Kernels are slow to build, so those that only these use are built for one queue.
        if (!in_order)
            every_call(r);
        if (!in_order && has_results) {
            calls_that_differ_in_one_argument(r);
            own_operator(r, spirv);
        }
        if (has_results) {
            calls_keep_their_place(r);
            an_empty_call_keeps_its_place(r);
            calls_take_turns_on_the_scratch(r);
            calls_stay_in_order_when_the_scratch_changes(r);
            threads_share_a_queue(r);
            own_scratch(r);
            bad_arguments_throw_from_the_call(r);
            a_graph_owns_its_scratch(r);
            a_node_keeps_its_object_until_the_last_graph_goes(r);
            submit_runs_in_a_host_task(r);
        }
        r.queue.wait_and_throw();
        EXPECT(!r.late_error);
        printf("%s, %s: passed\n",
               r.queue.get_device().get_info<sycl::info::device::name>().c_str(),
               in_order ? "in order" : "out of order");
    }
}
