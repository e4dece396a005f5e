#pragma once

#include <span>
#include <vector>

#include "detect/moderated/design_terms.hpp"

// Inverts the covariance of each component in time linear in the sample count.

namespace iloo::moderated {

/// Sets `model.columns` to the intercept, the design columns and the factor loadings.
void set_columns(ModeratedModel& model, const DesignTerms& terms, std::span<const std::vector<float>> loadings);

/// `noise` is the diagonal term of each covariance, and `factor_variance` multiplies each `Component::factors`.
Precision invert_covariances(const ModeratedModel& model, const DesignTerms& terms, std::span<const float> noise,
                             float factor_variance);

/// Multiplies a vector by the precision matrices of all components. The buffers are reused across calls.
class PrecisionMultiplier {
public:
    void prepare(const ModeratedModel& model);
    /// Writes P * values to `product`, which has an entry for each fitted sample, and returns valuesᵀ P values.
    PerComponent multiply(const ModeratedModel& model, const Precision& precision, std::span<const float> values,
                          std::span<PerComponent> product);

private:
    std::vector<float> weighted_;  ///< The weighted values, followed by their sum in each block.
    std::vector<PerComponent> effects_;
    std::vector<PerComponent> coefficients_;
};

}  // namespace iloo::moderated
