#include "detect/reference/fit_steps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/parallel.hpp"
#include "detect/reference/count_model.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::cohort {
namespace {

/// The largest power of two that is at most `standard_error` / 2. Rounding to it adds at most 2% to the squared error,
/// whereas a whole standard error costs measurable accuracy. It has one significant bit, so it reveals little itself.
ILOO_INLINE float choose_step(float standard_error) {
    constexpr std::uint32_t exponent_bits = 0x7F800000;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(standard_error) & exponent_bits) / 2;
}

ILOO_INLINE float round_to_standard_error(float value, float standard_error) {
    const float step = choose_step(standard_error);
    return step * std::nearbyint(value / step) + 0.0F;  // the sum drops the sign of a zero
}

/// Rounds log2(value) by `round_to_standard_error`, which changes `value` by at most a factor of 2^(1/4).
ILOO_INLINE float round_to_relative_error(float value, float relative_error) {
    constexpr float ln2 = std::numbers::ln2_v<float>;
    return vector_exp(ln2 * round_to_standard_error(vector_log(value) / ln2, vector_min(relative_error / ln2, 1)));
}

ILOO_VECTORIZED void round_entry(std::size_t entry, Reference& reference) {
    const auto sample_count = static_cast<float>(reference.sample_count);
    const std::span regressors(&reference.regressors[entry * reference.regressor_count], reference.regressor_count);
    const std::span loadings = regressors.subspan(Reference::trend_term_count);
    float &mean_log_count = reference.mean_log_counts[entry], &variance = reference.biological_variances[entry];
    float &mean = reference.mean_counts[entry], &dispersion = reference.dispersions[entry];

    // The scores have a variance of 1, so a loading has the standard error of the mean log count.
    const float residual_variance = vector_max(predict_variance(mean_log_count, variance, 1), min_variance);
    const float standard_error = std::sqrt(residual_variance / sample_count);
    float squared_error = 0;
    const auto round_coefficient = [&](float exact) {
        const float rounded = round_to_standard_error(exact, standard_error);
        squared_error += (rounded - exact) * (rounded - exact);
        return rounded;
    };
    mean_log_count = log_pseudocount + round_coefficient(mean_log_count - log_pseudocount);
    for (float& loading : loadings) loading = round_coefficient(loading);
    std::ranges::copy(compute_trend_basis(mean_log_count), regressors.begin());

    const float degrees_of_freedom = reference.strata[find_stratum(mean_log_count)].degrees_of_freedom;
    variance = round_to_relative_error(variance + squared_error, std::sqrt(2 / degrees_of_freedom));

    if (is_expressed(mean_log_count)) {
        // The observed mean would add a contrast of the deep samples with the shallow ones. These are the moments of a
        // symmetric two-point distribution of log expression, which stay finite for a gene that only one sex expresses.
        const float total_variance = variance + dot(loadings, loadings.data());
        const float ratio = vector_exp(std::sqrt(vector_min(total_variance, 100)));
        mean = to_count(mean_log_count) * (ratio + 1 / ratio) / 2;
        dispersion = total_variance;
    } else {
        const float mean_error = std::sqrt((1 / mean + dispersion) / sample_count);
        const float dispersion_error = std::sqrt(2 / sample_count) * (1 + 1 / (dispersion * mean));
        mean = round_to_relative_error(mean, mean_error);
        dispersion = round_to_relative_error(dispersion, dispersion_error);
    }
}

}  // namespace

void round_reference(Reference& reference, unsigned threads) {
    constexpr float lambda_standard_error = 0.02F;
    for (Reference::Stratum& stratum : reference.strata)
        stratum = {std::round(stratum.degrees_of_freedom),
                   round_to_standard_error(stratum.box_cox_lambda, lambda_standard_error)};
    parallel_for(Blocks{reference.size(), 1024}, threads, [&](Block block) {
        for (std::size_t entry = block.begin; entry < block.end; ++entry) round_entry(entry, reference);
    });
    reference.is_rounded = true;
}

}  // namespace iloo::cohort
