#include "stats/variance_trend.hpp"

#include <algorithm>
#include <cmath>

#include "stats/log_transform.hpp"
#include "stats/order_statistics.hpp"

namespace iloo::stats {
namespace {

constexpr float default_dispersion = 0.05F;
/// A stratum with fewer features is interpolated from its neighbours.
constexpr std::size_t min_features_per_knot = 20;
/// Among fewer features in total, the median can be a feature with an outlier.
constexpr std::size_t min_pooled_features = 10;
/// The mean count that represents a stratum without a median, as a multiple of its lower limit.
constexpr float default_center_ratio = 1.7F;
/// A smaller mean count, or a smaller non-Poisson fraction of the variance, is too uncertain to be a divisor.
constexpr float min_mean_count = 0.05F;
constexpr float min_biological_fraction = 0.05F;

/// Returns log((variance - poisson_scale * Poisson variance) / log slope²).
float compute_log_dispersion(MeanAndVariance feature, float poisson_scale) {
    const float count = vector_max(to_count(feature.mean_log_count), min_mean_count);
    const float variance = vector_max(feature.variance, min_variance);
    const float biological_variance =
        vector_max(variance - poisson_scale * compute_poisson_variance(count), min_biological_fraction * variance);
    return std::log(biological_variance / (compute_log_slope(count) * compute_log_slope(count)));
}

/// Returns the median log dispersion, but at least log(default_dispersion). It is used if there are too few features to
/// fit a trend.
float estimate_common_log_dispersion(std::span<const MeanAndVariance> features, float poisson_scale) {
    if (features.size() < min_pooled_features) return std::log(default_dispersion);
    std::vector<float> values(features.size());
    std::ranges::transform(features, values.begin(),
                           [&](MeanAndVariance feature) { return compute_log_dispersion(feature, poisson_scale); });
    return vector_max(RankSelector<float>().median(values), std::log(default_dispersion));
}

struct Knot {
    float mean_log_count;
    float log_dispersion;
};

float interpolate_dispersion(std::span<const Knot> knots, float mean_log_count) {
    const auto above = std::ranges::upper_bound(knots, mean_log_count, {}, &Knot::mean_log_count);
    if (above == knots.begin()) return std::exp(above->log_dispersion);
    const Knot below = above[-1];
    if (above == knots.end()) return std::exp(below.log_dispersion);
    return std::exp(
        std::lerp(below.log_dispersion, above->log_dispersion,
                  (mean_log_count - below.mean_log_count) / (above->mean_log_count - below.mean_log_count)));
}

}  // namespace

VarianceTrend fit_variance_trend(std::span<const MeanAndVariance> features, float poisson_scale) {
    std::array<std::vector<float>, stratum_count> mean_log_counts, variances;
    for (const auto [mean_log_count, variance] : features) {
        mean_log_counts[find_stratum(mean_log_count)].push_back(mean_log_count);
        variances[find_stratum(mean_log_count)].push_back(variance);
    }
    RankSelector<float> selector;
    std::vector<Knot> knots;
    std::array<float, stratum_count> centers;
    for (std::size_t i = 0; i < stratum_count; ++i) {
        centers[i] = to_log_count(i == 0 ? stratum_limits[0] / 2 : default_center_ratio * stratum_limits[i - 1], 1);
        if (mean_log_counts[i].size() < min_features_per_knot || features.size() < min_training_features) continue;
        centers[i] = selector.median(mean_log_counts[i]);
        knots.push_back(
            {centers[i], compute_log_dispersion({centers[i], selector.median(variances[i])}, poisson_scale)});
    }
    if (knots.empty()) knots.push_back({0, estimate_common_log_dispersion(features, poisson_scale)});
    VarianceTrend trend{std::vector<float>(trend_point_count), {}};
    for (std::size_t i = 0; i < trend_point_count; ++i) {
        const float mean_log_count = log_pseudocount + static_cast<float>(i) / trend_points_per_unit;
        const float count = vector_max(to_count(mean_log_count), min_mean_count);
        trend.variances[i] = vector_max(
            interpolate_dispersion(knots, mean_log_count) * compute_log_slope(count) * compute_log_slope(count) +
                poisson_scale * compute_poisson_variance(count),
            min_variance);
    }
    std::ranges::transform(centers, trend.strata.begin(), [&](float center) -> StratumSummary {
        const float fraction = poisson_scale * compute_poisson_variance(to_count(center)) /
                               interpolate_variance_trend(trend.variances, center);
        return {interpolate_dispersion(knots, center), vector_min(fraction, 1 - min_biological_fraction)};
    });
    return trend;
}

}  // namespace iloo::stats
