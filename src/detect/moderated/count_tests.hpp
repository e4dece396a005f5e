#pragma once

#include <span>
#include <vector>

#include "detect/moderated/feature_fit.hpp"

namespace iloo::moderated {

/// The leave-one-out test of one count. `index` is an index into `ModeratedModel::fitted_samples`.
struct CountTest {
    std::uint32_t index = 0;
    float residual = 0;                  ///< The leave-one-out residual: the log count minus its prediction.
    float variance = 0;                  ///< The variance of the leave-one-out residual.
    float expected = 0;                  ///< The predicted count, at the sample's size factor.
    float log_p = 0;                     ///< The logarithm of the two-sided p-value.
    float log_likelihood_of_others = 0;  ///< Comparable only between the tests of one fit.
    bool is_ambiguous = false;           ///< Another count is about as likely to be the outlier.
};

/// The sum and the number of the kept residuals in one level of a labeling.
struct LevelSum {
    float sum = 0;
    float count = 0;
};

/// Computes p-values under the normal model. The buffers are reused across features.
class CountTester {
public:
    /// Completes each of `tests`, whose `index` is set.
    void test_counts(const FeatureFit& fit, std::span<CountTest> tests);

private:
    std::vector<int> trend_indices_;
    std::vector<std::vector<LevelSum>> level_sums_;  ///< For each labeling and level.
};

}  // namespace iloo::moderated
