#include "detect/reference/count_model.hpp"

#include <cmath>

#include "stats/box_cox.hpp"
#include "stats/tails.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::cohort {
namespace {

/// Returns |R x|^2, the variance of the prediction divided by the sample's variance ratio. x is `regressors`, and
/// `panel_column` points to R, the projection's inverse Cholesky factor.
ILOO_INLINE float compute_prediction_variance(std::span<const float> regressors,
                                              const std::array<float, 8>* panel_column) {
    std::array<float, 8> squares = {};
    for (std::size_t first = 0; first < regressors.size(); first += squares.size()) {
        std::array<float, 8> projections = {};
        for (const float regressor : regressors.first(std::min(regressors.size(), first + squares.size()))) {
            FOR_EACH_LANE(row, 8) projections[row] += regressor * (*panel_column)[row];
            ++panel_column;
        }
        FOR_EACH_LANE(row, 8) squares[row] += projections[row] * projections[row];
    }
    return sum_lanes(squares);
}

}  // namespace

ILOO_VECTORIZED CountTest test_count(const Reference& reference, std::size_t entry, const SampleProjection& projection,
                                     Count count, bool skip_uncallable) {
    constexpr float max_leverage = 0.95F;
    // This t has a normal p-value of 0.028, and every later step can only increase a p-value.
    constexpr float uncallable_t = 2.2F;
    const float mean_log_count = reference.mean_log_counts[entry],
                biological_variance = reference.biological_variances[entry], size_factor = projection.size_factor;
    if (count == 0 && is_unexpressed(mean_log_count)) return {0, reference.dispersions[entry], 0, false, 0};
    const std::size_t stratum = find_stratum(mean_log_count);
    const float degrees_of_freedom = reference.strata[stratum].degrees_of_freedom,
                box_cox_lambda = projection.box_cox_lambdas[stratum];
    const float variance_ratio = projection.stratum_variance_ratios[stratum];
    const auto regressors = get_regressors(reference, entry);
    const auto observed = static_cast<float>(count);
    const float log_count = to_log_count(observed, size_factor);

    // An expressed feature was part of the projection, so its leave-one-out residual is residual / (1 - leverage).
    float residual = log_count - mean_log_count - dot(regressors, projection.coefficients.data());
    float prediction_variance = compute_prediction_variance(regressors, projection.inverse_cholesky_factor.data());
    if (stratum >= first_expressed_stratum) {
        const float variance = predict_variance(mean_log_count, biological_variance, size_factor);
        const float weight =
            compute_robust_weight(residual * residual / (variance * projection.variance_ratio)) / variance;
        const float leverage_complement = 1 - vector_min(weight * prediction_variance, max_leverage);
        residual /= leverage_complement;
        prediction_variance /= leverage_complement;
    }
    const float predicted = std::clamp(log_count - residual, log_pseudocount, 30.0F);
    residual = log_count - predicted;

    // The variance of a count near zero would understate the uncertainty of such a prediction, so it has a floor.
    constexpr float min_count = 1;
    const float variance =
        variance_ratio *
        (predict_variance(vector_max(predicted, vector_min(mean_log_count, to_log_count(min_count, 1))),
                          biological_variance, size_factor) +
         prediction_variance);
    const float t = apply_box_cox(residual, variance, box_cox_lambda) / std::sqrt(variance);
    if (skip_uncallable && std::abs(t) < uncallable_t) return {};
    const float expected = to_count(predicted);
    CountTest test{size_factor * expected, variance_ratio * biological_variance,
                   compute_student_log_p(t, degrees_of_freedom), residual > 0, residual > 0};

    if (stratum < first_expressed_stratum) {
        constexpr float shrinkage_count = 0.2F;  // damps the effect of the factors on the lowest-count features
        test.expected = size_factor * reference.mean_counts[entry] * (expected + shrinkage_count) /
                        (to_count(mean_log_count) + shrinkage_count);
        test.dispersion = reference.dispersions[entry];
        test.is_high = observed > test.expected;
        test.tail_index = test.is_high ? 2 : 0;
    }
    // The logarithms of small or highly dispersed counts are far from normal.
    const bool needs_bound =
        stratum < first_expressed_stratum || !is_expressed(predicted) || test.dispersion > high_dispersion;
    test.log_p = vector_max(test.log_p, needs_bound ? compute_negative_binomial_log_p(
                                                          observed, test.expected, test.dispersion, degrees_of_freedom)
                                                    : compute_poisson_log_p(observed, test.expected));
    test.log_p = correct_inflation(vector_min(test.log_p, 0.0F), projection.inflation_factors[test.tail_index]);
    return test;
}

}  // namespace iloo::cohort
