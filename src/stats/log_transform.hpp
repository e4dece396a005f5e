#pragma once

#include <array>

#include "core/vector_math.hpp"

// The log count transform, log(count / size_factor + pseudocount), and the functions of a feature's mean log count.

namespace iloo::stats {

/// The pseudocount is large enough that a zero is not extreme among low counts, and small enough that it is extreme
/// among high counts. The mean log counts in a stored reference depend on it.
inline constexpr float pseudocount = 1.5F;
inline constexpr float log_pseudocount = 0.4054651F;

/// Returns log(count / size_factor + offset).
ILOO_INLINE constexpr float to_log_count(float count, float size_factor, float offset = pseudocount) {
    return vector_log(count / size_factor + offset);
}

/// Returns the normalized count exp(log_count) - offset, clamped to be finite and a valid divisor.
ILOO_INLINE float to_count(float log_count, float offset = pseudocount) {
    return vector_max(vector_exp(vector_min(log_count, 30.0F)) - offset, 1e-3F);
}

/// Returns d log(count + pseudocount) / d log(count) = count / (count + pseudocount).
ILOO_INLINE float compute_log_slope(float count) { return count / (count + pseudocount); }

/// Returns the delta-method Poisson variance of a log count at size factor 1: count / (count + offset)².
ILOO_INLINE float compute_poisson_variance(float count, float offset = pseudocount) {
    return count / (count + offset) / (count + offset);
}

/// Returns the delta-method variance of a log count: dispersion * log slope² + Poisson variance / size_factor.
ILOO_INLINE float predict_variance(float log_count, float dispersion, float size_factor) {
    const float count = to_count(log_count), slope = compute_log_slope(count);
    return dispersion * slope * slope + compute_poisson_variance(count) / size_factor;
}

/// Returns the regressors of a sample's expression-dependent bias, {s, s x, s x², 4 v}, where s is the log slope, x =
/// min((log_count - 5) / 4, 1), and v is the Poisson variance. The first three form a quadratic that vanishes at low
/// counts; the last models the effect of sequencing depth on the mean of the logarithm.
inline std::array<float, 4> compute_trend_basis(float log_count) {
    constexpr float center = 5;
    constexpr float half_range = 4;  // Few features lie beyond it, and a quadratic must not be extrapolated.
    const float count = to_count(log_count);
    const float slope = compute_log_slope(count);
    const float x = vector_min((log_count - center) / half_range, 1.0F);
    return {slope, slope * x, slope * x * x, 4 * compute_poisson_variance(count)};
}

}  // namespace iloo::stats
