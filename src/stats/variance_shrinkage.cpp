#include "stats/variance_shrinkage.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/parallel.hpp"
#include "stats/strata.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::stats {
namespace {

constexpr float initial_prior_df = 4;
/// Midway between log-normal counts (0) and gamma counts (1/3; Wilson and Hilferty 1931).
constexpr float initial_box_cox_lambda = 0.17F;

constexpr int em_iteration_count = 12;
/// Larger than `weight_bandwidth`: the prior degrees of freedom are the hardest to estimate, and vary least.
constexpr float prior_df_bandwidth = 2;
/// Pseudocounts, in features: one is added to each component's weight, and the other shrinks its prior variance toward
/// the geometric mean of all components.
constexpr float weight_pseudocount = 0.5F;
constexpr float variance_pseudocount = 20;
constexpr float min_prior_df = 1;
constexpr float max_prior_df = 50;
constexpr float min_prior_variance = 0.05F;
constexpr float min_log_mean_ratio = 1e-4F;
constexpr float max_outlier_fraction = 0.3F;

/// The sufficient statistics of EM: sums over features, weighted by the posterior probability of each component. A
/// precision here is the prior variance divided by the feature's variance.
struct Moments {
    PerComponent features = {};
    PerComponent precisions = {};
    PerComponent log_precisions = {};
    float outlier_count = 0;
};

struct PreparedFeature {
    const NormalLikelihoods* likelihoods;
    float inverse_trend;
    float log_trend;
};

/// The terms that depend on a feature only through `residual_df`, which most features share. The first half of each
/// array is for the hypothesis of no outlier, and the second half for one outlier.
struct SharedTerms {
    using PerHypothesis = std::array<float, 2 * component_count>;
    float residual_df = -1;
    PerHypothesis log_weights, inverse_prior_squares, half_posterior_df, half_residual_df, digammas;
};

ILOO_INLINE SharedTerms compute_shared_terms(float residual_df, const Stratum& stratum, float log_outlier_prior) {
    SharedTerms terms{};
    terms.residual_df = residual_df;
    // Γ(f/2 - 1/2) / Γ(f/2) is close to (f/2 - 3/4)^(-1/2).
    const float log_odds =
        log_outlier_prior +
        0.5F * vector_log(std::numbers::pi_v<float> / ((residual_df + stratum.degrees_of_freedom) / 2 - 0.75F));
    FOR_EACH_LANE(i, 2 * component_count) {
        const std::size_t c = i % component_count;
        const float outlier_count = i < component_count ? 0 : 1;
        const float degrees_of_freedom = residual_df - outlier_count + stratum.degrees_of_freedom;
        const float prior_squares = stratum.degrees_of_freedom * stratum.prior_variances[c];
        terms.half_posterior_df[i] = degrees_of_freedom / 2;
        terms.half_residual_df[i] = (residual_df - outlier_count) / 2;
        terms.inverse_prior_squares[i] = 1 / prior_squares;
        terms.log_weights[i] =
            stratum.log_weights[c] + outlier_count * log_odds - terms.half_residual_df[i] * vector_log(prior_squares);
        // The digamma function ψ(f/2) is close to log(f/2 - 1/2 + 1/(12 f)).
        terms.digammas[i] =
            vector_log((degrees_of_freedom - 1 + 1 / (6 * degrees_of_freedom)) / stratum.degrees_of_freedom);
    }
    return terms;
}

/// The E step. For the ratio r = 1 + squares / (ν₀ prior variance * trend), prior degrees of freedom ν₀ and posterior
/// degrees of freedom ν, the likelihood is proportional to r^(-ν/2), E[precision] = ν / (ν₀ r), and E[log precision] =
/// ψ(ν/2) - log(ν₀ r / 2).
ILOO_VECTORIZED Moments run_e_step(std::span<const PreparedFeature> features, const Stratum& stratum,
                                   float log_outlier_prior) {
    // Each step is a long dependency chain, so it runs over a batch of features, which the CPU can pipeline.
    constexpr std::size_t batch_size = 16;
    using PerHypothesis = SharedTerms::PerHypothesis;
    std::array<PerHypothesis, batch_size> weights, precisions, log_precisions;
    PerHypothesis feature_sums{}, precision_sums{}, log_sums{}, no_removal_sums{};
    float removed_count = 0;
    SharedTerms terms{};
    for (std::size_t first = 0; first < features.size(); first += batch_size) {
        const auto batch = features.subspan(first, std::min(batch_size, features.size() - first));
        for (std::size_t k = 0; k < batch.size(); ++k) {
            const NormalLikelihoods& feature = *batch[k].likelihoods;
            if (feature.degrees_of_freedom != terms.residual_df)
                terms = compute_shared_terms(feature.degrees_of_freedom, stratum, log_outlier_prior);
            const auto squares = std::bit_cast<PerHypothesis>(feature.terms.squares),
                       log_factors = std::bit_cast<PerHypothesis>(feature.terms.log_factors);
            const float inverse_trend = batch[k].inverse_trend, log_trend = batch[k].log_trend;
            FOR_EACH_LANE(i, 2 * component_count) {
                const float ratio = 1 + squares[i] * terms.inverse_prior_squares[i] * inverse_trend;
                const float log_ratio = vector_log(ratio);
                weights[k][i] = terms.log_weights[i] + log_factors[i] - terms.half_posterior_df[i] * log_ratio -
                                terms.half_residual_df[i] * log_trend;
                precisions[k][i] = terms.half_posterior_df[i] / ratio;
                log_precisions[k][i] = terms.digammas[i] - log_ratio;
            }
        }
        for (std::size_t k = 0; k < batch.size(); ++k) weights[k] = apply_softmax(weights[k]).weights;
        for (std::size_t k = 0; k < batch.size(); ++k) {
            const float has_removed = batch[k].likelihoods->has_removed ? 1 : 0;
            removed_count += has_removed;
            FOR_EACH_LANE(i, 2 * component_count) {
                feature_sums[i] += weights[k][i];
                precision_sums[i] += weights[k][i] * precisions[k][i];
                log_sums[i] += weights[k][i] * log_precisions[k][i];
                no_removal_sums[i] += weights[k][i] * (1 - has_removed);
            }
        }
    }
    Moments sums{.outlier_count = removed_count};
    for (std::size_t c = 0; c < component_count; ++c) {
        const std::size_t d = c + component_count;
        sums.features[c] = feature_sums[c] + feature_sums[d];
        sums.precisions[c] = (precision_sums[c] + precision_sums[d]) * 2 / stratum.degrees_of_freedom;
        sums.log_precisions[c] = log_sums[c] + log_sums[d];
        sums.outlier_count += no_removal_sums[d];
    }
    return sums;
}

/// The M step for stratum `index`, from the kernel-smoothed moments. A component's weight is its fraction of the
/// features, and its prior variance is divided by its mean precision; both are regularized by the pseudocounts.
void run_m_step(std::span<const Moments> moments, std::size_t index, Stratum& stratum) {
    PerComponent features{}, precisions{};
    float log_mean_ratio = 0;
    float df_weight_sum = 0;
    for (std::size_t other = 0; other < moments.size(); ++other) {
        const Moments& sums = moments[other];
        const float weight = compute_kernel_weight(index, other, weight_bandwidth);
        const float count = sum_lanes(sums.features);
        if (count == 0) continue;
        const float mean_precision = sum_lanes(sums.precisions) / count;
        FOR_EACH_COMPONENT(c) {
            features[c] += weight * sums.features[c];
            precisions[c] += weight * sums.precisions[c] / mean_precision;
        }
        const float df_weight = compute_kernel_weight(index, other, prior_df_bandwidth);
        log_mean_ratio += df_weight * (count * std::log(mean_precision) - sum_lanes(sums.log_precisions));
        df_weight_sum += df_weight * count;
    }
    const float total = sum_lanes(features) + component_count * weight_pseudocount;
    const float common_factor = (sum_lanes(moments[index].features) + 1) / (sum_lanes(moments[index].precisions) + 1);
    float log_mean = 0;
    for (std::size_t c = 0; c < component_count; ++c)
        log_mean += (features[c] + weight_pseudocount) / total * std::log(stratum.prior_variances[c]);
    for (std::size_t c = 0; c < component_count; ++c) {
        stratum.log_weights[c] = std::log((features[c] + weight_pseudocount) / total);
        const float shrinkage = variance_pseudocount * stratum.prior_variances[c] / std::exp(log_mean);
        stratum.prior_variances[c] = std::max(stratum.prior_variances[c] * common_factor *
                                                  (features[c] + variance_pseudocount) / (precisions[c] + shrinkage),
                                              min_prior_variance);
    }
    // Thom's (1958) estimate of the gamma shape ν₀ / 2 gives ν₀ = (1 + √(1 + 4A/3)) / (2A), where A = log(mean
    // precision) - mean(log precision).
    log_mean_ratio = std::max(log_mean_ratio / df_weight_sum, min_log_mean_ratio);
    stratum.degrees_of_freedom =
        std::clamp((1 + std::sqrt(1 + 4 * log_mean_ratio / 3)) / (2 * log_mean_ratio), min_prior_df, max_prior_df);
}

}  // namespace

Stratum make_default_stratum() {
    Stratum stratum;
    stratum.log_weights.fill(-std::log(float{component_count}));
    stratum.prior_variances.fill(1);
    stratum.degrees_of_freedom = initial_prior_df;
    stratum.box_cox_lambda = initial_box_cox_lambda;
    return stratum;
}

float fit_variance_priors(std::span<const NormalLikelihoods> features, std::span<const float> variance_trend,
                          std::size_t sample_count, float outlier_fraction, std::span<Stratum> strata,
                          unsigned threads) {
    if (features.size() < min_training_features) return outlier_fraction;
    std::array<std::vector<PreparedFeature>, stratum_count> strata_features;
    std::size_t feature_count = 0;
    for (const NormalLikelihoods& feature : features) {
        auto& stratum_features = strata_features[find_stratum(feature.mean_log_count)];
        if (stratum_features.size() == max_features_per_stratum) continue;
        const float trend_variance = interpolate_variance_trend(variance_trend, feature.mean_log_count);
        stratum_features.push_back({&feature, 1 / trend_variance, vector_log(trend_variance)});
        ++feature_count;
    }
    // This makes features with equal degrees of freedom mostly adjacent, so that they reuse `SharedTerms`.
    for (auto& stratum_features : strata_features)
        std::stable_partition(stratum_features.begin(), stratum_features.end(),
                              [](PreparedFeature feature) { return !feature.likelihoods->has_removed; });
    std::array<Moments, stratum_count> moments;
    for (int iteration = 0; iteration < em_iteration_count; ++iteration) {
        const float log_density = compute_log_outlier_density(outlier_fraction, sample_count);
        parallel_for(Blocks{stratum_count}, threads, [&](Block block) {
            moments[block.index] = run_e_step(strata_features[block.index], strata[block.index], log_density);
        });
        float outlier_count = 0;
        for (std::size_t i = 0; i < stratum_count; ++i) {
            run_m_step(moments, i, strata[i]);
            outlier_count += moments[i].outlier_count;
        }
        outlier_fraction = std::min((outlier_count + 1) / static_cast<float>(feature_count), max_outlier_fraction);
    }
    return outlier_fraction;
}

}  // namespace iloo::stats
