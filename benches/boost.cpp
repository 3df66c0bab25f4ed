// Times Boost.Compute on the inputs of `xesync bench`, on any OpenCL device.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/system.hpp>

#include "host_peer.hpp"

namespace compute = boost::compute;

class BoostCompute {
  public:
    explicit BoostCompute(const std::string &name)
        : device(compute::system::find_device(name)), context(device), queue(context, device) {}

    template <class T> double scan(const std::vector<T> &data) {
        compute::vector<T> input(data, queue), output(data, queue);
        return median_seconds([] {},
                              [&] {
                                  compute::inclusive_scan(input.begin(), input.end(),
                                                          output.begin(), queue);
                                  queue.finish();
                              });
    }

    double sort(const std::vector<uint32_t> &data, bool with_values) {
        compute::vector<uint32_t> keys(data, queue), values(data, queue);
        return median_seconds([&] { compute::copy(data.begin(), data.end(), keys.begin(), queue); },
                              [&] {
                                  if (with_values)
                                      compute::stable_sort_by_key(keys.begin(), keys.end(),
                                                                  values.begin(), queue);
                                  else
                                      compute::sort(keys.begin(), keys.end(), queue);
                                  queue.finish();
                              });
    }

  private:
    compute::device device;
    compute::context context;
    compute::command_queue queue;
};

int main(int count, char **arguments) {
    const int code = peer_main<BoostCompute>(count, arguments);
    // Boost's global cache of programs would be destroyed after the driver has shut down.
    std::fflush(stdout);
    std::_Exit(code);
}
