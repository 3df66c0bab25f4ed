// What the peers that are timed by the host's clock share: the inputs of `xesync bench`, the
// sampling, and the command line.
//
// Usage: PEER DEVICE SEED NAME...
// DEVICE is the device's name. Prints "NAME MEDIAN_SECONDS" for each name that it has a peer for.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <type_traits>
#include <vector>

inline uint64_t hash(uint64_t seed, uint64_t index) {
    uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

template <class T> std::vector<T> uniform(uint64_t seed, size_t length) {
    std::vector<T> data(length);
    for (size_t i = 0; i < length; ++i) {
        const uint64_t bits = hash(seed, i);
        data[i] = std::is_floating_point_v<T> ? T((bits >> 40) / double(1 << 24)) : T(bits);
    }
    return data;
}

// Both `prepare` and `call` wait for the device. The first sample warms up.
template <class Prepare, class Call> double median_seconds(Prepare prepare, Call call) {
    std::vector<double> seconds(8);
    for (double &sample : seconds) {
        prepare();
        const auto start = std::chrono::steady_clock::now();
        call();
        sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(seconds.begin() + 1, seconds.end());
    return seconds[4];
}

template <class Peer> double run(Peer &peer, uint64_t seed, const std::string &name) {
    const size_t slash = name.rfind("/2^");
    if (slash == std::string::npos)
        return 0;
    const std::string family = name.substr(0, slash);
    const size_t length = size_t{1} << std::stoi(name.substr(slash + 3));
    if (family == "scan/u32")
        return peer.scan(uniform<uint32_t>(seed, length));
    if (family == "scan/f32")
        return peer.scan(uniform<float>(seed, length));
    if (family == "sort/keys-u32" || family == "sort/pairs-u32")
        return peer.sort(uniform<uint32_t>(seed, length), family == "sort/pairs-u32");
    return 0;
}

template <class Peer> int peer_main(int count, char **arguments) try {
    if (count < 3)
        return 2;
    Peer peer(arguments[1]);
    for (int index = 3; index < count; ++index) {
        if (const double seconds = run(peer, std::stoull(arguments[2]), arguments[index]))
            std::printf("%s %.9g\n", arguments[index], seconds);
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
