// Sorts uniform keys once with one of oneDPL's kernel templates, so that the interpreter can count
// what its passes execute. It exits with 1 if the result is wrong.
#include <oneapi/dpl/experimental/kernel_templates>
#include <sycl/sycl.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iostream>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

namespace kt = oneapi::dpl::experimental::kt;

constexpr bool ascending = true;
constexpr std::uint8_t radix_bits = 8;
// These are the keys of a work-item, and the work-items of a group.
using SyclShape = kt::kernel_param<12, 512>;
using EsimdShape = kt::kernel_param<96, 64>;
// Both templates count keys in 30 bits.
constexpr std::size_t max_length = (1 << 30) - 1;

// Returns 0 unless the text is a length that oneDPL takes.
static std::size_t read_length(std::string_view text) {
    std::size_t length = 0;
    const char *const end = text.data() + text.size();
    const bool is_number = std::from_chars(text.data(), end, length).ptr == end;
    return is_number && length <= max_length ? length : 0;
}

static void sort_on_device(std::vector<std::uint32_t> &keys, bool with_esimd) {
    sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
    const auto release = [&](std::uint32_t *pointer) {
        // After an exception, earlier kernels may still use the memory.
        queue.wait();
        sycl::free(pointer, queue);
    };
    const std::unique_ptr<std::uint32_t, decltype(release)> memory(
        sycl::malloc_device<std::uint32_t>(keys.size(), queue), release);
    if (!memory)
        throw std::bad_alloc();
    std::uint32_t *const first = memory.get(), *const last = first + keys.size();

    queue.copy(keys.data(), first, keys.size()).wait_and_throw();
    if (with_esimd)
        kt::gpu::esimd::radix_sort<ascending, radix_bits>(queue, first, last, EsimdShape());
    else
        kt::gpu::radix_sort<ascending, radix_bits>(queue, first, last, SyclShape());
    queue.copy(first, keys.data(), keys.size()).wait_and_throw();
}

int main(int count, char **arguments) {
    const std::string_view sort = count == 3 ? arguments[1] : "";
    const std::size_t length = count == 3 ? read_length(arguments[2]) : 0;
    if ((sort != "sycl" && sort != "esimd") || length == 0) {
        std::cerr << "usage: onedpl_passes sycl|esimd LENGTH, with a LENGTH from 1 to "
                  << max_length << '\n';
        return 2;
    }

    std::vector<std::uint32_t> keys(length);
    std::generate(keys.begin(), keys.end(), std::mt19937(1));
    std::vector<std::uint32_t> expected = keys;
    std::sort(expected.begin(), expected.end());

    try {
        sort_on_device(keys, sort == "esimd");
    } catch (const std::exception &error) {
        const auto *const of_sycl = dynamic_cast<const sycl::exception *>(&error);
        const bool is_build = of_sycl && of_sycl->code() == sycl::errc::build;
        std::cerr << "onedpl_passes: " << (is_build ? "a kernel does not build: " : "")
                  << error.what() << '\n';
        return 3;
    }

    const auto [found, wanted] = std::mismatch(keys.begin(), keys.end(), expected.begin());
    if (found == keys.end())
        return 0;
    std::cerr << "onedpl_passes: key " << found - keys.begin() << " is " << *found << ", not "
              << *wanted << '\n';
    return 1;
}
