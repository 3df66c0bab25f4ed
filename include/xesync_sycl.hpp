// xesync for SYCL: the primitives on a sycl::queue and USM pointers, over Level Zero or OpenCL.
//
// Each call takes the events that it depends on, returns at once, and gives an event of its own.
// On an in-order queue it also keeps its place. A bad pointer throws xesync::error from the call;
// any later error goes to the queue's asynchronous handler.
#ifndef XESYNC_SYCL_HPP
#define XESYNC_SYCL_HPP

#include "xesync.hpp"

#include <dlfcn.h>
#include <sycl/sycl.hpp>
#include <utility>

#if SYCL_EXT_ONEAPI_BACKEND_LEVEL_ZERO
#include <sycl/ext/oneapi/backend/level_zero.hpp>
#endif

namespace xesync {

namespace detail {

// SYCL retains the OpenCL handles that it gives out. The loader is opened by name, so that programs
// need not link it.
inline void release_cl(const char *function, void *object) {
    if (void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
        reinterpret_cast<int32_t (*)(void *)>(dlsym(loader, function))(object);
        dlclose(loader);
    }
}

// An event that came at a time-out would let later work run over ours. So, like SYCL's own waits,
// this has none: it ends when the work does, or when the device is lost.
inline xesync_status finish(const queue &ours) {
    xesync_status status = XESYNC_ERROR_TIMEOUT;
    while (status == XESYNC_ERROR_TIMEOUT)
        status = xesync_queue_wait(ours.get());
    return status;
}

inline context borrow_context(const sycl::queue &from) {
    switch (from.get_backend()) {
    case sycl::backend::opencl: {
        constexpr sycl::backend backend = sycl::backend::opencl;
        const std::shared_ptr<void> native_context(
            sycl::get_native<backend>(from.get_context()),
            [](void *object) { release_cl("clReleaseContext", object); });
        const std::shared_ptr<void> native_device(
            sycl::get_native<backend>(from.get_device()),
            [](void *object) { release_cl("clReleaseDevice", object); });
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

} // namespace detail

// Make one for each sycl::queue and keep it: it holds the compiled kernels and the scratch memory.
// It may be destroyed while its work is pending.
class sycl_queue {
  public:
    using events = std::vector<sycl::event>;

    explicit sycl_queue(const sycl::queue &theirs)
        : theirs_(theirs), state_(std::make_shared<state>(theirs)) {}

    // For building modules and operators, and for settings. SYCL does not order work against it.
    const queue &inner() const {
        return state_->ours;
    }

    // `count` elements of a USM allocation, for submit().
    template <class T> buffer<T> borrow(const T *address, size_t count) const {
        return state_->in.borrow_usm(address, count);
    }

    // Calls `work(const xesync::queue &)` on one of SYCL's threads, once `after` have happened. The
    // event follows all that it enqueues. Several calls in one `work` cost less than one each.
    //
    // An out-of-order queue's native handle may be one list of several, and these back ends cannot
    // enqueue a native command. So the work runs on a queue of our own, inside a host task.
    template <class Work> sycl::event submit(Work work, const events &after = {}) {
        // Members go last first, so the buffers in `work` go before the context.
        struct task {
            std::shared_ptr<state> on;
            Work work;
        };
        // SYCL may keep a host task until the program ends, after the driver has gone. So the task
        // empties this when it runs.
        const auto pending = std::make_shared<std::optional<task>>(task{state_, std::move(work)});
        return theirs_.submit([&](sycl::handler &group) {
            group.depends_on(after);
            group.host_task([pending] {
                task own = std::move(**pending);
                pending->reset();
                try {
                    own.work(own.on->ours);
                } catch (...) {
                    detail::finish(own.on->ours);
                    throw;
                }
                check(detail::finish(own.on->ours));
            });
        });
    }

    template <class K> sycl::event sort(K *keys, size_t count, const events &after = {}) {
        return sort_by(keys, count, XESYNC_ASCENDING, after);
    }

    template <class K>
    sycl::event sort_by(K *keys, size_t count, xesync_order order, const events &after = {}) {
        return call(&queue::sort<K>, after, written(keys, count), order);
    }

    template <class K, class V>
    sycl::event sort_pairs(K *keys, V *values, size_t count, const events &after = {}) {
        return sort_pairs_by(keys, values, count, XESYNC_ASCENDING, after);
    }

    template <class K, class V>
    sycl::event sort_pairs_by(K *keys, V *values, size_t count, xesync_order order,
                              const events &after = {}) {
        return call(&queue::sort_pairs<K, V>, after, written(keys, count), written(values, count),
                    order);
    }

    template <class K, class Index>
    sycl::event argsort(const K *keys, Index *indices, size_t count, xesync_order order,
                        const events &after = {}) {
        return call(&queue::argsort<K, Index>, after, borrow(keys, count), written(indices, count),
                    order);
    }

    // In the scans, `output` may be `input`.
    template <class T>
    sycl::event inclusive_sum(const T *input, T *output, size_t count, const events &after = {}) {
        return scan(input, output, count, xesync::scan<T>::inclusive(), after);
    }

    template <class T>
    sycl::event exclusive_sum(const T *input, T *output, size_t count, const events &after = {}) {
        return scan(input, output, count, xesync::scan<T>::exclusive(), after);
    }

    template <class T>
    sycl::event scan(const T *input, T *output, size_t count, const xesync::scan<T> &which,
                     const events &after = {}) {
        return call(&queue::scan<T>, after, borrow(input, count), written(output, count), which);
    }

    // `result` is in USM too.
    template <class T>
    sycl::event reduce(const T *input, size_t count, xesync_op op, T *result,
                       const events &after = {}) {
        return call(&queue::reduce_into<T>, after, borrow(input, count), op, written(result, 1));
    }

    // `output` is apart from `input`, with room for all of it. `selected` is in USM too.
    template <class T, class Flag, class Count>
    sycl::event select(const T *input, const Flag *flags, size_t count, T *output, Count *selected,
                       const events &after = {}) {
        return call(&queue::select_into<T, Flag, Count>, after, borrow(input, count),
                    borrow(flags, count), written(output, count), written(selected, 1));
    }

    template <class T, class Flag>
    sycl::event head_flags(const T *input, Flag *heads, size_t count, xesync_compare compare,
                           const events &after = {}) {
        return call(&queue::head_flags<T, Flag>, after, borrow(input, count), written(heads, count),
                    compare);
    }

    template <class T, class Flag>
    sycl::event tail_flags(const T *input, Flag *tails, size_t count, xesync_compare compare,
                           const events &after = {}) {
        return call(&queue::tail_flags<T, Flag>, after, borrow(input, count), written(tails, count),
                    compare);
    }

    template <class K, class Index>
    sycl::event bounds(const K *sorted, size_t count, xesync_search search, Index *buckets,
                       size_t bucket_count, const events &after = {}) {
        return call(&queue::bounds<K, Index>, after, borrow(sorted, count), search,
                    written(buckets, bucket_count));
    }

  private:
    struct state {
        explicit state(const sycl::queue &from)
            : owner(from.get_context()), in(detail::borrow_context(from)), ours(in) {}

        sycl::context owner; // Keeps the native context alive.
        context in;
        queue ours;
    };

    template <class T> buffer<T> written(T *address, size_t count) const {
        static_assert(!std::is_const_v<T>, "an output cannot be const");
        return borrow(address, count);
    }

    template <class Method, class... Ts>
    sycl::event call(Method method, const events &after, const Ts &...values) {
        return submit([=](const queue &ours) { (ours.*method)(values...); }, after);
    }

    sycl::queue theirs_;
    std::shared_ptr<state> state_;
};

} // namespace xesync

#endif
