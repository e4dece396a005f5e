#pragma once

#include <span>
#include <vector>

#include "detect/moderated/learn/training_set.hpp"

namespace iloo::cohort {

/// An orthonormal design matrix over a cohort's samples: the intercept, the design's terms, and the hidden factors.
struct SampleBasis {
    std::vector<std::vector<float>> columns;
    /// For each column but the intercept, the prior variance of a feature's coefficient over its residual variance.
    std::vector<float> prior_variance_ratios;
    std::vector<float> leverages;  ///< The diagonal of the hat matrix.
};

SampleBasis make_intercept_basis(std::size_t sample_count);

/// The basis has at most 3 columns for every 5 samples. No column is dominated by one sample, since its coefficients
/// would reveal that sample's expression profile.
SampleBasis make_basis(const Design& design, std::span<const std::size_t> samples, const moderated::Factors& factors);

/// The statistics of one feature of a cohort, after outlier removal and before shrinkage.
struct FeatureSummary {
    float mean_log_count = 0;
    float degrees_of_freedom = 0;  ///< 0 if too many of its counts are missing.
    // These four are means over the samples.
    float variance = 0;  ///< The residual variance.
    float third_moment = 0;
    float sampling_variance = 0;  ///< The Poisson component of `variance`.
    float squared_slope = 0;      ///< The coefficient of the biological variance in `variance`.
    // These four are sums over the samples.
    float reads = 0;
    float size_factor_sum = 0;
    float extra_poisson_squares = 0;  ///< sum((count - fitted mean)^2) - reads, with Bessel's correction.
    float squared_mean_sum = 0;
    bool is_pooled = false;  ///< A pooled feature has no loadings, so `variance` is taken about its mean.
};

/// Regresses a feature's log counts on a basis. It reuses its buffers between features.
class FeatureRegression {
public:
    /// `model` and `basis` must outlive this. `model` supplies the size factors and the trend. The outlier
    /// test has n - `cohort_rank` - 1 degrees of freedom, where `cohort_rank` is the same for every feature.
    FeatureRegression(const ModeratedModel& model, const SampleBasis& basis, std::size_t cohort_rank);

    /// Writes the coefficient of each basis column except the intercept to `coefficients`.
    FeatureSummary regress(std::span<const Count> row, std::span<float> coefficients);

private:
    void load_row(std::span<const Count> row);
    /// Sets the coefficients and the residuals by least squares on the first `column_count` basis columns.
    void project(std::size_t column_count);
    bool remove_outliers(std::span<const float> leverages);
    FeatureSummary summarize();

    const ModeratedModel& model_;
    const SampleBasis& basis_;
    std::size_t cohort_rank_;
    std::vector<float> intercept_leverages_;  ///< The leverages of the intercept-only model: 1 / n.
    std::vector<float> size_factors_;
    std::vector<float> counts_;
    std::vector<float> weights_;  ///< 1, or 0 for a count that is missing or an outlier.
    std::vector<float> values_;   ///< Log counts minus the trend, with fitted values in place of excluded counts.
    std::vector<float> residuals_;
    std::vector<float> coefficients_;
    std::vector<float> inverse_counts_;  ///< 1 / (fitted count + pseudocount).
    std::vector<std::size_t> excluded_;  ///< The samples with weight 0.
    std::size_t missing_total_ = 0;
};

}  // namespace iloo::cohort
