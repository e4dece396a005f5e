#include "stats/tmm.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/vector_math.hpp"

namespace iloo::stats {
namespace {

constexpr double ratio_trim = 0.3;
constexpr double abundance_trim = 0.05;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Interval {
    double low;
    double high;

    /// Uses a single comparison, so that it does not branch or prevent vectorisation.
    ILOO_INLINE bool contains(double value) const { return std::min(value - low, high - value) >= 0; }
};

struct CountPairs {
    std::span<const double> sample;
    std::span<const double> reference;
    double sample_size;
    double reference_size;
};

ILOO_VECTORIZED void compute_log_ratios(const CountPairs& pairs, double* __restrict log_ratios,
                                        double* __restrict abundances, double* __restrict weights) {
    const double sample_inverse = 1 / pairs.sample_size;
    const double reference_inverse = 1 / pairs.reference_size;
    const double* sample = pairs.sample.data();
    const double* reference = pairs.reference.data();
    for (std::size_t i = 0, size = pairs.sample.size(); i < size; ++i) {
        const double sample_log = vector_log(sample[i] * sample_inverse) * std::numbers::log2e;
        const double reference_log = vector_log(reference[i] * reference_inverse) * std::numbers::log2e;
        log_ratios[i] = sample_log - reference_log;
        abundances[i] = (sample_log + reference_log) / 2;
        // The weight is the inverse of (N - y)/(N y) + (N' - y')/(N' y'), computed with one division.
        weights[i] = sample[i] * reference[i] /
                     ((pairs.sample_size - sample[i]) * sample_inverse * reference[i] +
                      (pairs.reference_size - reference[i]) * reference_inverse * sample[i]);
    }
}

ILOO_VECTORIZED std::size_t count_within(std::span<const double> values, Interval interval) {
    std::size_t inside = 0;
    for (const double value : values) inside += interval.contains(value);
    return inside;
}

ILOO_VECTORIZED double compute_trimmed_mean(std::span<const double> log_ratios, const double* abundances,
                                            double* weights, Interval kept_ratios, Interval kept_abundances) {
    for (std::size_t i = 0; i < log_ratios.size(); ++i) {
        const double weight = weights[i];
        const double by_ratio = kept_ratios.contains(log_ratios[i]) ? weight : 0;
        weights[i] = kept_abundances.contains(abundances[i]) ? by_ratio : 0;
    }
    double sum = 0;
    double total_weight = 0;
    for (std::size_t i = 0; i < log_ratios.size(); ++i) {
        sum += weights[i] * log_ratios[i];
        total_weight += weights[i];
    }
    return total_weight > 0 ? sum / total_weight : 0;
}

/// An order statistic, and the mean one-based rank of all values that equal it.
struct Cutoff {
    double value;
    double mean_rank;
};

/// Ties at a cutoff decide which features are kept, and in edgeR they depend on the last bit: 2/4 and 3/6 need not tie.
/// The values near the cutoff are therefore recomputed by `compute_exact`, which uses edgeR's order of operations.
template <class Exact>
Cutoff find_cutoff(std::span<double> values, std::size_t rank, RankSelector<double>& selector, Exact compute_exact) {
    constexpr double rounding_error = 1e-11;
    constexpr std::size_t chunk_size = 64;
    const double approximate = selector.at(values, rank);
    const Interval neighborhood{approximate - rounding_error, approximate + rounding_error};
    const std::size_t below = values.size() - count_within(values, {neighborhood.low, infinity});
    std::vector<double> exact;
    for (std::size_t first = 0; first < values.size(); first += chunk_size) {
        const std::size_t size = std::min(chunk_size, values.size() - first);
        if (count_within(values.subspan(first, size), neighborhood) == 0) continue;
        for (std::size_t i = first; i < first + size; ++i) {
            if (neighborhood.contains(values[i])) exact.push_back(values[i] = compute_exact(i));
        }
    }
    const double value = selector.at(exact, rank - below);
    const std::size_t before = below + exact.size() - count_within(exact, {value, infinity});
    const std::size_t ties = count_within(exact, {value, value});
    return {value, static_cast<double>(before) + static_cast<double>(ties + 1) / 2};
}

/// Returns the interval of the values whose rank, with ties averaged, remains after trimming `fraction` from each end.
template <class Exact>
Interval find_kept_interval(std::span<double> values, double fraction, RankSelector<double>& selector,
                            Exact compute_exact) {
    const auto trimmed = static_cast<std::size_t>(static_cast<double>(values.size()) * fraction);
    const Cutoff low = find_cutoff(values, trimmed, selector, compute_exact);
    const Cutoff high = find_cutoff(values, values.size() - 1 - trimmed, selector, compute_exact);
    const bool keeps_low = low.mean_rank >= static_cast<double>(trimmed + 1);
    const bool keeps_high = high.mean_rank <= static_cast<double>(values.size() - trimmed);
    return {keeps_low ? low.value : std::nextafter(low.value, infinity),
            keeps_high ? high.value : std::nextafter(high.value, -infinity)};
}

}  // namespace

double TrimmedMean::compute_log2_factor(std::span<const Count> counts, double library_size) {
    for (auto* values : {&sample_counts_, &reference_counts_, &log_ratios_, &abundances_, &weights_})
        values->resize(counts.size());
    std::size_t size = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        sample_counts_[size] = counts[i];
        reference_counts_[size] = reference_[i];
        size += counts[i] > 0;
    }
    const std::span log_ratios(log_ratios_.data(), size);
    const std::span abundances(abundances_.data(), size);
    compute_log_ratios({{sample_counts_.data(), size}, {reference_counts_.data(), size}, library_size, reference_size_},
                       log_ratios.data(), abundances.data(), weights_.data());
    if (count_within(log_ratios, {-1e-6, 1e-6}) == size) return 0;

    const Interval kept_ratios = find_kept_interval(log_ratios, ratio_trim, selector_, [&](std::size_t i) {
        return std::log2((sample_counts_[i] / library_size) / (reference_counts_[i] / reference_size_));
    });
    const Interval kept_abundances = find_kept_interval(abundances, abundance_trim, selector_, [&](std::size_t i) {
        return (std::log2(sample_counts_[i] / library_size) + std::log2(reference_counts_[i] / reference_size_)) / 2;
    });
    return compute_trimmed_mean(log_ratios, abundances.data(), weights_.data(), kept_ratios, kept_abundances);
}

}  // namespace iloo::stats
