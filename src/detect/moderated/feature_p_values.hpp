#pragma once

#include <span>
#include <vector>

#include "detect/moderated/count_tests.hpp"
#include "detect/moderated/grid_fit.hpp"

namespace iloo::moderated {

/// A negative binomial lower bound on p-values. The logarithms of low or highly dispersed counts are far from normal,
/// so such a count must also be improbable under a negative binomial whose mean includes any strong design effect. The
/// buffers are reused across features.
class CountBound {
public:
    /// Raises each p-value to at least the negative binomial one. `tests` is sorted by index and includes every removed
    /// count.
    void apply(const FeatureFit& fit, const PerDispersion& log_prior, std::span<CountTest> tests);

    /// Returns the log-likelihood of each grid dispersion under two hypotheses: [0] no count is an outlier; [1] the
    /// removed counts are outliers, or the highest count if none is removed.
    std::array<PerDispersion, 2> compute_likelihoods(const FeatureFit& fit);

private:
    GridFit fit_others(const FeatureFit& fit, std::span<const float> means, std::span<const std::uint32_t> excluded);

    std::vector<float> means_;
    std::vector<Observation> observations_;
    std::vector<std::uint32_t> excluded_indices_;
    std::vector<CountTest*> sorted_tests_;
    std::vector<GridFit> prefix_fits_;
};

/// Returns log(0.004 / n). A count with a smaller log p is removed, which prevents masking and swamping.
float compute_removal_log_p(const ModeratedModel& model);

/// Iterative leave-one-out outlier removal under the normal model. The buffers are reused across features.
class OutlierSearch {
public:
    /// Counts with |z| < `min_z_score` are not tested.
    explicit OutlierSearch(float min_z_score) : min_z_score_(min_z_score) {}

    /// Removes the significant outliers from `fit`. Replaces `tests` with the tests of those and of the other screened
    /// counts, sorted by index.
    void remove_outliers(FeatureFit& fit, std::vector<CountTest>& tests);

private:
    void test_screened_counts(const FeatureFit& fit, std::vector<CountTest>& tests);
    bool remove_masked(FeatureFit& fit, std::span<const CountTest> tests);
    bool remove_significant(FeatureFit& fit, std::span<const CountTest> tests);

    float min_z_score_;
    std::vector<std::uint32_t> screened_indices_;
    std::vector<std::uint32_t> ambiguous_indices_;
    CountTester tester_;
    std::vector<CountTest> candidates_;
};

/// A count with a smaller |z| cannot have a callable p-value.
inline constexpr float min_callable_z_score = 2.15F;

/// The result of testing one feature. The caller reuses it across features, which avoids allocation.
struct TestedFeature {
    FeatureFit fit;                ///< The fit without the removed outliers.
    std::vector<CountTest> tests;  ///< Sorted by index; includes every callable count.
};

/// Runs all steps from one feature's counts to their p-values. The buffers are reused across features.
class FeatureTester {
public:
    /// Overwrites `result`, or returns false if the feature is not testable. `columns` is as in `FeatureFit::load`.
    bool test_feature(const ModeratedModel& model, std::span<const Count> row, std::span<const std::size_t> columns,
                      TestedFeature& result);

private:
    OutlierSearch search_{min_callable_z_score};
    CountBound bound_;
};

/// Estimates `ModeratedModel::low_count_inflation_factors` from `features`, which are low-count features.
std::vector<float> estimate_low_count_inflation(const ModeratedModel& model, CountView counts,
                                                std::span<const std::size_t> features, unsigned threads);

}  // namespace iloo::moderated
