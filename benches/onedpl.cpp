// Times oneDPL on the inputs of `xesync bench`, on any SYCL device.
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>
#include <oneapi/dpl/numeric>
#include <sycl/sycl.hpp>

#include "host_peer.hpp"

class OneDpl {
  public:
    // SYCL lists Level Zero's devices before OpenCL's, as xesync does.
    explicit OneDpl(const std::string &name)
        : queue([&](const sycl::device &device) {
              return device.get_info<sycl::info::device::name>().rfind(name, 0) == 0 ? 1 : -1;
          }) {}

    template <class T> double scan(const std::vector<T> &data) {
        const auto input = upload(data), output = upload(data);
        const auto policy = oneapi::dpl::execution::make_device_policy(queue);
        return median_seconds([] {},
                              [&] {
                                  oneapi::dpl::inclusive_scan(
                                      policy, input.get(), input.get() + data.size(), output.get());
                                  queue.wait_and_throw();
                              });
    }

    double sort(const std::vector<uint32_t> &data, bool with_values) {
        const auto keys = upload(data), values = upload(data);
        uint32_t *const end = keys.get() + data.size();
        const auto policy = oneapi::dpl::execution::make_device_policy(queue);
        return median_seconds([&] { queue.copy(data.data(), keys.get(), data.size()).wait(); },
                              [&] {
                                  if (with_values)
                                      oneapi::dpl::stable_sort_by_key(policy, keys.get(), end,
                                                                      values.get());
                                  else
                                      oneapi::dpl::sort(policy, keys.get(), end);
                                  queue.wait_and_throw();
                              });
    }

  private:
    sycl::queue queue;

    template <class T> std::shared_ptr<T> upload(const std::vector<T> &data) {
        T *const memory = sycl::malloc_device<T>(data.size(), queue);
        if (!memory)
            throw std::bad_alloc();
        queue.copy(data.data(), memory, data.size()).wait();
        return {memory, [this](T *pointer) { sycl::free(pointer, queue); }};
    }
};

int main(int count, char **arguments) {
    return peer_main<OneDpl>(count, arguments);
}
