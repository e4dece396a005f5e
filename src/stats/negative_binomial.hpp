#pragma once

#include "core/vector_math.hpp"

namespace iloo::stats {

/// The variance is mean + dispersion × mean², so a dispersion of 0 is the Poisson distribution. The mean is positive.
struct NegativeBinomial {
    double mean;
    double dispersion;
};

/// Returns log P(y | mean y) - log P(y | mean m) = y log(y (1 + αm) / (m (1 + αy))) - log((1 + αy) / (1 + αm)) / α for
/// count y and dispersion α. It increases as y moves away from m, and decreases with α.
double compute_half_deviance(double count, NegativeBinomial distribution);

/// Replaces 0 as the argument of a logarithm or as a divisor.
inline constexpr float epsilon = 1e-6F;

/// The same half deviance in single precision, for vectorised loops. `dispersion` must be positive.
ILOO_INLINE float compute_half_deviance(float count, float mean, float dispersion) {
    const float difference = count - mean;
    const float count_term = 1 + dispersion * count;
    const float mean_term = 1 + dispersion * mean;
    return count * vector_log_ratio((count + epsilon) * mean_term, mean * count_term, difference) -
           vector_log_ratio(count_term, mean_term, dispersion * difference) / dispersion;
}

/// Returns log P(Y = count) by the saddle-point form of Loader (2000), "Fast and accurate computation of binomial
/// probabilities". It does not underflow, and stays accurate near a dispersion of 0, where log-gamma terms cancel.
double compute_log_probability(double count, NegativeBinomial distribution);

}  // namespace iloo::stats
