#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/vector_math.hpp"
#include "iloo/model.hpp"
#include "stats/feature_survey.hpp"
#include "stats/strata.hpp"

namespace iloo::moderated {

using namespace stats;

/// The features that a model is fitted to. A few thousand are enough, so the cost is independent of the matrix size.
struct TrainingSet {
    std::vector<std::size_t> features;  ///< Row indices; the first `expressed_count` are the expressed features.
    std::size_t expressed_count = 0;
    std::vector<float> mean_log_counts;
    std::vector<float> weights;  ///< The inverse of each feature's variance.
    /// One column per feature: its centered, winsorized log counts, with missing counts imputed by their predictions.
    Eigen::MatrixXf values;

    bool can_compare_samples() const { return expressed_count >= min_training_features; }
};

/// Also sets `model.size_factors`. The values are winsorized about each feature's median.
TrainingSet make_training_set(CountView counts, const FeatureSurvey& survey, const Options& options,
                              ModeratedModel& model);

/// Returns the multiplier of a residual, min(1, c / |z|) min(1, 2c / |z|) with c = 3.5. It winsorizes an outlier and
/// shrinks a gross one further, since several at the limit would inflate the variance and mask one another.
ILOO_INLINE float compute_winsorizing_factor(float z_score) {
    constexpr float limit = 3.5F;
    const float magnitude = std::abs(z_score);
    return limit / vector_max(magnitude, limit) * (2 * limit) / vector_max(magnitude, 2 * limit);
}

// The covariance structure of the samples, estimated across features.

/// Fits `model.trend` by weighted least squares on `compute_trend_basis`, and subtracts it and each feature's mean from
/// `set.values`.
void remove_trend(TrainingSet& set, unsigned threads, ModeratedModel& model);

/// The hidden factors. The sample covariance is noise_variance * (diag(model.noise) + Σ loadings loadingsᵀ).
struct Factors {
    std::vector<std::vector<float>> loadings;
    float noise_variance = 1;  ///< In the units of the weighted training values.
};

/// Each factor adds to the time per count, and more factors barely improve the results on real cohorts.
inline constexpr int max_factors = 43;

/// Returns the principal components whose eigenvalues exceed the noise threshold, each scaled by √(eigenvalue /
/// noise_variance - 1). It rescales `set.values` in place.
Factors find_factors(TrainingSet& set, const ModeratedModel& model, Eigen::Index max_factor_count, unsigned threads);

/// Finds small clusters of samples, such as a donor's, with high partial correlations that `declared_labelings` do not
/// explain. Returns a label for each fitted sample, or nullopt if there is no cluster. `remove_trend` must have been
/// applied to `set`.
std::optional<Labeling> find_related_samples(const TrainingSet& set, std::span<const Labeling> declared_labelings,
                                             unsigned threads);

}  // namespace iloo::moderated
