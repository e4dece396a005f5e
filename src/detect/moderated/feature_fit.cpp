#include "detect/moderated/feature_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/row_summary.hpp"
#include "stats/log_transform.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::moderated {
namespace {

/// A component whose log weight is within this margin of the maximum can become the most probable without one count.
constexpr float log_weight_margin = 3;
/// A design effect, or the hidden factors, dominate a feature above these variance ratios.
constexpr float min_strong_design_ratio = 2;
constexpr float min_strong_factor_ratio = 8;
/// Imputation stops when every update is below this fraction of a standard deviation.
constexpr float imputation_tolerance = 0.2F;
constexpr int max_imputation_iterations = 4;
/// Negative binomial means include the effects if a strong design effect has a higher posterior probability than this.
constexpr float min_effect_probability = 0.5F;
/// The floor of such a mean, as a fraction of the feature's mean. A prediction near 0 is mostly pseudocount error.
constexpr float min_mean_fraction = 0.1F;

/// Writes the log counts to `values` and returns their sum. A missing count, stored as -1, is treated as 0.
ILOO_VECTORIZED float compute_log_counts(std::span<const float> counts, const float* size_factors,
                                         float* __restrict values) {
    for (std::size_t j = 0; j < counts.size(); ++j)
        values[j] = to_log_count(vector_max(counts[j], 0.0F), size_factors[j]);
    return sum_terms(counts.size(), [&](std::size_t j) { return values[j]; });
}

ILOO_VECTORIZED std::ranges::minmax_result<float> find_range(std::span<const float> values) {
    float min_value = values.front(), max_value = min_value;
#pragma omp simd reduction(min : min_value) reduction(max : max_value)
    for (std::size_t j = 1; j < values.size(); ++j) {
        min_value = vector_min(min_value, values[j]);
        max_value = vector_max(max_value, values[j]);
    }
    return {min_value, max_value};
}

}  // namespace

bool FeatureFit::load(const ModeratedModel& model, std::span<const Count> row, std::span<const std::size_t> columns) {
    model_ = &model;
    const std::size_t sample_count = columns.size();
    for (auto* values : {&counts_, &residuals_, &size_factors_, &offsets_, &values_, &imputed_values_})
        values->resize(sample_count);
    // The vectorised functions must not throw, so all their buffers are allocated here.
    products_.resize(sample_count);
    precision_product_.prepare(model);
    block_sums_.resize(model.has_blocks ? model.labelings.front().sizes.size() : 0);
    block_sizes_.resize(block_sums_.size());
    states_.assign(sample_count, State::kept);
    imputed_indices_.clear();
    RowSummary summary;
    for (std::uint32_t j = 0; j < sample_count; ++j) {
        const Count count = row[columns[j]];
        counts_[j] = static_cast<float>(count);
        size_factors_[j] = model.size_factors[columns[j]];
        if (count != missing_count) {
            summary.sum += count;
            continue;
        }
        counts_[j] = -1;
        states_[j] = State::missing;
        imputed_indices_.push_back(j);
    }
    summary.observed = get_kept_count();
    removed_count_ = 0;
    if (!is_testable(summary)) return false;
    const float sum = compute_log_counts(counts_, size_factors_.data(), values_.data());
    mean_log_count_ =
        (sum - static_cast<float>(imputed_indices_.size()) * log_pseudocount) / static_cast<float>(get_kept_count());
    stratum_index_ = find_stratum(mean_log_count_);
    trend_variance_ = interpolate_variance_trend(model.variance_trend, mean_log_count_);
    center_values();
    refit();
    return true;
}

/// Subtracts offset(j) = mean_log_count + Σ basis(k) trend(k, j) from each log count, and initializes the imputation.
ILOO_VECTORIZED void FeatureFit::center_values() {
    const auto basis = compute_trend_basis(mean_log_count_);
    const auto& trend = model_->trend;
    const float mean = mean_log_count_;
#pragma omp simd
    for (std::size_t j = 0; j < size(); ++j) {
        offsets_[j] = mean + (basis[0] * trend[0][j] + basis[1] * trend[1][j]) +
                      (basis[2] * trend[2][j] + basis[3] * trend[3][j]);
        imputed_values_[j] = values_[j] -= offsets_[j];
    }
    for (const std::uint32_t j : imputed_indices_) imputed_values_[j] = 0;
    if (imputed_indices_.empty() || !model_->has_blocks) return;

    // Imputation converges slowly within a block that has a strong effect, so it starts at the block's mean.
    const auto& blocks = model_->labelings.front().level_indices;
    std::ranges::fill(block_sums_, 0.0F);
    std::ranges::fill(block_sizes_, 0.0F);
    for (std::size_t j = 0; j < size(); ++j) {
        if (!is_kept(j)) continue;
        block_sums_[blocks[j]] += values_[j];
        block_sizes_[blocks[j]] += 1;
    }
    for (const std::uint32_t j : imputed_indices_)
        imputed_values_[j] = block_sums_[blocks[j]] / vector_max(block_sizes_[blocks[j]], 1.0F);
}

void FeatureFit::remove(std::size_t index, float residual) {
    states_[index] = State::removed;
    imputed_values_[index] = values_[index] - residual;
    imputed_indices_.push_back(static_cast<std::uint32_t>(index));
    ++removed_count_;
}

void FeatureFit::restore(std::size_t index) {
    states_[index] = State::kept;
    imputed_values_[index] = values_[index];
    std::erase(imputed_indices_, index);
    --removed_count_;
}

void FeatureFit::refit() {
    update_posterior();
    if (imputed_indices_.empty()) return;
    const auto& variances = get_stratum().precision.variances;
    // Jacobi iteration can diverge, so the imputed values are clamped to the initial range ± 1.
    const auto [min_value, max_value] = find_range(imputed_values_);
    for (int iteration = 0; iteration < max_imputation_iterations; ++iteration) {
        const auto compute_shift = [&](std::size_t j) {
            PerComponent shifts;
            FOR_EACH_COMPONENT(c) shifts[c] = products_[j][c] * variances[j][c];
            return dot_lanes(weights_, shifts);
        };
        const float tolerance = imputation_tolerance * std::sqrt(compute_posterior_variance());
        if (std::ranges::all_of(imputed_indices_,
                                [&](std::size_t j) { return std::abs(compute_shift(j)) < tolerance; }))
            return;
        for (const std::uint32_t j : imputed_indices_)
            imputed_values_[j] = std::clamp(imputed_values_[j] - compute_shift(j), min_value - 1, max_value + 1);
        update_posterior();
    }
}

/// Computes Py, Q, the residuals and the posterior weights. With prior degrees of freedom ν₀ and prior sum of squares
/// S₀ = ν₀ prior_variance trend_variance, a component's log weight is
/// log prior weight + (Σ log v(imputed) - log det covariance + ν₀ log S₀ - ν log S) / 2.
ILOO_VECTORIZED void FeatureFit::update_posterior() {
    const Stratum& stratum = get_stratum();
    const float prior_df = stratum.degrees_of_freedom;
    const auto& variances = stratum.precision.variances;
    squares_ = precision_product_.multiply(*model_, stratum.precision, imputed_values_, products_);
    log_imputed_variances_ = {};
    for (const std::uint32_t j : imputed_indices_) {
        FOR_EACH_COMPONENT(c) log_imputed_variances_[c] += vector_log(variances[j][c]);
    }
    degrees_of_freedom_ = static_cast<float>(get_kept_count() - 1) + prior_df;
    FOR_EACH_COMPONENT(c) {
        const float prior_squares = prior_df * stratum.prior_variances[c] * trend_variance_;
        squares_[c] = vector_max(squares_[c], 0.0F);
        posterior_squares_[c] = squares_[c] + prior_squares;
        const float log_factor = log_imputed_variances_[c] - stratum.precision.log_determinant[c];
        log_prior_[c] = stratum.log_weights[c] + (log_factor + prior_df * vector_log(prior_squares)) / 2;
        log_weights_[c] = log_prior_[c] - degrees_of_freedom_ / 2 * vector_log(posterior_squares_[c]);
    }
    const auto [weights, log_sum] = apply_softmax(log_weights_);
    weights_ = weights;
    log_weight_sum_ = log_sum;
    for (std::size_t j = 0; j < size(); ++j) {
        PerComponent terms;
        FOR_EACH_COMPONENT(c) terms[c] = products_[j][c] * variances[j][c] * weights_[c];
        residuals_[j] = sum_lanes(terms);
    }
    for (const std::uint32_t j : imputed_indices_)
        residuals_[j] = is_missing(j) ? 0 : residuals_[j] + values_[j] - imputed_values_[j];
}

/// Count j passes if (Py)(j)² v(j) > S (1 - exp(-z² / (ν - 1))) in any component, where z is `min_z_score`, or more in
/// an improbable component.
ILOO_VECTORIZED void FeatureFit::screen_counts(float min_z_score, std::vector<std::uint32_t>& indices) const {
    const auto& variances = get_stratum().precision.variances;
    const float max_log_weight = find_lane_max(log_weights_);
    PerComponent thresholds;
    FOR_EACH_COMPONENT(c) {
        const float squared_z_score =
            vector_max(min_z_score * min_z_score, 2 * (max_log_weight - log_weights_[c] - log_weight_margin));
        thresholds[c] = posterior_squares_[c] * (1 - vector_exp(-squared_z_score / (degrees_of_freedom_ - 1)));
    }
    const auto compute_excess = [&](std::size_t j, std::size_t c) {
        return products_[j][c] * products_[j][c] * variances[j][c] - thresholds[c];
    };
    // Few counts pass, so a batch of counts shares one reduction across the lanes.
    constexpr std::size_t batch_size = 4;
    for (std::size_t first = 0; first < size(); first += batch_size) {
        PerComponent excess;
        if (first + batch_size <= size()) {
            FOR_EACH_COMPONENT(c) {
                excess[c] = vector_max(vector_max(compute_excess(first, c), compute_excess(first + 1, c)),
                                       vector_max(compute_excess(first + 2, c), compute_excess(first + 3, c)));
            }
            if (find_lane_max(excess) <= 0) continue;
        }
        for (std::size_t j = first; j < std::min(first + batch_size, size()); ++j) {
            FOR_EACH_COMPONENT(c) excess[c] = compute_excess(j, c);
            if (is_kept(j) && find_lane_max(excess) > 0) indices.push_back(static_cast<std::uint32_t>(j));
        }
    }
    for (const std::uint32_t j : imputed_indices_) {
        if (is_removed(j)) indices.insert(std::ranges::lower_bound(indices, j), j);
    }
}

float FeatureFit::compute_log_likelihood() const {
    // Stirling's series gives log Γ(ν/2), up to a constant.
    const float half_df = degrees_of_freedom_ / 2;
    return log_weight_sum_ + (half_df - 0.5F) * vector_log(half_df) - half_df + 1 / (12 * half_df) -
           half_df * std::log(std::numbers::pi_v<float>);
}

LikelihoodTerms FeatureFit::compute_likelihood_terms(std::size_t index) const {
    const Precision& precision = get_stratum().precision;
    const PerComponent &variances = precision.variances[index], &products = products_[index];
    LikelihoodTerms terms;
    terms.squares[0] = squares_;
    FOR_EACH_COMPONENT(c) {
        terms.squares[1][c] = vector_max(squares_[c] - products[c] * products[c] * variances[c], 0.0F);
        terms.log_factors[0][c] = (log_imputed_variances_[c] - precision.log_determinant[c]) / 2;
        terms.log_factors[1][c] = terms.log_factors[0][c] + vector_log(variances[c]) / 2;
    }
    return terms;
}

float FeatureFit::compute_posterior_variance() const {
    return dot_lanes(weights_, posterior_squares_) / degrees_of_freedom_;
}

EffectProbabilities FeatureFit::compute_effect_probabilities() const {
    EffectProbabilities probabilities;
    for (std::size_t c = 0; c < component_count; ++c) {
        const auto [factors, groups, covariates] = model_->components[c];
        probabilities.design += vector_max(groups, covariates) > min_strong_design_ratio ? weights_[c] : 0;
        probabilities.factors += factors > min_strong_factor_ratio ? weights_[c] : 0;
    }
    return probabilities;
}

float FeatureFit::compute_sample_variance() const {
    return dot_lanes(weights_, squares_) / static_cast<float>(get_kept_count() - 1);
}

ILOO_VECTORIZED void FeatureFit::compute_residual_variances(std::span<float> result) const {
    const auto& variances = get_stratum().precision.variances;
    for (std::size_t j = 0; j < size(); ++j) {
        PerComponent terms;
        FOR_EACH_COMPONENT(c) {
            const float contribution = vector_min(products_[j][c] * products_[j][c] * variances[j][c], squares_[c]);
            terms[c] = weights_[c] * (posterior_squares_[c] - contribution) * variances[j][c];
        }
        result[j] = sum_lanes(terms) / (degrees_of_freedom_ - 1);
    }
}

void FeatureFit::compute_predictions(std::span<float> values) const {
    for (std::size_t j = 0; j < size(); ++j) values[j] = get_log_count(j) - residuals_[j] - mean_log_count_;
    for (const std::uint32_t j : imputed_indices_) values[j] = imputed_values_[j] + offsets_[j] - mean_log_count_;
}

ILOO_VECTORIZED void FeatureFit::compute_expected_counts(std::span<float> means) const {
    // Predictions are noisy, which overstates the dispersion, so they are used only where an effect dominates.
    const bool has_effect = compute_effect_probabilities().design > min_effect_probability;
    for (std::size_t j = 0; j < size(); ++j) means[j] = has_effect ? values_[j] - residuals_[j] : 0;
    const float min_count = min_mean_fraction * to_count(mean_log_count_);
#pragma omp simd
    for (std::size_t j = 0; j < size(); ++j) {
        means[j] = size_factors_[j] * vector_max(to_count(offsets_[j] + means[j]), min_count);
    }
}

}  // namespace iloo::moderated
