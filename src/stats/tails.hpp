#pragma once

#include <algorithm>
#include <cmath>

#include "core/vector_math.hpp"
#include "stats/lanes.hpp"
#include "stats/negative_binomial.hpp"

// Tail probabilities of the normal, Student's t, Poisson and negative binomial distributions, and genomic control.

namespace iloo::stats {

/// Returns P(Z > z) / exp(-z²/2) ≈ 1 / (√(2π) (0.661 z + 0.339 √(z² + 5.51))), to within 0.3% for z >= 0 (Börjesson and
/// Sundberg 1979).
ILOO_INLINE float compute_mills_ratio(float z) {
    return 0.39894228F / (0.661F * z + 0.339F * std::sqrt(z * z + 5.51F));
}

/// Returns the square of the z-score with the same tail probability as Student's t with ν degrees of freedom: w (1 + (w
/// + 3) / (a (48 a + 4 (w + 3))))², where a = ν - 1/2 and w = a log(1 + t²/ν). These are the first terms of Hill's
/// (1970) expansion, with the second term bounded so that it also holds for large t.
ILOO_INLINE float compute_squared_z_score(float t, float degrees_of_freedom) {
    const float a = degrees_of_freedom - 0.5F;
    const float leading_term = a * vector_log_ratio(degrees_of_freedom + t * t, degrees_of_freedom, t * t);
    const float correction = 1 + (leading_term + 3) / (a * (48 * a + 4 * (leading_term + 3)));
    return leading_term * correction * correction;
}

/// Returns the two-sided log p-value of Student's t.
ILOO_INLINE float compute_student_log_p(float t, float degrees_of_freedom) {
    const float z = std::sqrt(compute_squared_z_score(t, degrees_of_freedom));
    return vector_log(2 * compute_mills_ratio(z)) - z * z / 2;
}

/// Returns log Σ exp(log_weights[i]) P(Z > z_scores[i]) for a standard normal Z.
template <std::size_t Size>
ILOO_INLINE float compute_log_mixture_tail(const std::array<float, Size>& z_scores,
                                           const std::array<float, Size>& log_weights) {
    std::array<float, Size> terms;
    FOR_EACH_LANE(i, Size) {
        const float z = z_scores[i];
        const float mills = compute_mills_ratio(std::abs(z));
        terms[i] =
            log_weights[i] - (z > 0 ? z * z / 2 : 0) + vector_log(z > 0 ? mills : 1 - mills * vector_exp(-z * z / 2));
    }
    return apply_softmax(terms).log_sum;
}

/// Returns the approximate two-sided Poisson log p-value -d - log(1 + πd) / 2, where d is half the deviance after
/// continuity correction. It is a lower bound of every count's log p-value.
ILOO_INLINE float compute_poisson_log_p(float count, float expected) {
    const float corrected_count =
        count > expected ? vector_max(count - 0.5F, expected) : vector_min(count + 0.5F, expected);
    const float difference = corrected_count - expected;
    const float deviance =
        vector_max(corrected_count * vector_log_ratio(corrected_count, expected, difference) - difference, 0.0F);
    return -deviance - 0.5F * vector_log(1 + std::numbers::pi_v<float> * deviance);
}

/// Returns the two-sided log p-value. It treats the deviance residual as Student's t, since `dispersion` is estimated.
ILOO_INLINE float compute_negative_binomial_log_p(float count, float mean, float dispersion, float degrees_of_freedom) {
    const float corrected_count = count > mean ? vector_max(count - 0.5F, mean) : count;
    const float deviate = std::sqrt(2 * vector_max(compute_half_deviance(corrected_count, mean, dispersion), 0.0F));
    const float half_square = compute_squared_z_score(deviate, degrees_of_freedom) / 2;
    // The lower tail of a very small count is close to the probability of that count alone.
    return -half_square - vector_log(1 + std::numbers::pi_v<float> * vector_min(half_square, 2 * count)) / 2;
}

/// The number of a sample's log p-values below this threshold measures their inflation.
inline constexpr float small_log_p = -5;

/// Returns the genomic control factor (Devlin and Roeder 1999), the divisor of a sample's log p-values on one side:
/// max(1, log(null fraction) / log(observed fraction)), for the fractions of tests below `small_log_p`.
inline float estimate_inflation_factor(float small_p_count, float expected_outlier_count, float test_count) {
    const float null_fraction = std::exp(small_log_p) / 2;
    // One Poisson standard deviation is subtracted, so that sampling error seldom reduces a sample's power.
    const float difference = small_p_count - std::sqrt(small_p_count) - expected_outlier_count;
    return difference > null_fraction * test_count
               ? std::log(null_fraction) / std::log(std::min(difference / test_count, 0.5F))
               : 1;
}

/// Returns max(-log(1 - w * log_p) / w, log_p / inflation), where w = 0.6 (inflation - 1) / inflation^2. Like Student's
/// t, the corrected tail decays more slowly at larger distances.
ILOO_INLINE float correct_inflation(float log_p, float inflation) {
    const float tail_weight = 0.6F * (inflation - 1) / (inflation * inflation);
    return tail_weight < 1e-3F ? log_p
                               : vector_max(-vector_log(1 - tail_weight * log_p) / tail_weight, log_p / inflation);
}

}  // namespace iloo::stats
