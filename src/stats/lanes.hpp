#pragma once

#include <array>
#include <cstddef>

#include "core/vector_math.hpp"
#include "iloo/moderated_model.hpp"

// SIMD arithmetic with one lane for each mixture component, or for each grid dispersion: one or two AVX2 registers.

namespace iloo::stats {

using moderated::component_count;
using moderated::PerComponent;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_LANE(lane, size) _Pragma("omp simd") for (std::size_t lane = 0; lane < size; ++lane)
// NOLINTEND(bugprone-macro-parentheses)
#define FOR_EACH_COMPONENT(lane) FOR_EACH_LANE(lane, component_count)
#define FOR_EACH_DISPERSION(lane) FOR_EACH_LANE(lane, grid_size)

/// Reduces `lanes` pairwise, which vectorises and has the same order of operations on every CPU.
template <std::size_t Size, class Combine>
ILOO_INLINE float fold_lanes(const std::array<float, Size>& lanes, Combine combine) {
    if constexpr (Size == 4) {
        return combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]));
    } else {
        std::array<float, Size / 2> half;
        FOR_EACH_LANE(i, Size / 2) half[i] = combine(lanes[i], lanes[i + Size / 2]);
        return fold_lanes(half, combine);
    }
}

template <std::size_t Size>
ILOO_INLINE float sum_lanes(const std::array<float, Size>& lanes) {
    return fold_lanes(lanes, [](float a, float b) { return a + b; });
}

template <std::size_t Size>
ILOO_INLINE float find_lane_max(const std::array<float, Size>& lanes) {
    return fold_lanes(lanes, [](float a, float b) { return vector_max(a, b); });
}

template <std::size_t Size>
ILOO_INLINE float dot_lanes(const std::array<float, Size>& left, const std::array<float, Size>& right) {
    std::array<float, Size> products;
    FOR_EACH_LANE(i, Size) products[i] = left[i] * right[i];
    return sum_lanes(products);
}

template <std::size_t Size>
struct Posterior {
    std::array<float, Size> weights;  ///< Their sum is 1.
    float log_sum;
};

/// Returns weights[i] = exp(log_weights[i] - log_sum), where log_sum = log Σ exp(log_weights[i]).
template <std::size_t Size>
ILOO_INLINE Posterior<Size> apply_softmax(const std::array<float, Size>& log_weights) {
    constexpr float min_log_weight = -50;  // Prevents subnormal products of the weights.
    const float max_log_weight = find_lane_max(log_weights);
    Posterior<Size> posterior;
    FOR_EACH_LANE(i, Size)
    posterior.weights[i] = vector_exp(vector_max(log_weights[i] - max_log_weight, min_log_weight));
    const float total = sum_lanes(posterior.weights);
    FOR_EACH_LANE(i, Size) posterior.weights[i] /= total;
    posterior.log_sum = max_log_weight + vector_log(total);
    return posterior;
}

}  // namespace iloo::stats
