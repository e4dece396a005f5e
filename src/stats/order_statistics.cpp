#include "stats/order_statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/vectorized.hpp"

namespace iloo::stats {
namespace {

constexpr std::size_t max_small_size = 40;
constexpr std::size_t max_probe_size = 256;

/// An integer type as wide as `Real`, so that counting needs no shuffle between lanes.
template <class Real>
using Counter = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// Returns the smallest value with more than `rank` values at or below it, in quadratic time but without branches.
template <class Real>
ILOO_INLINE Real select_small(const Real* values, std::size_t size, std::size_t rank) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    constexpr std::size_t lanes = 8;
    std::array<Real, max_small_size> padded{};
    std::copy_n(values, size, padded.begin());
    std::array<Counter<Real>, max_small_size> at_or_below;
    for (std::size_t first = 0; first < size; first += lanes) {
        std::array<Counter<Real>, lanes> counters{};
        for (std::size_t i = 0; i < size; ++i) {
#pragma omp simd
            for (std::size_t lane = 0; lane < lanes; ++lane) counters[lane] += padded[i] <= padded[first + lane];
        }
        std::copy(counters.begin(), counters.end(), &at_or_below[first]);
    }
    Real selected = infinity;
    for (std::size_t i = 0; i < size; ++i) selected = std::min(selected, at_or_below[i] > rank ? padded[i] : infinity);
    return selected;
}

/// Returns two values that probably bracket `rank`, from an evenly spaced subsample (Floyd and Rivest 1975).
template <class Real>
std::pair<Real, Real> estimate_bracket(const Real* values, std::size_t size, std::size_t rank);

template <class Real>
ILOO_INLINE Real select(const Real* values, std::size_t size, std::size_t rank, Real* scratch) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    while (size > max_small_size) {
        auto [low, high] = estimate_bracket(values, size, rank);
        Counter<Real> below = 0, up_to_low = 0, below_high = 0, up_to_high = 0;
        for (std::size_t i = 0; i < size; ++i) {
            below += values[i] < low;
            up_to_low += values[i] <= low;
            below_high += values[i] < high;
            up_to_high += values[i] <= high;
        }
        if (rank >= below && rank < up_to_low) return low;
        if (rank >= below_high && rank < up_to_high) return high;
        if (rank < below) {
            high = low;
            low = -infinity;
        } else if (rank >= up_to_high) {
            rank -= up_to_high;
            low = high;
            high = infinity;
        } else {
            rank -= up_to_low;
        }
        std::size_t kept = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const Real value = values[i];
            scratch[kept] = value;
            kept += static_cast<std::size_t>(value > low) & static_cast<std::size_t>(value < high);
        }
        values = scratch;
        size = kept;
    }
    return select_small(values, size, rank);
}

template <class Real>
ILOO_INLINE Real find_successor(const Real* values, std::size_t size, std::size_t rank, Real at_rank) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    Counter<Real> at_or_below = 0;
    Real next = infinity;
#pragma omp simd reduction(+ : at_or_below) reduction(min : next)
    for (std::size_t i = 0; i < size; ++i) {
        at_or_below += values[i] <= at_rank;
        const Real above = values[i] > at_rank ? values[i] : infinity;
        next = above < next ? above : next;
    }
    return at_or_below > rank + 1 || rank + 1 == size ? at_rank : next;
}

// A template cannot be cloned for a target, so each type gets plain entry points.
ILOO_VECTORIZED float select_value(const float* values, std::size_t size, std::size_t rank, float* scratch) {
    return select(values, size, rank, scratch);
}
ILOO_VECTORIZED double select_value(const double* values, std::size_t size, std::size_t rank, double* scratch) {
    return select(values, size, rank, scratch);
}
ILOO_VECTORIZED float select_successor(const float* values, std::size_t size, std::size_t rank, float at_rank) {
    return find_successor(values, size, rank, at_rank);
}
ILOO_VECTORIZED double select_successor(const double* values, std::size_t size, std::size_t rank, double at_rank) {
    return find_successor(values, size, rank, at_rank);
}

template <class Real>
std::pair<Real, Real> estimate_bracket(const Real* values, std::size_t size, std::size_t rank) {
    const auto floor_sqrt = [](std::size_t n) { return static_cast<std::size_t>(std::sqrt(static_cast<double>(n))); };
    const std::size_t probe_size = std::min(floor_sqrt(size) + 2, max_probe_size);
    const std::size_t stride = size / probe_size;
    std::array<Real, max_probe_size> probe;
    std::array<Real, max_probe_size> scratch;
    for (std::size_t i = 0; i < probe_size; ++i) probe[i] = values[i * stride + stride / 2];
    const std::size_t centre = rank * probe_size / size;
    const std::size_t margin = (3 * floor_sqrt(probe_size) + 1) / 4;
    return {select_value(probe.data(), probe_size, centre - std::min(centre, margin), scratch.data()),
            select_value(probe.data(), probe_size, std::min(centre + margin, probe_size - 1), scratch.data())};
}

}  // namespace

template <class Real>
Real RankSelector<Real>::at(std::span<const Real> values, std::size_t rank) {
    if (scratch_.size() < values.size()) scratch_.resize(values.size());
    return select_value(values.data(), values.size(), rank, scratch_.data());
}

template <class Real>
std::pair<Real, Real> RankSelector<Real>::select_pair(std::span<const Real> values, std::size_t rank) {
    const Real first = at(values, rank);
    return {first, select_successor(values.data(), values.size(), rank, first)};
}

template class RankSelector<float>;
template class RankSelector<double>;

}  // namespace iloo::stats
