// Draws a token from each row of f16 logits, by top-k and then top-p sampling. The four steps are
// recorded once in a SYCL graph, and replayed on new logits. The host checks every token.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>
#include <xesync_sycl.hpp>

namespace oneapi = sycl::ext::oneapi::experimental;

constexpr size_t rows = 4, vocabulary = 32000, k = 50;
constexpr float temperature = 0.8f, top_p = 0.9f;

// All of them are USM.
struct arrays {
    const sycl::half *logits;
    // For each row, a random number from 0 up to 1.
    const float *draws;
    // For each row, its k greatest logits, their tokens, and the running sums of their
    // probabilities.
    sycl::half *best;
    int32_t *candidates;
    float *sums;
    // For each row, the result.
    int32_t *tokens;
};

// One work-group for each row. A row's first logit is its greatest, so no weight overflows.
void softmax(sycl::queue &queue, const sycl::half *best, float *probabilities) {
    queue.parallel_for(sycl::nd_range<1>(rows * k, k), [=](sycl::nd_item<1> item) {
        const size_t i = item.get_global_id(0), first = item.get_group(0) * k;
        const float weight = sycl::exp((float(best[i]) - float(best[first])) / temperature);
        probabilities[i] =
            weight / sycl::reduce_over_group(item.get_group(), weight, sycl::plus<>());
    });
}

// The place of the first running sum that reaches `target`, or else of the last.
template <class T> size_t first_to_reach(const T *sums, T target) {
    size_t place = 0;
    while (place < k - 1 && sums[place] < target)
        ++place;
    return place;
}

// Keeps the fewest candidates whose probabilities add up to `p`, and draws one of those.
template <class T> size_t draw_from_nucleus(const T *sums, T p, T draw) {
    return first_to_reach(sums, draw * sums[first_to_reach(sums, p)]);
}

// The queue is in order, so the steps need no events.
void sample(sycl::queue &queue, xesync::sycl_queue &primitives, const arrays &on) {
    using xesync::segments;
    primitives.top_k(on.logits, rows * vocabulary, segments::rows(rows, vocabulary),
                     xesync::top_k::largest(k), on.best, on.candidates);
    softmax(queue, on.best, on.sums);
    primitives.scan(on.sums, on.sums, rows * k,
                    xesync::scan<float>::inclusive().over(segments::rows(rows, k)));
    queue.parallel_for(rows, [=](size_t row) {
        const size_t place = draw_from_nucleus(on.sums + row * k, top_p, on.draws[row]);
        on.tokens[row] = on.candidates[row * k + place];
    });
}

// The device rounds in its own way, so a draw within rounding of a boundary may fall on either
// side.
bool host_agrees(const sycl::half *logits, double draw, int32_t token) {
    std::vector<int32_t> ranked(vocabulary);
    std::iota(ranked.begin(), ranked.end(), 0);
    std::stable_sort(ranked.begin(), ranked.end(),
                     [=](int32_t a, int32_t b) { return logits[a] > logits[b]; });
    double sums[k], total = 0;
    for (size_t i = 0; i < k; ++i)
        sums[i] = total += std::exp(double(logits[ranked[i]]) / temperature);
    for (double &sum : sums)
        sum /= total;

    constexpr double rounding = 1e-5;
    const size_t place = std::find(ranked.begin(), ranked.end(), token) - ranked.begin();
    return draw_from_nucleus(sums, top_p - rounding, draw - rounding) <= place &&
           place <= draw_from_nucleus(sums, top_p + rounding, draw + rounding);
}

int main() try {
    sycl::queue queue{sycl::property::queue::in_order()};
    sycl::half *logits = sycl::malloc_shared<sycl::half>(rows * vocabulary, queue);
    float *draws = sycl::malloc_shared<float>(rows, queue);
    const arrays on{logits,
                    draws,
                    sycl::malloc_device<sycl::half>(rows * k, queue),
                    sycl::malloc_device<int32_t>(rows * k, queue),
                    sycl::malloc_device<float>(rows * k, queue),
                    sycl::malloc_shared<int32_t>(rows, queue)};

    xesync::sycl_queue primitives(queue);
    oneapi::command_graph graph(queue.get_context(), queue.get_device());
    graph.begin_recording(queue);
    sample(queue, primitives, on);
    graph.end_recording();
    auto step = graph.finalize();

    std::mt19937 random;
    bool agrees = true;
    for (int replay = 0; replay < 5; ++replay) {
        std::normal_distribution<float> logit(0, 3);
        std::uniform_real_distribution<float> draw(0, 1);
        std::generate_n(logits, rows * vocabulary, [&] { return logit(random); });
        std::generate_n(draws, rows, [&] { return draw(random); });
        queue.ext_oneapi_graph(step);
        primitives.wait();

        std::cout << "tokens:";
        for (size_t row = 0; row < rows; ++row) {
            std::cout << ' ' << on.tokens[row];
            agrees &= host_agrees(logits + row * vocabulary, draws[row], on.tokens[row]);
        }
        std::cout << '\n';
    }
    std::cout << (agrees ? "The host agrees.\n" : "THE HOST DISAGREES.\n");
    for (void *allocation :
         std::initializer_list<void *>{logits, draws, on.best, on.candidates, on.sums, on.tokens})
        sycl::free(allocation, queue);
    return !agrees;
} catch (const xesync::error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
