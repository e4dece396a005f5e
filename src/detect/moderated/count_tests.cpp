#include "detect/moderated/count_tests.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/box_cox.hpp"
#include "stats/log_transform.hpp"
#include "stats/tails.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::moderated {
namespace {

using LevelSums = std::span<const std::vector<LevelSum>>;

/// If the mean residual of the other samples in a count's group, donor or batch has the count's sign and at least this
/// z-score, it is a shared effect, however rare such effects are in the feature's other groups.
constexpr float min_shared_effect_z_score = 2.5F;
/// The log count of a third of a read. A prediction of 0 only shows that a few other samples had no reads.
constexpr float min_predicted_log_count = 0.6F;

/// Returns (ν₀ t + d m) / (ν₀ + d), where ν₀ is the prior degrees of freedom, t is the feature's trend variance,
/// d = kept count - 2, and m is the mean variance trend at the predictions. `trend_indices` is a scratch buffer.
ILOO_VECTORIZED float compute_pooled_trend_variance(const FeatureFit& fit, int* trend_indices) {
    // The nearest table entry is accurate enough for a mean, and several times faster than interpolation.
    const float* table = fit.get_model().variance_trend.data();
    const std::span<const float> residuals = fit.get_residuals();
#pragma omp simd
    for (std::size_t j = 0; j < residuals.size(); ++j)
        trend_indices[j] = find_nearest_trend_index(fit.get_log_count(j) - residuals[j]);
    const auto get_variance = [&](std::size_t j) { return table[trend_indices[j]]; };
    float sum = sum_terms(fit.size(), get_variance);
    for (const std::uint32_t j : fit.get_imputed_indices()) sum -= get_variance(j);
    const auto residual_df = static_cast<float>(fit.get_kept_count() - 2);
    return shrink_variance(residual_df * sum / static_cast<float>(fit.get_kept_count()), residual_df,
                           fit.get_trend_variance(), fit.get_stratum().degrees_of_freedom);
}

struct SharedEffect {
    float mean = 0;
    float variance_inflation = 0;  ///< The relative variance of `mean`: 1 / the number of residuals in it.
};

/// Returns the largest significant mean residual of the other samples in the count's group, donor or batch, or 0.
ILOO_INLINE SharedEffect estimate_shared_effect(const FeatureFit& fit, LevelSums level_sums, std::size_t index,
                                                float residual, float variance) {
    SharedEffect effect;
    for (std::size_t i = 0; i < level_sums.size(); ++i) {
        LevelSum others = level_sums[i][fit.get_model().labelings[i].level_indices[index]];
        if (fit.is_kept(index)) others = {others.sum - fit.get_residuals()[index], others.count - 1};
        if (others.count == 0 || others.sum * residual <= 0) continue;
        const float mean = others.sum / others.count;
        if (mean * others.sum < min_shared_effect_z_score * min_shared_effect_z_score * variance ||
            std::abs(mean) <= std::abs(effect.mean))
            continue;
        effect = {mean, 1 / others.count};
    }
    return effect;
}

/// The count's prediction, averaged over the components.
struct CountPrediction {
    PerComponent variances;  ///< The variance of the residual in each component.
    float shared_effect, residual, log_count;
};

/// Averages the residual with the posterior `weights`, subtracts any shared effect, and multiplies each variance by
///     (1 + variance_inflation) max(variance trend at the prediction / pooled_variance, min_variance_ratios)
ILOO_INLINE CountPrediction predict_count(const FeatureFit& fit, LevelSums level_sums, float pooled_variance,
                                          std::size_t index, const LeaveOneOutFit& others,
                                          const PerComponent& weights) {
    const ModeratedModel& model = fit.get_model();
    const float residual = dot_lanes(weights, others.residuals);
    const SharedEffect effect =
        estimate_shared_effect(fit, level_sums, index, residual, dot_lanes(weights, others.variances));
    CountPrediction result{others.variances, effect.mean, residual - effect.mean, 0};
    result.log_count = vector_max(fit.get_log_count(index) - result.residual,
                                  vector_min(fit.get_mean_log_count(), min_predicted_log_count));
    // The groups in which a feature is not expressed underestimate its variance in the other groups.
    const float variance_ratio = interpolate_variance_trend(model.variance_trend, result.log_count) / pooled_variance;
    FOR_EACH_COMPONENT(c)
    result.variances[c] *= (1 + effect.variance_inflation) * vector_max(variance_ratio, model.min_variance_ratios[c]);
    return result;
}

/// Converts each component's t = Box-Cox(residual - shared effect) / √variance to a z-score, which is positive if it
/// has the sign of `prediction.residual`. The degrees of freedom of t are 1 / (1 / ν' + the sample's offset), where
/// ν' is `others.degrees_of_freedom`.
ILOO_INLINE PerComponent compute_z_scores(const FeatureFit& fit, std::size_t index, const LeaveOneOutFit& others,
                                          const CountPrediction& prediction) {
    const float sign = prediction.residual > 0 ? 1 : -1;
    const float lambda = fit.get_stratum().box_cox_lambda + fit.get_model().box_cox_offsets[index];
    const float df = 1 / (1 / others.degrees_of_freedom + fit.get_model().inverse_df_offsets[sign > 0 ? 1 : 0][index]);
    const float shared_effect = prediction.shared_effect;
    PerComponent z_scores;
    FOR_EACH_COMPONENT(c) {
        const float variance = prediction.variances[c];
        const float t =
            sign * apply_box_cox(others.residuals[c] - shared_effect, variance, lambda) / std::sqrt(variance);
        const float z = std::sqrt(compute_squared_z_score(t, df));
        z_scores[c] = t > 0 ? z : -z;
    }
    return z_scores;
}

/// Sets p = 2 Σ posterior weight * P(Z > z) over the components, clamped between the Poisson p-value and 1.
ILOO_VECTORIZED void compute_p_values(const FeatureFit& fit, LevelSums level_sums, float pooled_variance,
                                      std::span<CountTest> tests) {
    // Each step is a long dependency chain, so it runs over a batch of tests, which the CPU can pipeline.
    constexpr std::size_t batch_size = 16;
    std::array<LeaveOneOutFit, batch_size> others;
    std::array<Posterior<component_count>, batch_size> posteriors;
    std::array<CountPrediction, batch_size> predictions;
    std::array<PerComponent, batch_size> z_scores;
    for (std::size_t first = 0; first < tests.size(); first += batch_size) {
        const auto batch = tests.subspan(first, std::min(batch_size, tests.size() - first));
        for (std::size_t i = 0; i < batch.size(); ++i) others[i] = fit.leave_out(batch[i].index);
        for (std::size_t i = 0; i < batch.size(); ++i) posteriors[i] = apply_softmax(others[i].log_weights);
        for (std::size_t i = 0; i < batch.size(); ++i) {
            CountTest& test = batch[i];
            predictions[i] =
                predict_count(fit, level_sums, pooled_variance, test.index, others[i], posteriors[i].weights);
            test.residual = predictions[i].residual;
            test.variance = dot_lanes(posteriors[i].weights, predictions[i].variances);
            test.expected = fit.get_size_factor(test.index) * to_count(predictions[i].log_count);
            test.log_likelihood_of_others = posteriors[i].log_sum;
        }
        for (std::size_t i = 0; i < batch.size(); ++i)
            z_scores[i] = compute_z_scores(fit, batch[i].index, others[i], predictions[i]);
        for (std::size_t i = 0; i < batch.size(); ++i)
            batch[i].log_p = compute_log_mixture_tail(z_scores[i], others[i].log_weights) - posteriors[i].log_sum +
                             std::numbers::ln2_v<float>;
        for (CountTest& test : batch) {
            const float min_log_p = compute_poisson_log_p(fit.get_counts()[test.index], test.expected);
            test.log_p = vector_min(vector_max(test.log_p, min_log_p), 0.0F);
        }
    }
}

}  // namespace

void CountTester::test_counts(const FeatureFit& fit, std::span<CountTest> tests) {
    if (tests.empty()) return;  // Most features need no test.
    // The vectorised functions must not throw, so their buffers are allocated here.
    const std::vector<Labeling>& labelings = fit.get_model().labelings;
    trend_indices_.resize(fit.size());
    level_sums_.resize(labelings.size());
    for (std::size_t i = 0; i < labelings.size(); ++i) {
        level_sums_[i].assign(labelings[i].sizes.size(), {});
        for (std::size_t j = 0; j < fit.size(); ++j) {
            if (!fit.is_kept(j)) continue;
            LevelSum& level = level_sums_[i][labelings[i].level_indices[j]];
            level = {level.sum + fit.get_residuals()[j], level.count + 1};
        }
    }
    compute_p_values(fit, level_sums_, compute_pooled_trend_variance(fit, trend_indices_.data()), tests);
}

}  // namespace iloo::moderated
