#pragma once

#include <span>
#include <vector>

#include "stats/strata.hpp"

namespace iloo::stats {

/// Above this dispersion, log counts are far from normal at any mean.
inline constexpr float high_dispersion = 0.4F;

/// The variance floor, a standard deviation of 1%. It also avoids single-precision rounding problems.
inline constexpr float min_variance = 1e-4F;

/// The resolution and length of `VarianceTrend::variances`, whose first entry is for a count of 0.
inline constexpr float trend_points_per_unit = 8;
inline constexpr std::size_t trend_point_count = 96;

/// Returns the fractional index (log_count - log_pseudocount) * trend_points_per_unit, clamped to the table.
ILOO_INLINE float compute_trend_position(float log_count) {
    return vector_min(vector_max((log_count - log_pseudocount) * trend_points_per_unit, 0.0F),
                      trend_point_count - 1.001F);
}

ILOO_INLINE int find_nearest_trend_index(float log_count) {
    return static_cast<int>(2 * compute_trend_position(log_count) + 1) / 2;
}

ILOO_INLINE float interpolate_variance_trend(std::span<const float> variances, float log_count) {
    const float position = compute_trend_position(log_count);
    const auto index = static_cast<int>(position);
    const float* table = &variances[static_cast<std::size_t>(index)];
    return table[0] + (position - static_cast<float>(index)) * (table[1] - table[0]);
}

struct MeanAndVariance {
    float mean_log_count;
    float variance;
};

/// The trend values at the median feature of a stratum.
struct StratumSummary {
    float dispersion;
    float poisson_fraction;  ///< The Poisson variance divided by the total variance.
};

struct VarianceTrend {
    std::vector<float> variances;  ///< The variance of a log count, at evenly spaced mean log counts.
    std::array<StratumSummary, stratum_count> strata;
};

/// Fits the mean-variance trend, dispersion * log slope² + poisson_scale * Poisson variance, with the log dispersion
/// interpolated between the stratum medians. `poisson_scale` is the median of 1 / size factor.
VarianceTrend fit_variance_trend(std::span<const MeanAndVariance> features, float poisson_scale);

}  // namespace iloo::stats
