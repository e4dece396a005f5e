#pragma once

#include <algorithm>
#include <cmath>

#include "core/vector_math.hpp"

namespace iloo::stats {

/// Lambda ranges from 0, for log-normal counts, to 1/3, for gamma counts (Wilson and Hilferty 1931).
inline constexpr float max_box_cox_lambda = 1.0F / 3;
/// A count with a larger |z| may be an outlier, so it is excluded from the skewness.
inline constexpr float max_inlier_z_score = 4;

/// Returns the Box-Cox transform of ratio = count / prediction, minus its mean: (ratio^λ - 1) / λ - λ min(variance, 1)
/// / 2, where `variance` is that of `log_ratio`.
ILOO_INLINE float apply_box_cox(float log_ratio, float variance, float box_cox_lambda) {
    constexpr float min_lambda = 0.02F;  // For a smaller λ, ratio^λ - 1 suffers catastrophic cancellation.
    const float lambda = std::copysign(vector_max(std::abs(box_cox_lambda), min_lambda), box_cox_lambda);
    return (vector_exp(lambda * log_ratio) - 1) / lambda - lambda * vector_min(variance, 1.0F) / 2;
}

/// The sums for one Newton step toward the lambda at which the transformed residuals have zero skewness.
struct NewtonSums {
    float gradient = 0;
    float curvature = 0;

    void add(NewtonSums terms, float weight = 1) {
        gradient += weight * terms.gradient;
        curvature += weight * terms.curvature;
    }
    /// Returns lambda - gradient / curvature, clamped to [min_lambda, max_box_cox_lambda].
    float update_lambda(float lambda, float min_lambda = 0) const {
        return std::clamp(lambda - gradient / curvature, min_lambda, max_box_cox_lambda);
    }
};

/// The initial sums of a stratum or a new sample. The curvature damps a step that rests on few counts.
inline constexpr NewtonSums box_cox_prior = {0, 50};

/// Returns the terms of one residual, whose `skewness` estimate is z³ - 3z. With a = 3.6 min(standard_error, 0.5), the
/// derivative of the skewness by lambda, the gradient is skewness a min(0.5 / standard_error, 1) and the curvature a².
ILOO_INLINE NewtonSums compute_newton_terms(float skewness, float standard_error) {
    constexpr float sensitivity = 3.6F, max_standard_error = 0.5F;
    const float leverage = sensitivity * vector_min(standard_error, max_standard_error);
    return {skewness * leverage * vector_min(max_standard_error / standard_error, 1.0F), leverage * leverage};
}

}  // namespace iloo::stats
