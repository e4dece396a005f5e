#pragma once

#include "detect/reference/feature_regression.hpp"
#include "iloo/reference.hpp"

// The steps of `fit_reference` that turn the features' summaries into the entries of a reference.

namespace iloo::cohort {

/// Fits the empirical Bayes priors from all `features`, and sets the unrounded estimates of `reference`. On entry, the
/// loadings in `reference` must be the least-squares coefficients.
void shrink_features(std::span<const FeatureSummary> features, const SampleBasis& basis, unsigned threads,
                     Reference& reference);

/// A pooled feature has so few reads that its estimates would identify individual counts. This summarises it from its
/// sorted raw counts, with no size factor and no loading, and `average_pools` averages it with similar features.
class PooledSummarizer {
public:
    /// `model` has the samples' size factors, and must outlive this. `cohort_rank` is as in FeatureRegression.
    PooledSummarizer(const ModeratedModel& model, std::size_t cohort_rank);
    PooledSummarizer(const PooledSummarizer&) = delete;
    PooledSummarizer& operator=(const PooledSummarizer&) = delete;

    /// Whether sum(min(count, 6)) < 30: the feature has less evidence than 5 samples with 6 reads each.
    bool is_pooled(std::span<const Count> row) const;
    FeatureSummary summarize(std::span<const Count> row);

private:
    std::span<const std::size_t> samples_;
    float size_factor_variance_;
    ModeratedModel unit_model_;  ///< Every size factor is 1, and there is no trend.
    SampleBasis intercept_;
    FeatureRegression regression_;
    std::vector<Count> sorted_counts_;
};

/// Replaces the entry of each pooled feature with the mean over its pool. `features` is in the order of the entries.
void average_pools(std::span<const FeatureSummary> features, Reference& reference);

/// Rounds each estimate to a quarter to a half of its standard error, because its further digits would identify the
/// counts. Then sets the numbers that are functions of the rounded ones: the trend's regressors, and an expressed
/// feature's mean and dispersion.
void round_reference(Reference& reference, unsigned threads);

}  // namespace iloo::cohort
