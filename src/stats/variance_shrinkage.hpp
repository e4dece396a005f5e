#pragma once

#include <span>

#include "stats/lanes.hpp"

// Empirical Bayes shrinkage of variances toward a scaled inverse chi-squared prior (Smyth 2004).

namespace iloo::stats {

using moderated::Stratum;

/// Returns the posterior variance (sum_of_squares + prior_df * prior_variance) / (df + prior_df), as limma's
/// squeezeVar.
ILOO_INLINE float shrink_variance(float sum_of_squares, float df, float prior_variance, float prior_df) {
    return (sum_of_squares + prior_df * prior_variance) / (df + prior_df);
}

/// Returns the log prior odds that a given count is an outlier, times the density of its log count, which is uniform
/// over a 100-fold range. `outlier_fraction` is the fraction of features that have an outlier.
inline float compute_log_outlier_density(float outlier_fraction, std::size_t sample_count) {
    constexpr float log_range = 4.6F;
    return vector_log(outlier_fraction / (1 - outlier_fraction) / log_range / static_cast<float>(sample_count));
}

/// The terms of each component's likelihood under two hypotheses: [0] no kept count is an outlier; [1] one is.
struct LikelihoodTerms {
    std::array<PerComponent, 2> squares;
    std::array<PerComponent, 2> log_factors;  ///< The terms that are independent of `squares` and of the prior.
};

/// One feature's input to EM. Without the hypothesis of an outlier in `terms`, outliers would widen the prior.
struct NormalLikelihoods {
    float mean_log_count = 0;
    float degrees_of_freedom = 0;  ///< The residual degrees of freedom if no kept count is an outlier.
    bool has_removed = false;
    LikelihoodTerms terms = {};
};

/// EM uses the first this many features of a stratum. Kernel smoothing adds those of the neighbouring strata.
inline constexpr std::size_t max_features_per_stratum = 600;

/// Returns a stratum with weakly informative priors.
Stratum make_default_stratum();

/// Updates the component weights, prior variances and prior degrees of freedom of `strata` by expectation-maximization
/// (EM), and returns the updated `outlier_fraction`. The prior variances are relative to `variance_trend`. Nothing
/// changes if there are fewer than `min_training_features` features.
float fit_variance_priors(std::span<const NormalLikelihoods> features, std::span<const float> variance_trend,
                          std::size_t sample_count, float outlier_fraction, std::span<Stratum> strata,
                          unsigned threads);

}  // namespace iloo::stats
