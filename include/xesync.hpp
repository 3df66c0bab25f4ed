// xesync for C++17: owners for the handles of xesync.h, which describes each call.
//
// Errors are thrown as xesync::error. Copies of an object name the same thing, as copies of a
// std::shared_ptr do.
#ifndef XESYNC_HPP
#define XESYNC_HPP

#include "xesync.h"

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace xesync {

class error : public std::runtime_error {
  public:
    error(xesync_status status, const char *message)
        : std::runtime_error(message), status_(status) {}

    xesync_status status() const noexcept {
        return status_;
    }

  private:
    xesync_status status_;
};

// Throws unless a call of the C interface has worked.
inline void check(xesync_status status) {
    if (status != XESYNC_OK)
        throw error(status, xesync_last_error());
}

// Floats of 16 bits for a program that has no type of its own for them. They only hold the bits.
struct f16 {
    uint16_t bits;
};
struct bf16 {
    uint16_t bits;
};

namespace detail {

// The C interface's name for T if that is a float of 16 bits, and otherwise 0.
template <class T> inline constexpr xesync_type half_type = 0;
template <> inline constexpr xesync_type half_type<f16> = XESYNC_F16;
template <> inline constexpr xesync_type half_type<bf16> = XESYNC_BF16;

// Before version 13, GCC defines the macro on some targets where only C has the type.
#if defined(__FLT16_MANT_DIG__) && (defined(__clang__) || __GNUC__ >= 13 || defined(__SSE2__))
__extension__ typedef _Float16 native_f16;
template <> inline constexpr xesync_type half_type<native_f16> = XESYNC_F16;
#endif

template <class T> constexpr bool is_arithmetic = std::is_arithmetic_v<T> || half_type<T> != 0;

} // namespace detail

// A key with a value of the same size beside it, for an array of interleaved pairs.
template <class Key, class Value> struct alignas(2 * sizeof(Key)) pair {
    static_assert(detail::is_arithmetic<Key> && sizeof(Key) == sizeof(Value),
                  "a pair's key is a number, and its value is as large");
    Key key;
    Value value;
};

namespace detail {

template <class T> struct identity {
    using type = T;
};

// A parameter of this type converts its argument, and has no say in what T is.
template <class T> using given = typename identity<T>::type;

template <class T> constexpr xesync_type type_of(identity<T>) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= 0xffff,
                  "elements must be plain data, of less than 64 KiB");
    if constexpr (std::is_enum_v<T>)
        return type_of(identity<std::underlying_type_t<T>>{});
    else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8)
        return (std::is_signed_v<T> ? XESYNC_I8 : XESYNC_U8) + (sizeof(T) == 8 ? 3 : sizeof(T) / 2);
    else if constexpr (std::is_same_v<T, float>)
        return XESYNC_F32;
    else if constexpr (std::is_same_v<T, double>)
        return XESYNC_F64;
    else if constexpr (half_type<T> != 0)
        return half_type<T>;
    else
        return XESYNC_BYTES(sizeof(T));
}

template <class Key, class Value> constexpr xesync_type type_of(identity<pair<Key, Value>>) {
    return XESYNC_PAIR(type_of(identity<Key>{}));
}

// A wrong type does not compile.
template <class T> constexpr void need_number() {
    static_assert(type_of(identity<T>{}) <= XESYNC_BF16, "this takes integers or floats");
}

template <class T> constexpr void need_key() {
    static_assert(type_of(identity<T>{}) <= XESYNC_PAIR(XESYNC_BF16),
                  "this takes numbers or pairs");
}

template <class T> constexpr void need_movable() {
    static_assert(16 % sizeof(T) == 0, "elements must have 1, 2, 4, 8 or 16 bytes");
}

template <class T, size_t size> constexpr void need_integer() {
    static_assert(type_of(identity<T>{}) <= XESYNC_I64 && sizeof(T) == size,
                  "flags are integers of 1 byte, buckets of 4, and a count of 8");
}

template <class T> constexpr void need_index() {
    static_assert(type_of(identity<T>{}) <= XESYNC_I64 && sizeof(T) >= 4,
                  "indices, offsets and lengths are integers of 4 or 8 bytes");
}

template <class T, class Wide> constexpr void need_widening() {
    need_number<T>();
    need_number<Wide>();
    constexpr xesync_type from = type_of(identity<T>{}), to = type_of(identity<Wide>{});
    constexpr bool keeps_kind = (from >= XESYNC_F32) == (to >= XESYNC_F32);
    constexpr bool keeps_sign = from < XESYNC_I8 || to >= XESYNC_I8;
    static_assert(from == to || (sizeof(Wide) > sizeof(T) && keeps_kind && keeps_sign),
                  "the output has the input's type, or a wider one with all of its values");
}

// What `function` writes through its last parameter.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
    Result result{};
    check(function(arguments..., &result));
    return result;
}

template <class Raw, xesync_status (*destroy)(Raw *)> class handle {
  public:
    // Takes over a handle of the C interface.
    explicit handle(Raw *raw) : raw_(raw, destroy) {}

    Raw *get() const noexcept {
        return raw_.get();
    }

  private:
    std::shared_ptr<Raw> raw_;
};

// A buffer of any type.
using any_buffer = handle<xesync_buffer, xesync_buffer_destroy>;

} // namespace detail

// The C interface's name for T.
template <class T> constexpr xesync_type type = detail::type_of(detail::identity<T>{});

class device : public detail::handle<xesync_device, xesync_device_destroy> {
  public:
    using handle::handle;

    // "level_zero:0", "opencl:gpu" and so on. With null, the best that there is.
    static device select(const char *selector = nullptr) {
        return device(detail::ask<xesync_device *>(xesync_device_select, selector));
    }

    static std::vector<device> all() {
        std::vector<device> devices;
        for (size_t i = 0, count = detail::ask<size_t>(xesync_device_count); i < count; ++i)
            devices.emplace_back(detail::ask<xesync_device *>(xesync_device_get, i));
        return devices;
    }

    std::string text(xesync_device_text property) const {
        return detail::ask<const char *>(xesync_device_get_text, get(), property);
    }

    uint64_t number(xesync_device_number property) const {
        return detail::ask<uint64_t>(xesync_device_get_number, get(), property);
    }
};

template <class T> class buffer : public detail::handle<xesync_buffer, xesync_buffer_destroy> {
  public:
    // Takes over a handle whose elements are Ts.
    explicit buffer(xesync_buffer *raw) : handle(raw) {
        if (detail::ask<xesync_type>(xesync_buffer_get_type, raw) != type<T>)
            throw error(XESYNC_ERROR_INVALID_ARGUMENT, "the buffer holds another type");
    }

    size_t size() const {
        return detail::ask<size_t>(xesync_buffer_get_count, get());
    }

    buffer slice(size_t first, size_t count) const {
        return buffer(detail::ask<xesync_buffer *>(xesync_buffer_slice, get(), first, count));
    }
};

class context : public detail::handle<xesync_context, xesync_context_destroy> {
  public:
    using handle::handle;

    explicit context(const xesync::device &on)
        : handle(detail::ask<xesync_context *>(xesync_context_create, on.get())) {}

    static context borrow(xesync_backend backend, void *native_context, void *native_device) {
        return context(detail::ask<xesync_context *>(xesync_context_borrow, backend, native_context,
                                                     native_device));
    }

    xesync::device device() const {
        return xesync::device(detail::ask<xesync_device *>(xesync_context_get_device, get()));
    }

    template <class T> buffer<T> borrow_usm(const T *address, size_t count) const {
        return buffer<T>(detail::ask<xesync_buffer *>(xesync_buffer_borrow_usm, get(), type<T>,
                                                      const_cast<T *>(address), count));
    }

    template <class T> buffer<T> borrow_cl(void *memory, size_t count) const {
        return buffer<T>(
            detail::ask<xesync_buffer *>(xesync_buffer_borrow_cl, get(), type<T>, memory, count));
    }
};

// A module in both of its forms, as the header that `xesync compile` writes defines it.
struct kernel_code {
    const char *name;
    const void *spirv;
    size_t spirv_bytes;
    const char *source;
};

class kernel : public detail::handle<xesync_kernel, xesync_kernel_destroy> {
  public:
    using handle::handle;

    size_t max_group_size() const {
        return detail::ask<size_t>(xesync_kernel_get_max_group_size, get());
    }
};

class kernel_module : public detail::handle<xesync_module, xesync_module_destroy> {
  public:
    using handle::handle;

    kernel_module(const context &in, const kernel_code &code)
        : handle(detail::ask<xesync_module *>(xesync_module_load, in.get(), code.name, code.spirv,
                                              code.spirv_bytes, code.source)) {}

    xesync::kernel kernel(const char *name) const {
        return xesync::kernel(detail::ask<xesync_kernel *>(xesync_kernel_create, get(), name));
    }
};

// A kernel's argument: `count` Ts of local memory.
template <class T> struct local {
    size_t count;
};

// Two arguments: the memory that a slice is of, and the index of its first element.
template <class T> struct view {
    buffer<T> slice;
};
template <class T> view(buffer<T>) -> view<T>;

namespace detail {

class args : public handle<xesync_args, xesync_args_destroy> {
  public:
    template <class... Ts>
    explicit args(const Ts &...values) : handle(ask<xesync_args *>(xesync_args_create)) {
        (check(add(values)), ...);
    }

  private:
    template <class T> xesync_status add(const T &value) {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                      "pass plain data, a buffer, a view or local memory");
        return xesync_args_add_value(get(), &value, sizeof value);
    }
    template <class T> xesync_status add(const buffer<T> &whole) {
        return xesync_args_add_buffer(get(), whole.get());
    }
    template <class T> xesync_status add(const view<T> &part) {
        return xesync_args_add_view(get(), part.slice.get());
    }
    template <class T> xesync_status add(const local<T> &memory) {
        const bool fits = memory.count <= SIZE_MAX / sizeof(T);
        return xesync_args_add_local(get(), fits ? memory.count * sizeof(T) : SIZE_MAX);
    }
};

} // namespace detail

// How an array is divided into segments, each of which a call treats as an array of its own.
class segments {
  public:
    static segments whole() {
        return {};
    }
    static segments rows(size_t count, size_t length) {
        return strided_rows(count, length, length);
    }
    static segments strided_rows(size_t count, size_t length, size_t stride) {
        segments result;
        result.raw_ = xesync_segments{nullptr, count, length, stride};
        result.count_ = count;
        return result;
    }
    // Segment i reaches from offsets[i] up to offsets[i + 1]. The host never reads them.
    template <class Index> static segments offsets(const buffer<Index> &offsets) {
        detail::need_index<Index>();
        segments result;
        result.raw_ = xesync_segments{offsets.get(), 0, 0, 0};
        result.offsets_ = offsets;
        result.count_ = offsets.size() > 0 ? offsets.size() - 1 : 0;
        return result;
    }

    size_t count() const noexcept {
        return count_;
    }
    // It points into this object, or is null for the whole array.
    const xesync_segments *get() const noexcept {
        return raw_ ? &*raw_ : nullptr;
    }

  private:
    segments() = default;

    std::optional<xesync_segments> raw_;
    std::optional<detail::any_buffer> offsets_;
    size_t count_ = 1;
};

// Which keys of each segment to take: top_k::largest(50).unsorted().
class top_k {
  public:
    static top_k largest(size_t k) {
        return {k, XESYNC_DESCENDING};
    }
    static top_k smallest(size_t k) {
        return {k, XESYNC_ASCENDING};
    }

    [[nodiscard]] top_k nan_largest() const {
        return {k_, order_ | XESYNC_NAN_LARGEST};
    }
    [[nodiscard]] top_k unsorted() const {
        return {k_, order_ | XESYNC_UNSORTED};
    }

    size_t k() const noexcept {
        return k_;
    }
    xesync_order order() const noexcept {
        return order_;
    }

  private:
    top_k(size_t k, xesync_order order) : k_(k), order_(order) {}

    size_t k_;
    xesync_order order_;
};

template <class T>
class custom_op : public detail::handle<xesync_custom_op, xesync_custom_op_destroy> {
  public:
    using handle::handle;
};

// Which scan to do: scan<int>::exclusive(XESYNC_MAX).initial(0).
template <class T> class scan {
  public:
    static scan inclusive(xesync_op op = XESYNC_ADD) {
        detail::need_number<T>();
        return scan(op, std::nullopt, 0);
    }
    static scan exclusive(xesync_op op = XESYNC_ADD) {
        detail::need_number<T>();
        return scan(op, std::nullopt, 1);
    }
    static scan inclusive(const custom_op<T> &op) {
        return scan(0, op, 0);
    }
    static scan exclusive(const custom_op<T> &op) {
        return scan(0, op, 1);
    }

    scan &initial(const T &value) {
        initial_ = value;
        return *this;
    }
    scan &segments(const buffer<uint8_t> &heads) {
        heads_ = heads;
        return *this;
    }
    scan &over(const xesync::segments &segments) {
        over_ = segments;
        return *this;
    }
    scan &total(const buffer<T> &target) {
        total_ = target;
        return *this;
    }

    // It points into this object.
    xesync_scan_options options() const {
        xesync_scan_options options{};
        options.size = sizeof options;
        options.op = op_;
        options.exclusive = exclusive_;
        options.initial = initial_ ? &*initial_ : nullptr;
        options.heads = heads_ ? heads_->get() : nullptr;
        options.total = total_ ? total_->get() : nullptr;
        options.custom = custom_ ? custom_->get() : nullptr;
        options.segments = over_.get();
        return options;
    }

  private:
    scan(xesync_op op, std::optional<custom_op<T>> custom, uint32_t exclusive)
        : op_(op), exclusive_(exclusive), custom_(custom) {}

    xesync_op op_;
    uint32_t exclusive_;
    std::optional<custom_op<T>> custom_;
    std::optional<T> initial_;
    std::optional<buffer<uint8_t>> heads_;
    std::optional<buffer<T>> total_;
    xesync::segments over_ = xesync::segments::whole();
};

class report : public detail::handle<xesync_report, xesync_report_destroy> {
  public:
    using handle::handle;

    size_t tally(xesync_verdict verdict) const {
        return detail::ask<size_t>(xesync_report_get_tally, get(), verdict);
    }
    std::string json() const {
        return detail::ask<const char *>(xesync_report_get_json, get());
    }
    std::string table() const {
        return detail::ask<const char *>(xesync_report_get_table, get());
    }
};

// The device failed part-way through a run of tests.
class incomplete : public error {
  public:
    incomplete(const char *message, const report &so_far)
        : error(XESYNC_ERROR_INCOMPLETE, message), so_far_(so_far) {}

    const report &so_far() const noexcept {
        return so_far_;
    }

  private:
    report so_far_;
};

class queue : public detail::handle<xesync_queue, xesync_queue_destroy> {
  public:
    using handle::handle;

    // On the best device that there is, or the one in XESYNC_DEVICE.
    queue() : queue(xesync::context(device::select())) {}

    explicit queue(const xesync::context &in)
        : handle(detail::ask<xesync_queue *>(xesync_queue_create, in.get())) {}

    static queue borrow_ze_list(const xesync::context &in, void *list) {
        return queue(detail::ask<xesync_queue *>(xesync_queue_borrow_ze_list, in.get(), list));
    }
    static queue borrow_ze_queue(const xesync::context &in, void *native, uint32_t ordinal) {
        return queue(
            detail::ask<xesync_queue *>(xesync_queue_borrow_ze_queue, in.get(), native, ordinal));
    }
    // For an OpenCL program's own queue. A SYCL program uses xesync::sycl_queue, since SYCL holds
    // work back from its native queue.
    static queue borrow_cl(const xesync::context &in, void *native) {
        return queue(detail::ask<xesync_queue *>(xesync_queue_borrow_cl, in.get(), native));
    }

    // A queue whose primitives are checked and run nothing. Its zeros() take no memory, and its
    // scratch_bytes() is what the calls so far need, if they share one block.
    static queue dry_run(const xesync::context &in) {
        return queue(detail::ask<xesync_queue *>(xesync_queue_create_dry_run, in.get()));
    }
    // The same queue, but its primitives use `scratch`, aligned to 16 bytes, and allocate nothing.
    template <class T> queue with_scratch(const buffer<T> &scratch) const {
        return queue(detail::ask<xesync_queue *>(xesync_queue_with_scratch, get(), scratch.get()));
    }
    // The same queue, but its primitives take their length, or their number of segments, from the
    // one element of `length` when they run. Their buffers only give the capacity.
    template <class Index> queue with_length(const buffer<Index> &length) const {
        detail::need_index<Index>();
        return queue(detail::ask<xesync_queue *>(xesync_queue_with_length, get(), length.get()));
    }

    xesync::context context() const {
        return xesync::context(detail::ask<xesync_context *>(xesync_queue_get_context, get()));
    }
    void set_timeout(double seconds) const {
        check(xesync_queue_set_timeout(get(), seconds));
    }
    void wait() const {
        check(xesync_queue_wait(get()));
    }
    size_t scratch_bytes() const {
        return detail::ask<size_t>(xesync_queue_get_scratch_bytes, get());
    }
    void release_scratch() const {
        check(xesync_queue_release_scratch(get()));
    }

    template <class T> buffer<T> zeros(size_t count) const {
        return buffer<T>(detail::ask<xesync_buffer *>(xesync_buffer_create, get(), type<T>, count));
    }
    template <class T> buffer<T> upload(const T *data, size_t count) const {
        return buffer<T>(
            detail::ask<xesync_buffer *>(xesync_buffer_upload, get(), type<T>, data, count));
    }
    template <class T> buffer<T> upload(const std::vector<T> &data) const {
        return upload(data.data(), data.size());
    }
    template <class T> void write(const std::vector<T> &data, const buffer<T> &target) const {
        check(xesync_write(get(), data.data(), data.size(), target.get()));
    }
    template <class T> std::vector<T> read(const buffer<T> &source) const {
        std::vector<T> data(source.size());
        check(xesync_read(get(), source.get(), data.data(), data.size()));
        return data;
    }
    template <class T> void copy(const buffer<T> &source, const buffer<T> &target) const {
        check(xesync_copy(get(), source.get(), target.get()));
    }
    template <class T> void fill(const buffer<T> &target, const detail::given<T> &value) const {
        detail::need_movable<T>();
        check(xesync_fill(get(), target.get(), &value));
    }

    template <class K>
    void sort(const buffer<K> &keys, xesync_order order = XESYNC_ASCENDING) const {
        detail::need_key<K>();
        check(xesync_sort(get(), keys.get(), order));
    }
    template <class K, class V>
    void sort_pairs(const buffer<K> &keys, const buffer<V> &values,
                    xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_movable<V>();
        check(xesync_sort_pairs(get(), keys.get(), values.get(), order));
    }
    template <class K, class Index>
    void sort_with_indices(const buffer<K> &keys, const buffer<Index> &indices,
                           xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_index<Index>();
        check(xesync_sort_with_indices(get(), keys.get(), indices.get(), order));
    }
    template <class K, class Index>
    void argsort(const buffer<K> &keys, const buffer<Index> &indices,
                 xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_index<Index>();
        check(xesync_argsort(get(), keys.get(), indices.get(), order));
    }

    template <class K>
    void segmented_sort(const buffer<K> &keys, const segments &over,
                        xesync_order order = XESYNC_ASCENDING) const {
        detail::need_key<K>();
        check(xesync_segmented_sort(get(), keys.get(), over.get(), order));
    }
    template <class K, class V>
    void segmented_sort_pairs(const buffer<K> &keys, const buffer<V> &values, const segments &over,
                              xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_movable<V>();
        check(xesync_segmented_sort_pairs(get(), keys.get(), values.get(), over.get(), order));
    }
    template <class K, class Index>
    void segmented_argsort(const buffer<K> &keys, const buffer<Index> &indices,
                           const segments &over, xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_index<Index>();
        check(xesync_segmented_argsort(get(), keys.get(), indices.get(), over.get(), order));
    }
    template <class K>
    void sort_copy(const buffer<K> &keys, const buffer<K> &sorted,
                   const segments &over = segments::whole(),
                   xesync_order order = XESYNC_ASCENDING) const {
        detail::need_key<K>();
        check(xesync_sort_copy(get(), keys.get(), sorted.get(), over.get(), order));
    }
    template <class K, class V>
    void sort_pairs_copy(const buffer<K> &keys, const buffer<V> &values, const buffer<K> &sorted,
                         const buffer<V> &sorted_values, const segments &over = segments::whole(),
                         xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_movable<V>();
        check(xesync_sort_pairs_copy(get(), keys.get(), values.get(), sorted.get(),
                                     sorted_values.get(), over.get(), order));
    }
    template <class K, class Index>
    void sort_copy_with_indices(const buffer<K> &keys, const buffer<K> &sorted,
                                const buffer<Index> &indices,
                                const segments &over = segments::whole(),
                                xesync_order order = XESYNC_ASCENDING) const {
        detail::need_number<K>();
        detail::need_index<Index>();
        check(xesync_sort_copy_with_indices(get(), keys.get(), sorted.get(), indices.get(),
                                            over.get(), order));
    }
    template <class K, class Index>
    void top_k(const buffer<K> &keys, const segments &over, const xesync::top_k &which,
               const buffer<K> &values, const buffer<Index> &indices) const {
        detail::need_number<K>();
        detail::need_index<Index>();
        check(xesync_top_k(get(), keys.get(), over.get(), which.k(), which.order(), values.get(),
                           indices.get()));
    }

    template <class T> void inclusive_sum(const buffer<T> &data) const {
        detail::need_number<T>();
        check(xesync_inclusive_sum(get(), data.get()));
    }
    template <class T> void exclusive_sum(const buffer<T> &data) const {
        detail::need_number<T>();
        check(xesync_exclusive_sum(get(), data.get()));
    }
    template <class T>
    void scan(const buffer<T> &input, const buffer<T> &output, const xesync::scan<T> &which) const {
        const xesync_scan_options options = which.options();
        check(xesync_scan(get(), input.get(), output.get(), &options));
    }
    template <class T, class Wide>
    void scan_widening(const buffer<T> &input, const buffer<Wide> &output,
                       const xesync::scan<Wide> &which) const {
        detail::need_widening<T, Wide>();
        const xesync_scan_options options = which.options();
        check(xesync_scan(get(), input.get(), output.get(), &options));
    }
    template <class T>
    xesync::custom_op<T> custom_op(const kernel_module &from, const char *name) const {
        return xesync::custom_op<T>(detail::ask<xesync_custom_op *>(xesync_custom_op_create, get(),
                                                                    from.get(), name, type<T>));
    }
    template <class T> T reduce(const buffer<T> &input, xesync_op op = XESYNC_ADD) const {
        detail::need_number<T>();
        return detail::ask<T>(xesync_reduce, get(), input.get(), op);
    }
    template <class T>
    void reduce_into(const buffer<T> &input, xesync_op op, const buffer<T> &result) const {
        detail::need_number<T>();
        check(xesync_reduce_into(get(), input.get(), op, result.get()));
    }
    // The result's type comes first: reduce_widening<int64_t>(input).
    template <class Wide, class T>
    Wide reduce_widening(const buffer<T> &input, xesync_op op = XESYNC_ADD) const {
        detail::need_widening<T, Wide>();
        return detail::ask<Wide>(xesync_reduce_widening, get(), input.get(), op, type<Wide>);
    }
    template <class T, class Wide>
    void reduce_widening_into(const buffer<T> &input, xesync_op op,
                              const buffer<Wide> &result) const {
        detail::need_widening<T, Wide>();
        check(xesync_reduce_into(get(), input.get(), op, result.get()));
    }
    template <class T, class Wide>
    void segmented_reduce(const buffer<T> &input, const segments &over, xesync_op op,
                          const buffer<Wide> &output) const {
        detail::need_widening<T, Wide>();
        check(xesync_segmented_reduce(get(), input.get(), over.get(), op, output.get()));
    }

    template <class T, class Flag>
    size_t select(const buffer<T> &input, const buffer<Flag> &flags,
                  const buffer<T> &output) const {
        detail::need_movable<T>();
        detail::need_integer<Flag, 1>();
        return detail::ask<size_t>(xesync_select, get(), input.get(), flags.get(), output.get());
    }
    template <class T, class Flag, class Count>
    void select_into(const buffer<T> &input, const buffer<Flag> &flags, const buffer<T> &output,
                     const buffer<Count> &count) const {
        detail::need_movable<T>();
        detail::need_integer<Flag, 1>();
        detail::need_integer<Count, 8>();
        check(xesync_select_into(get(), input.get(), flags.get(), output.get(), count.get()));
    }
    template <class T, class Flag>
    void head_flags(const buffer<T> &input, const buffer<Flag> &heads,
                    xesync_compare compare = XESYNC_NOT_EQUAL) const {
        detail::need_number<T>();
        detail::need_integer<Flag, 1>();
        check(xesync_flags(get(), input.get(), compare, heads.get(), nullptr));
    }
    template <class T, class Flag>
    void tail_flags(const buffer<T> &input, const buffer<Flag> &tails,
                    xesync_compare compare = XESYNC_NOT_EQUAL) const {
        detail::need_number<T>();
        detail::need_integer<Flag, 1>();
        check(xesync_flags(get(), input.get(), compare, nullptr, tails.get()));
    }
    template <class T, class Flag>
    void head_and_tail_flags(const buffer<T> &input, const buffer<Flag> &heads,
                             const buffer<Flag> &tails,
                             xesync_compare compare = XESYNC_NOT_EQUAL) const {
        detail::need_number<T>();
        detail::need_integer<Flag, 1>();
        check(xesync_flags(get(), input.get(), compare, heads.get(), tails.get()));
    }
    template <class T>
    void adjacent_difference(const buffer<T> &input, const buffer<T> &output) const {
        detail::need_number<T>();
        check(xesync_adjacent_difference(get(), input.get(), output.get()));
    }
    template <class K, class Index>
    void bounds(const buffer<K> &sorted, xesync_search search, const buffer<Index> &buckets) const {
        static_assert(type<K> <= XESYNC_I64 ||
                          (type<K> > XESYNC_PAIR(0) && type<K> <= XESYNC_PAIR(XESYNC_I64)),
                      "keys must be integers");
        detail::need_integer<Index, 4>();
        check(xesync_bounds(get(), sorted.get(), search, buckets.get()));
    }

    // Each argument is plain data, a buffer, a view or local memory.
    template <class... Ts>
    void launch(const kernel &which, size_t groups, size_t group_size, const Ts &...values) const {
        check(xesync_launch(get(), which.get(), groups, group_size, detail::args(values...).get()));
    }

    report self_check(const std::vector<std::string> &filters = {}, uint64_t seed = 1,
                      double seconds = 1) const {
        return run(xesync_check, filters, seed, seconds);
    }
    report litmus_run(const std::vector<std::string> &paths = {}, uint64_t seed = 1,
                      double seconds = 1) const {
        return run(xesync_litmus_run, paths, seed, seconds);
    }

  private:
    report run(decltype(xesync_check) *function, const std::vector<std::string> &texts,
               uint64_t seed, double seconds) const {
        std::vector<const char *> pointers;
        for (const std::string &text : texts)
            pointers.push_back(text.c_str());
        xesync_report *raw = nullptr;
        const xesync_status status =
            function(get(), pointers.data(), pointers.size(), seed, seconds, &raw);
        const report result(raw);
        if (status == XESYNC_ERROR_INCOMPLETE)
            throw incomplete(xesync_last_error(), result);
        check(status);
        return result;
    }
};

class grid_barrier : public detail::handle<xesync_barrier, xesync_barrier_destroy> {
  public:
    using handle::handle;

    explicit grid_barrier(const queue &on)
        : handle(detail::ask<xesync_barrier *>(xesync_barrier_create, on.get())) {}

    void set_timeout(double seconds) {
        check(xesync_barrier_set_timeout(get(), seconds));
    }
    void set_max_groups(size_t groups) {
        check(xesync_barrier_set_max_groups(get(), groups));
    }
    size_t max_groups(size_t group_size) const {
        return detail::ask<size_t>(xesync_barrier_get_max_groups, get(), group_size);
    }
    template <class... Ts>
    void launch(const kernel &which, size_t group_size, const Ts &...values) {
        check(xesync_barrier_launch(get(), which.get(), group_size, detail::args(values...).get()));
    }
    // Returns how many groups took part in the last launch. It throws if one was missing.
    size_t wait() {
        return detail::ask<size_t>(xesync_barrier_wait, get());
    }
};

} // namespace xesync

#endif
