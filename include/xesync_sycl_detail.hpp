// How xesync_sycl.hpp submits a call's plan as SYCL kernels, and who owns its scratch memory and
// its alarm. Nothing here is for programs to name.
#ifndef XESYNC_SYCL_DETAIL_HPP
#define XESYNC_SYCL_DETAIL_HPP

#include "xesync.hpp"

#include <algorithm>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <numeric>
#include <sycl/ext/oneapi/bfloat16.hpp>
#include <sycl/sycl.hpp>
#include <utility>

#if SYCL_EXT_ONEAPI_BACKEND_LEVEL_ZERO
#include <sycl/ext/oneapi/backend/level_zero.hpp>
#endif

namespace xesync::detail {

// An empty kernel that owns something on the host. A graph's node keeps a copy of its kernel's
// function object, so a recorded one keeps its object alive for as long as any graph has the node.
// The device gets only the bytes, and does nothing with them.
class keep_alive {
  public:
    using owner = std::shared_ptr<void>;

#ifdef __SYCL_DEVICE_ONLY__
    explicit keep_alive(const owner &) {}
#else
    explicit keep_alive(const owner &object)
        : owner_(reinterpret_cast<uintptr_t>(new owner(object))) {}
    keep_alive(const keep_alive &other) : keep_alive(*reinterpret_cast<owner *>(other.owner_)) {}
    keep_alive &operator=(const keep_alive &) = delete;
    ~keep_alive() {
        delete reinterpret_cast<owner *>(owner_);
    }
#endif

    void operator()() const {}

  private:
    // A number, since SYCL would take a pointer for USM.
    [[maybe_unused]] uintptr_t owner_;
};

} // namespace xesync::detail

template <> struct sycl::is_device_copyable<xesync::detail::keep_alive> : std::true_type {};

namespace xesync::detail {

namespace oneapi = sycl::ext::oneapi::experimental;

template <> inline constexpr xesync_type half_type<sycl::half> = XESYNC_F16;
template <> inline constexpr xesync_type half_type<sycl::ext::oneapi::bfloat16> = XESYNC_BF16;

// The loader is opened by name, so that programs need not link it.
inline void call_cl(const char *function, void *object) {
    if (void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
        reinterpret_cast<int32_t (*)(void *)>(dlsym(loader, function))(object);
        dlclose(loader);
    }
}

// SYCL retains the OpenCL handles that it gives out, so they are released here.
inline context borrow_context(const sycl::queue &from) {
    switch (from.get_backend()) {
    case sycl::backend::opencl: {
        constexpr sycl::backend backend = sycl::backend::opencl;
        const std::shared_ptr<void> native_context(
            sycl::get_native<backend>(from.get_context()),
            [](void *object) { call_cl("clReleaseContext", object); });
        const std::shared_ptr<void> native_device(
            sycl::get_native<backend>(from.get_device()),
            [](void *object) { call_cl("clReleaseDevice", object); });
        return context::borrow(XESYNC_OPENCL, native_context.get(), native_device.get());
    }
#if SYCL_EXT_ONEAPI_BACKEND_LEVEL_ZERO
    case sycl::backend::ext_oneapi_level_zero: {
        constexpr sycl::backend backend = sycl::backend::ext_oneapi_level_zero;
        return context::borrow(XESYNC_LEVEL_ZERO, sycl::get_native<backend>(from.get_context()),
                               sycl::get_native<backend>(from.get_device()));
    }
#endif
    default:
        throw error(XESYNC_ERROR_UNSUPPORTED, "xesync needs a queue on Level Zero or OpenCL");
    }
}

inline bool is_recording(const sycl::queue &queue) {
    return queue.ext_oneapi_get_state() == oneapi::queue_state::recording;
}

inline bool has_happened(const sycl::event &event) {
    return event.get_info<sycl::info::event::command_execution_status>() ==
           sycl::info::event_command_status::complete;
}

// Keeps `object` until all of its `uses` have happened, and does not wait. A host task lets it go.
inline void keep_until(const sycl::queue &queue, const std::vector<sycl::event> &uses,
                       std::shared_ptr<void> object) {
    // SYCL may keep a host task until the program ends, after the driver has gone. So the task
    // empties this when it runs.
    const auto kept = std::make_shared<std::shared_ptr<void>>(std::move(object));
    // A queue that is recording would put the task into its graph.
    sycl::queue on =
        is_recording(queue) ? sycl::queue(queue.get_context(), queue.get_device()) : queue;
    on.submit([&](sycl::handler &group) {
        group.depends_on(uses);
        group.host_task([kept] { kept->reset(); });
    });
}

// Destroying a graph waits for its pending replays on Level Zero, but not on OpenCL. There, this
// gives an object whose destruction waits for all that SYCL has sent to the queue's device.
inline std::shared_ptr<void> finish_when_destroyed(const sycl::queue &queue) {
    if (queue.get_backend() != sycl::backend::opencl)
        return nullptr;
    const auto finish = [](void *native) {
        call_cl("clFinish", native);
        call_cl("clReleaseCommandQueue", native);
    };
    return {sycl::get_native<sycl::backend::opencl>(queue), finish};
}

// The sizes of the allocations that make up a call's scratch. There is one, unless it would be
// larger than SYCL allows.
using scratch_sizes = std::vector<size_t>;

inline scratch_sizes sizes_for(const queue &dry_run, size_t largest_allocation) {
    const size_t total = dry_run.scratch_bytes();
    if (total <= largest_allocation)
        return scratch_sizes(total > 0, total);
    scratch_sizes parts;
    while (size_t bytes =
               ask<size_t>(xesync_queue_get_scratch_part_bytes, dry_run.get(), parts.size()))
        parts.push_back(bytes);
    return parts;
}

// Device memory for the calls of one queue or one graph, which take turns to use it.
struct scratch_block {
    scratch_block(const sycl::queue &on, const context &in, const scratch_sizes &sizes)
        : sizes(sizes) {
        for (const size_t size : sizes) {
            memory.push_back(allocate(on, size));
            buffers.push_back(in.borrow_usm(memory.back().get(), size));
            handles.push_back(buffers.back().get());
        }
    }

    bool holds(const scratch_sizes &needed) const {
        return needed.size() <= sizes.size() &&
               std::equal(needed.begin(), needed.end(), sizes.begin(), std::less_equal<>());
    }

    bool is_idle() const {
        return !last_use || has_happened(*last_use);
    }

    scratch_sizes sizes;
    // Its deleters keep the native context alive, so it must go after `buffers`.
    std::vector<std::shared_ptr<uint8_t>> memory;
    std::vector<buffer<uint8_t>> buffers;
    std::vector<const xesync_buffer *> handles;
    // At first, that of the block which this one replaces, so that calls stay in order.
    std::optional<sycl::event> last_use;
    // For a graph's block. It goes first, so that the memory outlasts the replays.
    std::shared_ptr<void> replays;

  private:
    static std::shared_ptr<uint8_t> allocate(const sycl::queue &on, size_t size) {
        uint8_t *const address = sycl::malloc_device<uint8_t>(size, on);
        if (!address) {
            const std::string message = "SYCL cannot allocate " + std::to_string(size) +
                                        " bytes of scratch; free some device memory";
            throw error(XESYNC_ERROR_OUT_OF_MEMORY, message.c_str());
        }
        return {address, [owner = on.get_context()](uint8_t *start) { sycl::free(start, owner); }};
    }
};

// Gives each call its scratch. A block is freed only when no pending or recorded call can use it.
class scratch_pool {
  public:
    using block = std::shared_ptr<scratch_block>;

    const size_t largest_allocation;

    scratch_pool(const sycl::queue &on, const context &in)
        : largest_allocation(on.get_device().get_info<sycl::info::device::max_mem_alloc_size>()),
          on_(on), in_(in) {}
    scratch_pool(const scratch_pool &) = delete;
    scratch_pool &operator=(const scratch_pool &) = delete;

    ~scratch_pool() {
        try {
            release();
        } catch (const sycl::exception &) {
            // The queue takes no more work, as when its device is lost. The blocks are freed now.
        }
    }

    // For a call that runs now.
    block take(const scratch_sizes &sizes) {
        const bool fits = !blocks_.empty() && blocks_.back()->holds(sizes);
        free_idle(blocks_.end() - fits);
        if (!fits) {
            blocks_.push_back(allocate(sizes, blocks_.empty() ? nullptr : blocks_.back()));
            if (released_use_)
                blocks_.back()->last_use = std::exchange(released_use_, std::nullopt);
        }
        return blocks_.back();
    }

    // For a call that the queue is recording. The graph must come to own the block.
    block take_for_graph(const scratch_sizes &sizes) {
        const oneapi::command_graph<> graph = on_.ext_oneapi_get_graph();
        block latest = graph_.try_lock() == graph ? graph_block_.lock() : nullptr;
        if (!latest || !latest->holds(sizes)) {
            latest = allocate(sizes, latest);
            latest->replays = finish_when_destroyed(on_);
        }
        graph_ = sycl::ext::oneapi::weak_object<oneapi::command_graph<>>(graph);
        graph_block_ = latest;
        return latest;
    }

    size_t bytes() const {
        size_t total = 0;
        for (const block &each : blocks_)
            total = std::accumulate(each->sizes.begin(), each->sizes.end(), total);
        return total;
    }

    // Frees every block without waiting. A host task frees those that are still in use.
    void release() {
        free_idle(blocks_.end());
        if (blocks_.empty())
            return;
        std::vector<sycl::event> uses;
        for (const block &each : blocks_)
            uses.push_back(*each->last_use);
        keep_until(on_, uses, std::make_shared<std::vector<block>>(blocks_));
        released_use_ = blocks_.back()->last_use;
        blocks_.clear();
    }

  private:
    // An outgrown block that is still in use stays beside the new one. Growing by half then keeps
    // the sum of them all in proportion to the largest call.
    block allocate(const scratch_sizes &needed, const block &outgrown) const {
        if (!outgrown)
            return std::make_shared<scratch_block>(on_, in_, needed);
        scratch_sizes roomy = outgrown->sizes;
        roomy.resize(std::max(roomy.size(), needed.size()));
        for (size_t i = 0; i < needed.size(); ++i) {
            if (roomy[i] < needed[i])
                roomy[i] =
                    std::max(needed[i], std::min(roomy[i] + roomy[i] / 2, largest_allocation));
        }
        block grown;
        try {
            grown = std::make_shared<scratch_block>(on_, in_, roomy);
        } catch (const error &) {
            // The device may still have room for what the call needs.
            grown = std::make_shared<scratch_block>(on_, in_, needed);
        }
        grown->last_use = outgrown->last_use;
        return grown;
    }

    void free_idle(std::vector<block>::iterator end) {
        const auto is_idle = [](const block &each) { return each->is_idle(); };
        blocks_.erase(std::remove_if(blocks_.begin(), end, is_idle), end);
    }

    sycl::queue on_;
    context in_;
    // Calls use the last one. The others are outgrown, and wait for their work to finish.
    std::vector<block> blocks_;
    // The last use of a block that was released while it was busy.
    std::optional<sycl::event> released_use_;
    // The graph that was last recorded into, and the block that its calls share.
    sycl::ext::oneapi::weak_object<oneapi::command_graph<>> graph_;
    std::weak_ptr<scratch_block> graph_block_;
};

// The word in which kernels report a bad length or bad offsets. It is host USM, so reading it takes
// no command. It is freed only when no pending or recorded call can write it.
class alarm {
  public:
    alarm(const sycl::queue &on, const context &in)
        : on_(on), word_(allocate(on)), buffer_(in.borrow_usm(word_.get(), 1)) {}
    alarm(const alarm &) = delete;
    alarm &operator=(const alarm &) = delete;

    ~alarm() {
        try {
            forget_finished_uses();
            if (!uses_.empty())
                keep_until(on_, uses_, word_);
        } catch (const sycl::exception &) {
            // The queue takes no more work, as when its device is lost. The word is freed now.
        }
    }

    const xesync_buffer *get() const {
        return buffer_.get();
    }

    // What kernels have reported since this was last called, or 0.
    uint32_t take_fault() {
        // A plain 0 is not written back, since that could erase the report of a running kernel.
        if (__atomic_load_n(word_.get(), __ATOMIC_RELAXED) == 0)
            return 0;
        return __atomic_exchange_n(word_.get(), 0, __ATOMIC_RELAXED);
    }

    // Where a call that runs now is to keep its latest event. It is good until the next call.
    sycl::event &add_use() {
        // Calls with the caller's scratch may overlap, so the last event stands for all only in
        // order.
        if (on_.is_in_order()) {
            uses_.resize(1);
            return uses_[0];
        }
        // Asking only when the list has doubled keeps a long backlog from slowing each call down.
        if (uses_.size() >= 2 * unfinished_uses_ + 16)
            forget_finished_uses();
        return uses_.emplace_back();
    }

    // What a graph must own if it records a call that can write the word.
    std::shared_ptr<void> share_with_graph() const {
        // Members go last first, so the word outlasts the replays.
        struct share {
            std::shared_ptr<void> word, replays;
        };
        return std::make_shared<share>(share{word_, finish_when_destroyed(on_)});
    }

  private:
    static std::shared_ptr<uint32_t> allocate(const sycl::queue &on) {
        uint32_t *const address = sycl::malloc_host<uint32_t>(1, on);
        if (!address)
            throw error(XESYNC_ERROR_OUT_OF_MEMORY,
                        "SYCL cannot allocate the word of host USM in which kernels report a bad "
                        "length or bad offsets; free some host memory");
        *address = 0;
        return {address, [owner = on.get_context()](uint32_t *word) { sycl::free(word, owner); }};
    }

    void forget_finished_uses() {
        uses_.erase(std::remove_if(uses_.begin(), uses_.end(), has_happened), uses_.end());
        unfinished_uses_ = uses_.size();
    }

    sycl::queue on_;
    std::shared_ptr<uint32_t> word_;
    buffer<uint32_t> buffer_;
    std::vector<sycl::event> uses_;
    size_t unfinished_uses_ = 0;
};

// Builds each module once, as a SYCL kernel bundle.
class kernel_cache {
  public:
    const sycl::kernel &find(const sycl::queue &on, const xesync_step &step) {
        auto module = modules_.find(step.module_id);
        if (module == modules_.end())
            module = modules_.emplace(step.module_id, built{build(on, step), {}}).first;
        auto &[bundle, kernels] = module->second;
        auto kernel = kernels.find(step.kernel);
        if (kernel == kernels.end())
            kernel = kernels.emplace(step.kernel, bundle.ext_oneapi_get_kernel(step.kernel)).first;
        return kernel->second;
    }

  private:
    using executable = sycl::kernel_bundle<sycl::bundle_state::executable>;

    struct built {
        executable bundle;
        std::map<std::string, sycl::kernel, std::less<>> kernels;
    };

    static executable build(const sycl::queue &on, const xesync_step &step) try {
        const std::byte *const spirv = static_cast<const std::byte *>(step.spirv);
        auto source = oneapi::create_kernel_bundle_from_source(
            on.get_context(), oneapi::source_language::spirv,
            std::vector<std::byte>(spirv, spirv + step.spirv_bytes));
        return oneapi::build(source, {on.get_device()},
                             oneapi::properties{oneapi::build_options{step.build_options}});
    } catch (const sycl::exception &refusal) {
        const std::string message =
            std::string("SYCL cannot build the kernel ") + step.kernel + ": " + refusal.what();
        throw error(XESYNC_ERROR_BUILD, message.c_str());
    }

    std::map<uint64_t, built> modules_;
};

// A dry run's calls as launches, with all of their kernels built.
class launches {
  public:
    launches(const queue &dry_run, const xesync_buffer *const *scratch, size_t scratch_count,
             const xesync_buffer *alarm, const sycl::queue &on, kernel_cache &cache)
        : plan_(ask<xesync_plan *>(xesync_plan_create, dry_run.get(), scratch, scratch_count,
                                   alarm)) {
        kernels_.resize(ask<size_t>(xesync_plan_get_steps, plan_.get(), &steps_));
        for (size_t i = 0; i < size(); ++i)
            kernels_[i] = &cache.find(on, steps_[i]);
    }

    size_t size() const {
        return kernels_.size();
    }

    void add_to(sycl::handler &group, size_t index) const {
        const xesync_step &step = steps_[index];
        for (int i = 0; i < int(step.arg_count); ++i) {
            const xesync_step_arg &arg = step.args[i];
            if (arg.kind == XESYNC_STEP_POINTER)
                group.set_arg(i, const_cast<void *>(arg.value));
            else if (arg.kind == XESYNC_STEP_LOCAL)
                group.set_arg(i, sycl::local_accessor<std::byte>(arg.bytes, group));
            else
                group.set_arg(i, oneapi::raw_kernel_arg(arg.value, arg.bytes));
        }
        group.parallel_for(sycl::nd_range<1>(step.groups * step.group_size, step.group_size),
                           *kernels_[index]);
    }

  private:
    handle<xesync_plan, xesync_plan_destroy> plan_;
    const xesync_step *steps_ = nullptr;
    std::vector<const sycl::kernel *> kernels_;
};

// All that a call's plan depends on, as bytes. It is empty if an argument is of another kind than
// those below, and the call is then planned each time.
class call_key {
  public:
    template <class Method, class... Ts> explicit call_key(Method method, const Ts &...values) {
        bytes_.reserve(256);
        append(method);
        if (!(add(values) && ...))
            bytes_.clear();
    }

    const std::string &bytes() const {
        return bytes_;
    }

  private:
    template <class T> void append(const T &value) {
        bytes_.append(reinterpret_cast<const char *>(&value), sizeof value);
    }

    template <class T> bool add(const T &value) {
        if constexpr (is_arithmetic<T>)
            append(value);
        return is_arithmetic<T>;
    }
    bool add(const xesync_buffer *optional) {
        append(optional != nullptr);
        if (optional)
            append(ask<xesync_plan_key>(xesync_buffer_get_plan_key, optional));
        return true;
    }
    bool add(const xesync_segments *optional) {
        append(optional != nullptr);
        return !optional || (add(optional->offsets) && add(optional->rows) &&
                             add(optional->length) && add(optional->stride));
    }
    bool add(const segments &over) {
        return add(over.get());
    }
    bool add(const top_k &which) {
        return add(which.k()) && add(which.order());
    }
    template <class T> bool add(const buffer<T> &range) {
        return add(static_cast<const xesync_buffer *>(range.get()));
    }
    template <class T> bool add(const scan<T> &which) {
        const xesync_scan_options options = which.options();
        const T *const initial = static_cast<const T *>(options.initial);
        return !options.custom && add(options.op) && add(options.exclusive) && add(options.heads) &&
               add(options.total) && add(options.segments) && (!initial || add(*initial));
    }

    std::string bytes_;
};

// What the copies of a sycl_queue share. Threads may share it too.
class sycl_executor {
  public:
    explicit sycl_executor(const sycl::queue &on)
        : on_(on), in_order_(on.is_in_order()), in_(borrow_context(on)), scratch_(on, in_) {}

    const context &in() const {
        return in_;
    }

    const queue &inner() {
        const std::lock_guard lock(inner_mutex_);
        return inner_ ? *inner_ : inner_.emplace(in_);
    }

    size_t scratch_bytes() {
        const std::lock_guard lock(mutex_);
        return scratch_.bytes();
    }

    void release_scratch() {
        const std::lock_guard lock(mutex_);
        scratch_.release();
    }

    uint32_t take_fault() {
        const std::lock_guard lock(mutex_);
        return alarm_ ? alarm_->take_fault() : 0;
    }

    // Submits the call that `make_call` makes on a queue. `scratch` is the caller's, or null for
    // one of the pool's.
    template <class MakeCall>
    sycl::event run(const call_key &key, const MakeCall &make_call, const xesync_buffer *scratch,
                    const std::vector<sycl::event> &after) {
        // One call's launches are not mixed with another thread's.
        const std::lock_guard lock(mutex_);
        planned_call unkeyed, &call = key.bytes().empty() ? unkeyed : recall(key);
        std::optional<launches> &steps = call.steps;
        std::optional<queue> planned;
        const auto dry_run = [&]() -> const queue & {
            if (!planned)
                make_call(planned.emplace(queue::dry_run(in_)));
            return *planned;
        };
        if (!steps) {
            if (!scratch)
                call.sizes = sizes_for(dry_run(), scratch_.largest_allocation);
            call.has_alarm = ask<uint32_t>(xesync_queue_needs_alarm, dry_run().get());
            if (call.has_alarm && !alarm_)
                alarm_.emplace(on_, in_);
        }
        scratch_pool::block block;
        bool recorded = false;

        sycl::event last = on_.submit([&](sycl::handler &group) {
            // An event of a graph makes the queue start recording, so only now can we ask.
            group.depends_on(after);
            recorded = (call.has_alarm || !call.sizes.empty()) && is_recording(on_);
            if (!call.sizes.empty()) {
                block = recorded ? scratch_.take_for_graph(call.sizes) : scratch_.take(call.sizes);
                // Even an event that has happened slows a launch down.
                if (recorded ? block->last_use.has_value() : !in_order_ && !block->is_idle())
                    group.depends_on(*block->last_use);
            }
            if (!steps || call.block.lock() != block) {
                steps.emplace(dry_run(), block ? block->handles.data() : &scratch,
                              scratch ? 1 : call.sizes.size(),
                              call.has_alarm ? alarm_->get() : nullptr, on_, kernels_);
                call.block = block;
            }
            if (steps->size() > 0)
                steps->add_to(group, 0);
            else // An empty command group would not wait for an in-order queue's earlier work.
                group.single_task(keep_alive(nullptr));
        });
        sycl::event *const alarm_use = call.has_alarm && !recorded ? &alarm_->add_use() : nullptr;
        // It is noted before each further command, since submitting that may throw.
        const auto note_last_use = [&] {
            if (block)
                block->last_use = last;
            if (alarm_use)
                *alarm_use = last;
        };
        const auto then = [&](const auto &add_command) {
            note_last_use();
            last = on_.submit([&](sycl::handler &group) {
                if (!in_order_)
                    group.depends_on(last);
                add_command(group);
            });
        };
        for (size_t i = 1; i < steps->size(); ++i)
            then([&](sycl::handler &group) { steps->add_to(group, i); });
        // It comes after each call, since a graph may be destroyed while a replay is pending, and
        // SYCL then lets go of each node as soon as it has been sent to the device.
        if (recorded) {
            using owners = std::pair<keep_alive::owner, keep_alive::owner>;
            const auto kept = std::make_shared<owners>(
                block, call.has_alarm ? alarm_->share_with_graph() : nullptr);
            then([&](sycl::handler &group) { group.single_task(keep_alive(kept)); });
        }
        note_last_use();
        return last;
    }

  private:
    struct planned_call {
        // What it needs of the pool.
        scratch_sizes sizes;
        bool has_alarm = false;
        // The pool's block that the steps point into, if there is one.
        std::weak_ptr<scratch_block> block;
        std::optional<launches> steps;
    };

    // Planning is a quarter of what a small call costs, and programs repeat their calls.
    planned_call &recall(const call_key &key) {
        constexpr size_t most_plans = 256;
        if (plans_.size() >= most_plans)
            plans_.clear();
        return plans_[key.bytes()];
    }

    // It keeps the native context alive, so it must go last.
    sycl::queue on_;
    bool in_order_;
    context in_;
    std::mutex mutex_;
    kernel_cache kernels_;
    std::map<std::string, planned_call> plans_;
    scratch_pool scratch_;
    // The first call that needs it makes it.
    std::optional<alarm> alarm_;
    std::mutex inner_mutex_;
    std::optional<queue> inner_;
};

} // namespace xesync::detail

#endif
