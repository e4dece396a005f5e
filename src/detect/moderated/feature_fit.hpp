#pragma once

#include <span>
#include <vector>

#include "detect/moderated/precision.hpp"
#include "stats/lanes.hpp"
#include "stats/variance_shrinkage.hpp"

namespace iloo::moderated {

using namespace stats;

/// Each component's fit without one count.
struct LeaveOneOutFit {
    PerComponent log_weights, residuals, variances;
    float degrees_of_freedom;
};

/// The posterior probabilities that the design, and that the hidden factors, have a strong effect on a feature.
struct EffectProbabilities {
    float design = 0;
    float factors = 0;
};

/// The normal mixture model of one feature's log counts, conditional on the kept counts. The buffers are reused across
/// features. The formulas use these symbols, for each component:
///     y     the centered log counts, with imputed values for the missing and removed counts
///     P     the precision matrix, and v(j) = 1 / P(j, j), the leave-one-out variance
///     Q, S  the sum of squares yᵀPy, and Q plus the prior sum of squares
///     ν     the posterior degrees of freedom, kept count - 1 + prior degrees of freedom
class FeatureFit {
public:
    /// Fits all non-missing counts of `row`. `columns` is the model's `fitted_samples`, or one of its `substitutions`.
    /// Returns false if the feature is not testable.
    bool load(const ModeratedModel& model, std::span<const Count> row, std::span<const std::size_t> columns);

    /// Removes or restores a count. The change takes effect at the next `refit`.
    void remove(std::size_t index, float residual);
    void restore(std::size_t index);
    /// Imputes each missing or removed count by its prediction, which marginalizes it out of a normal likelihood.
    void refit();
    /// Replaces a residual with a more accurate one, until the next `refit`.
    void set_residual(std::size_t index, float residual) { residuals_[index] = residual; }

    /// Appends the indices of the removed counts, and of the counts with |z| >= `min_z_score` in a probable component.
    /// `indices` must be empty and have capacity for every sample.
    void screen_counts(float min_z_score, std::vector<std::uint32_t>& indices) const;
    ILOO_INLINE LeaveOneOutFit leave_out(std::size_t index) const;

    /// Returns the log marginal likelihood of the kept counts, log Σ weight + log Γ(ν/2) - ν/2 log π, up to a constant.
    float compute_log_likelihood() const;
    /// Returns the squares {Q, Q - (Py)(j)² v(j)} and the log factors {a, a + log v(j) / 2} for the hypothetical
    /// outlier j = `index`, where a = (Σ log v(imputed) - log det covariance) / 2.
    LikelihoodTerms compute_likelihood_terms(std::size_t index) const;
    /// Returns the moderated noise variance of the median sample (limma's s2.post): the posterior mean of S / ν.
    float compute_posterior_variance() const;
    EffectProbabilities compute_effect_probabilities() const;
    /// Returns the unmoderated variance: the posterior mean of Q / (kept count - 1).
    float compute_sample_variance() const;
    /// Approximates `CountTest::variance` for every count j: the posterior mean of (S - (Py)(j)² v(j)) v(j) / (ν - 1).
    void compute_residual_variances(std::span<float> result) const;
    /// Writes the leave-one-out predictions of the log counts, minus the mean log count.
    void compute_predictions(std::span<float> values) const;
    /// Writes each count's negative binomial mean, up to a common factor.
    void compute_expected_counts(std::span<float> means) const;

    const ModeratedModel& get_model() const { return *model_; }
    const Stratum& get_stratum() const { return model_->strata[stratum_index_]; }
    std::size_t get_stratum_index() const { return stratum_index_; }
    float get_mean_log_count() const { return mean_log_count_; }
    float get_trend_variance() const { return trend_variance_; }
    float get_degrees_of_freedom() const { return degrees_of_freedom_; }
    std::size_t size() const { return counts_.size(); }
    std::size_t get_kept_count() const { return size() - imputed_indices_.size(); }
    std::size_t get_removed_count() const { return removed_count_; }
    std::size_t get_observed_count() const { return get_kept_count() + removed_count_; }
    bool is_kept(std::size_t index) const { return states_[index] == State::kept; }
    bool is_removed(std::size_t index) const { return states_[index] == State::removed; }
    bool is_missing(std::size_t index) const { return states_[index] == State::missing; }
    float get_size_factor(std::size_t index) const { return size_factors_[index]; }
    float get_log_count(std::size_t index) const { return values_[index] + offsets_[index]; }
    std::span<const float> get_counts() const { return counts_; }
    std::span<const float> get_residuals() const { return residuals_; }
    std::span<const std::uint32_t> get_imputed_indices() const { return imputed_indices_; }

private:
    enum class State : std::uint8_t { kept, missing, removed };

    void center_values();
    void update_posterior();

    const ModeratedModel* model_ = nullptr;
    std::size_t stratum_index_ = 0;
    std::size_t removed_count_ = 0;
    float mean_log_count_ = 0;
    float trend_variance_ = 0;      ///< The variance trend at `mean_log_count_`.
    float degrees_of_freedom_ = 0;  ///< ν.
    std::vector<float> counts_;     ///< A missing count is -1.
    std::vector<State> states_;
    std::vector<float> residuals_;  ///< Leave-one-out residuals: the posterior mean of (Py)(j) v(j); 0 if missing.
    PrecisionMultiplier precision_product_;
    std::vector<float> size_factors_;
    std::vector<float> offsets_;         ///< The mean log count plus each sample's bias at that mean.
    std::vector<float> values_;          ///< The log counts minus `offsets_`.
    std::vector<float> imputed_values_;  ///< y: `values_`, with predictions for the missing and removed counts.
    std::vector<std::uint32_t> imputed_indices_;
    std::vector<float> block_sums_, block_sizes_;
    std::vector<PerComponent> products_;       ///< Py.
    PerComponent log_imputed_variances_ = {};  ///< Σ log v(j) over the imputed counts.
    PerComponent squares_ = {};                ///< Q.
    PerComponent posterior_squares_ = {};      ///< S.
    PerComponent log_prior_ = {};              ///< The terms of a component's log weight that are independent of Q.
    PerComponent log_weights_ = {};
    PerComponent weights_ = {};
    float log_weight_sum_ = 0;
};

/// Fits each component without count j = `index`. With S' = S - (Py)(j)² v(j), and ν' = ν - 1 (ν if j is imputed):
///     residual = value(j) - y(j) + (Py)(j) v(j)
///     variance = S' / ν' v(j) inflation
///     log weight = log prior + log v(j) / 2 - ν' / 2 log S', without log v(j) if j is imputed
/// The inflation allows for the removed counts, and for a mean that is estimated from fewer samples.
ILOO_INLINE LeaveOneOutFit FeatureFit::leave_out(std::size_t index) const {
    // Each removed count adds this many variances to the sum of squares. Real features with one outlier are
    // heavy-tailed, and without this term their second most extreme count would be called too often.
    constexpr float removed_count_squares = 10;
    const PerComponent variances = get_stratum().precision.variances[index];
    const PerComponent products = products_[index];
    const float kept = is_kept(index) ? 1 : 0;
    const float df = degrees_of_freedom_ - kept;
    const float other_count = static_cast<float>(get_kept_count()) - kept;
    const float inflation = (1 + removed_count_squares * (static_cast<float>(removed_count_) + kept - 1) / df) *
                            (1 + 1 / other_count) / (1 + 1 / static_cast<float>(size() - 1));
    const float imputation_offset = values_[index] - imputed_values_[index];
    LeaveOneOutFit result;
    result.degrees_of_freedom = df;
    FOR_EACH_COMPONENT(c) {
        const float squares = posterior_squares_[c] - vector_min(products[c] * products[c] * variances[c], squares_[c]);
        result.log_weights[c] = log_prior_[c] + kept * vector_log(variances[c]) / 2 - df / 2 * vector_log(squares);
        result.residuals[c] = imputation_offset + products[c] * variances[c];
        result.variances[c] = squares / df * variances[c] * inflation;
    }
    return result;
}

}  // namespace iloo::moderated
