#include "detect/moderated/learn/training_pass.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "detect/moderated/feature_p_values.hpp"
#include "stats/tails.hpp"

namespace iloo::moderated {
namespace {

/// A feature with a strong effect mostly reflects that effect, not the common covariance, so it is downweighted.
constexpr float design_effect_weight = 0.15F;
constexpr float factor_effect_weight = 0.3F;

/// Training needs exact tests only of the counts that might be removed.
constexpr float min_removable_z_score = 3;

/// The sums over one block of features. Blocks are merged in order, so rounding is independent of the thread count.
struct BlockSums {
    explicit BlockSums(std::size_t sample_count)
        : squares(sample_count),
          observed_counts(sample_count),
          lower_moments(sample_count),
          upper_moments(sample_count),
          gradients(sample_count),
          curvatures(sample_count) {}

    std::vector<float> squares, observed_counts, lower_moments, upper_moments, gradients, curvatures;
    std::array<NewtonSums, stratum_count> strata = {};
    std::vector<DispersionLikelihoods> dispersion_likelihoods;
};

/// Each count's residual variance and z-score, and its terms of the `NewtonSums`.
struct CountScores {
    explicit CountScores(std::size_t sample_count)
        : variances(sample_count), z_scores(sample_count), gradients(sample_count), curvatures(sample_count) {}

    std::vector<float> variances, z_scores, gradients, curvatures;
};

/// Computes each count's z-score from t = Box-Cox(residual) / standard error, and its Newton terms.
ILOO_VECTORIZED void score_counts(const FeatureFit& fit, CountScores& scores) {
    const float stratum_lambda = fit.get_stratum().box_cox_lambda;
    const float* lambda_offsets = fit.get_model().box_cox_offsets.data();
    const float degrees_of_freedom = fit.get_degrees_of_freedom() - 1;
    const float* residuals = fit.get_residuals().data();
    const float* variances = scores.variances.data();
    float* z_scores = scores.z_scores.data();
    float* gradients = scores.gradients.data();
    float* curvatures = scores.curvatures.data();
    const std::size_t sample_count = fit.size();
#pragma omp simd
    for (std::size_t j = 0; j < sample_count; ++j) {
        const float standard_error = std::sqrt(variances[j]);
        const float t = apply_box_cox(residuals[j], variances[j], stratum_lambda + lambda_offsets[j]) / standard_error;
        const float is_observed = residuals[j] != 0 ? 1.0F : 0.0F;
        const float abs_z = is_observed * std::sqrt(compute_squared_z_score(t, degrees_of_freedom));
        const float z = std::copysign(abs_z, t);
        const float weight = abs_z < max_inlier_z_score ? is_observed : 0.0F;
        const NewtonSums terms = compute_newton_terms((z * z - 3) * z, standard_error);
        z_scores[j] = z;
        gradients[j] = weight * terms.gradient;
        curvatures[j] = weight * terms.curvature;
    }
}

/// Adds the winsorized residuals to the predictions in `values`. If `weight` is positive, also adds weight * residual²
/// and the capped z⁴ to `sums`.
ILOO_VECTORIZED void winsorize_residuals(const FeatureFit& fit, const CountScores& scores, float weight, float* values,
                                         BlockSums& sums) {
    const float* residuals = fit.get_residuals().data();
    const float* counts = fit.get_counts().data();
    const float* z_scores = scores.z_scores.data();
    float* squares = sums.squares.data();
    float* observed_counts = sums.observed_counts.data();
    float* lower_moments = sums.lower_moments.data();
    float* upper_moments = sums.upper_moments.data();
    const float is_included = weight > 0 ? 1.0F : 0.0F;
    const std::size_t sample_count = fit.size();
#pragma omp simd
    for (std::size_t j = 0; j < sample_count; ++j) {
        const float residual = residuals[j] * compute_winsorizing_factor(z_scores[j]);
        const float square = vector_min(z_scores[j] * z_scores[j], max_inlier_z_score * max_inlier_z_score);
        const float fourth_power = is_included * square * square;
        const float is_low = z_scores[j] < 0 ? 1.0F : 0.0F;
        values[j] += residual;
        squares[j] += weight * residual * residual;
        observed_counts[j] += counts[j] < 0 ? 0.0F : is_included;
        lower_moments[j] += is_low * fourth_power;
        upper_moments[j] += (1 - is_low) * fourth_power;
    }
}

ILOO_VECTORIZED void add_skewness(const FeatureFit& fit, const CountScores& scores, bool is_expressed,
                                  BlockSums& sums) {
    NewtonSums& stratum = sums.strata[fit.get_stratum_index()];
    stratum.gradient += sum_terms(fit.size(), [&](std::size_t j) { return scores.gradients[j]; });
    stratum.curvature += sum_terms(fit.size(), [&](std::size_t j) { return scores.curvatures[j]; });
    if (!is_expressed) return;
#pragma omp simd
    for (std::size_t j = 0; j < fit.size(); ++j) {
        sums.gradients[j] += scores.gradients[j];
        sums.curvatures[j] += scores.curvatures[j];
    }
}

/// The hypothetical outlier is the tested count without which the others are most likely, or else the kept count with
/// the largest |z|.
NormalLikelihoods compute_normal_likelihoods(const FeatureFit& fit, std::span<const CountTest> tests,
                                             const CountScores& scores) {
    const CountTest* best_test = nullptr;
    for (const CountTest& test : tests) {
        if (fit.is_kept(test.index) &&
            (best_test == nullptr || test.log_likelihood_of_others > best_test->log_likelihood_of_others))
            best_test = &test;
    }
    std::size_t index = best_test != nullptr ? best_test->index : 0;
    const auto get_abs_z_score = [&](std::size_t j) { return fit.is_kept(j) ? std::abs(scores.z_scores[j]) : -1; };
    for (std::size_t j = 1; j < fit.size() && best_test == nullptr; ++j)
        index = get_abs_z_score(j) > get_abs_z_score(index) ? j : index;

    return {fit.get_mean_log_count(), static_cast<float>(fit.get_kept_count() - 1), fit.get_removed_count() > 0,
            fit.compute_likelihood_terms(index)};
}

/// Returns 1 / posterior variance, times the posterior mean of the effect weight (1 without a strong effect).
float compute_feature_weight(const FeatureFit& fit) {
    const auto [design, factors] = fit.compute_effect_probabilities();
    return (1 - design - factors + design * design_effect_weight + factors * factor_effect_weight) /
           fit.compute_posterior_variance();
}

/// Returns median / mean ≈ (1 - 2 / (9ν))³ of a chi-squared variable (Wilson and Hilferty 1931).
float compute_chi_squared_median_ratio(float degrees_of_freedom) {
    const float cube_root = 1 - 2 / (9 * degrees_of_freedom);
    return cube_root * cube_root * cube_root;
}

void merge_block_sums(std::span<const BlockSums> parts, TrainingPass& pass) {
    // Pseudo-observations with a mean square of 1 regularize a sample whose counts are nearly all missing.
    constexpr float prior_feature_count = 10;
    const std::size_t sample_count = parts.front().squares.size();
    std::vector<float> observed_counts(sample_count, prior_feature_count);
    pass.mean_squares.assign(sample_count, prior_feature_count);
    pass.fourth_moments.fill(std::vector<float>(sample_count));
    pass.sample_lambda_sums.resize(sample_count);
    pass.stratum_lambda_sums.resize(stratum_count);
    for (const BlockSums& part : parts) {
        for (std::size_t j = 0; j < sample_count; ++j) {
            pass.mean_squares[j] += part.squares[j];
            pass.fourth_moments[0][j] += part.lower_moments[j];
            pass.fourth_moments[1][j] += part.upper_moments[j];
            observed_counts[j] += part.observed_counts[j];
            pass.sample_lambda_sums[j].add({part.gradients[j], part.curvatures[j]});
        }
        for (std::size_t i = 0; i < stratum_count; ++i) pass.stratum_lambda_sums[i].add(part.strata[i]);
        pass.dispersion_likelihoods.append_range(part.dispersion_likelihoods);
    }
    for (std::size_t j = 0; j < sample_count; ++j) {
        pass.mean_squares[j] /= observed_counts[j];
        for (auto& side : pass.fourth_moments) side[j] *= 2 / observed_counts[j];
    }
}

}  // namespace

TrainingPass run_training_pass(CountView counts, const ModeratedModel& model, TrainingSet& set, bool is_last_pass,
                               unsigned threads) {
    const std::size_t sample_count = model.fitted_samples.size();
    TrainingPass pass;
    pass.variances.resize(set.features.size());
    pass.normal_likelihoods.resize(set.features.size());
    const Blocks blocks{set.features.size(), 128};
    std::vector<BlockSums> parts(blocks.count(), BlockSums(sample_count));
    parallel_for(blocks, threads, [&](Block block) {
        FeatureFit fit;
        OutlierSearch search(min_removable_z_score);
        CountBound bound;
        std::vector<CountTest> tests;
        CountScores scores(sample_count);
        BlockSums sums(sample_count);
        for (std::size_t i = block.begin; i < block.end; ++i) {
            fit.load(model, counts.row(set.features[i]), model.fitted_samples);
            search.remove_outliers(fit, tests);
            const std::span values(set.values.data() + i * sample_count, sample_count);
            fit.compute_residual_variances(scores.variances);
            for (const CountTest& test : tests) {
                fit.set_residual(test.index, test.residual);
                scores.variances[test.index] = test.variance;
            }
            score_counts(fit, scores);
            fit.compute_predictions(values);
            set.weights[i] = compute_feature_weight(fit);
            const bool is_expressed = i < set.expressed_count;
            winsorize_residuals(fit, scores, is_expressed ? 1 / fit.compute_posterior_variance() : 0, values.data(),
                                sums);
            if (fit.get_removed_count() == 0) add_skewness(fit, scores, is_expressed, sums);

            const float median_ratio = compute_chi_squared_median_ratio(static_cast<float>(fit.get_kept_count() - 1));
            pass.variances[i] = {fit.get_mean_log_count(), fit.compute_sample_variance() / median_ratio};
            pass.normal_likelihoods[i] = compute_normal_likelihoods(fit, tests, scores);
            if (is_last_pass && fit.get_stratum().dispersion_prior)
                sums.dispersion_likelihoods.push_back({fit.get_stratum_index(), bound.compute_likelihoods(fit)});
        }
        parts[block.index] = std::move(sums);
    });
    merge_block_sums(parts, pass);
    return pass;
}

}  // namespace iloo::moderated
