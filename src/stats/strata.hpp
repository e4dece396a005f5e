#pragma once

#include "stats/log_transform.hpp"

// Features are stratified by their mean count, and each stratum has its own priors.

namespace iloo::stats {

/// The mean counts at the stratum boundaries. They are densest where Poisson and biological variance are comparable.
inline constexpr std::array stratum_limits = {0.5F, 2.0F, 6.0F, 15.0F, 40.0F, 120.0F, 500.0F};
inline constexpr std::size_t stratum_count = stratum_limits.size() + 1;
/// Lower strata hold the low-count features, which carry little information on the samples and are far from normal.
inline constexpr std::size_t first_expressed_stratum = 3;

/// Fewer features than this are not enough to estimate per-sample parameters or a prior.
inline constexpr std::size_t min_training_features = 100;

inline std::size_t find_stratum(float log_count) {
    static constexpr auto limits = [] {
        auto log_limits = stratum_limits;
        for (float& limit : log_limits) limit = to_log_count(limit, 1);
        return log_limits;
    }();
    std::size_t stratum = 0;
    for (const float limit : limits) stratum += log_count >= limit ? 1 : 0;
    return stratum;
}

/// The kernel bandwidth, in strata, for the weights of a prior.
inline constexpr float weight_bandwidth = 0.8F;

/// Returns the Gaussian kernel weight exp(-((stratum - other) / bandwidth)² / 2) of the features of stratum `other` in
/// an estimate for `stratum`.
inline float compute_kernel_weight(std::size_t stratum, std::size_t other, float bandwidth) {
    const float distance = (static_cast<float>(stratum) - static_cast<float>(other)) / bandwidth;
    return vector_exp(vector_max(-distance * distance / 2, -20.0F));
}

}  // namespace iloo::stats
