#include "detect/reference/feature_regression.hpp"

#include <algorithm>
#include <cmath>

#include "detect/reference/count_model.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::cohort {

FeatureRegression::FeatureRegression(const ModeratedModel& model, const SampleBasis& basis, std::size_t cohort_rank)
    : model_(model),
      basis_(basis),
      cohort_rank_(cohort_rank),
      intercept_leverages_(model.fitted_samples.size(), 1 / static_cast<float>(model.fitted_samples.size())),
      counts_(model.fitted_samples.size()),
      weights_(counts_.size()),
      values_(counts_.size()),
      residuals_(counts_.size()),
      coefficients_(basis.columns.size()) {
    for (const std::size_t sample : model.fitted_samples) size_factors_.push_back(model.size_factors[sample]);
}

ILOO_VECTORIZED void FeatureRegression::load_row(std::span<const Count> row) {
    const std::size_t size = values_.size();
    for (std::size_t j = 0; j < size; ++j) {
        const Count count = row[model_.fitted_samples[j]];
        weights_[j] = count == missing_count ? 0 : 1;
        counts_[j] = count == missing_count ? 0 : static_cast<float>(count);
    }
    for (std::size_t j = 0; j < size; ++j) values_[j] = to_log_count(counts_[j], size_factors_[j]);
    const float observed = sum_terms(size, [&](std::size_t j) { return weights_[j]; });
    missing_total_ = size - static_cast<std::size_t>(observed);
    const float mean_log_count = dot(values_, weights_.data()) / vector_max(observed, 1);
    const auto terms = compute_trend_basis(mean_log_count);
    for (std::size_t term = 0; term < terms.size(); ++term) {
        const float* trend = model_.trend[term].data();
        for (std::size_t j = 0; j < size; ++j) values_[j] -= terms[term] * trend[j];
    }
    for (std::size_t j = 0; j < size; ++j) values_[j] = weights_[j] > 0 ? values_[j] : mean_log_count;
}

ILOO_VECTORIZED void FeatureRegression::project(std::size_t column_count) {
    float* __restrict residuals = residuals_.data();
    std::ranges::copy(values_, residuals);
    for (std::size_t k = 0; k < column_count; ++k) {
        const float* column = basis_.columns[k].data();
        const float coefficient = coefficients_[k] = dot(residuals_, column);
        for (std::size_t j = 0; j < residuals_.size(); ++j) residuals[j] -= coefficient * column[j];
    }
}

/// Excludes at most max(2, n / 32) outliers, because a variant in several percent of a cohort may also occur in a new
/// sample. Returns whether it excluded any.
bool FeatureRegression::remove_outliers(std::span<const float> leverages) {
    const auto size = static_cast<float>(values_.size());
    const std::size_t max_excluded = missing_total_ + std::max<std::size_t>(2, values_.size() / 32);
    const float residual_degrees_of_freedom = size - static_cast<float>(cohort_rank_ + excluded_.size() + 1);
    if (excluded_.size() >= max_excluded || residual_degrees_of_freedom < 2) return false;
    const float squares = dot(residuals_, residuals_.data());
    // These approximate the squared normal quantile and the squared t quantile for p = 0.004 / n, the moderated
    // method's cutoff.
    const float squared_z_cutoff = 2 * vector_log(size) + 7.7F;
    const float squared_t_cutoff =
        residual_degrees_of_freedom * (vector_exp(squared_z_cutoff / (residual_degrees_of_freedom - 0.5F)) - 1);
    const float min_variance = compute_poisson_variance(vector_max(to_count(coefficients_[0] / std::sqrt(size)), 1));
    const float min_fraction = squared_t_cutoff / (residual_degrees_of_freedom + squared_t_cutoff);
    std::vector<std::pair<float, std::size_t>> outliers;
    for (std::size_t j = 0; j < values_.size(); ++j) {
        const float square = residuals_[j] * residuals_[j], leverage_complement = 1 - leverages[j];
        if (square > min_fraction * squares * leverage_complement &&
            square * size_factors_[j] > squared_z_cutoff * min_variance * leverage_complement && weights_[j] > 0)
            outliers.emplace_back(square / leverage_complement, j);
    }
    std::ranges::sort(outliers, std::greater());
    outliers.resize(std::min(outliers.size(), max_excluded - excluded_.size()));
    for (const auto& [square, j] : outliers) {
        weights_[j] = 0;
        excluded_.push_back(j);
        values_[j] -= residuals_[j] / (1 - leverages[j]);
        residuals_[j] = 0;
    }
    return !outliers.empty();
}

ILOO_VECTORIZED FeatureSummary FeatureRegression::summarize() {
    const std::size_t size = values_.size();
    const auto included_count = static_cast<float>(size - excluded_.size());
    const auto sum = [&](auto term) { return sum_terms(size, [&](std::size_t j) { return weights_[j] * term(j); }); };
    FeatureSummary summary;
    summary.mean_log_count = vector_max(coefficients_[0] / std::sqrt(static_cast<float>(size)), log_pseudocount);
    summary.degrees_of_freedom = static_cast<float>(size - basis_.columns.size() - excluded_.size());
    summary.variance = sum([&](std::size_t j) { return residuals_[j] * residuals_[j]; }) / summary.degrees_of_freedom;
    // A feature with one outlier is likely to have more, so each excluded outlier still adds this squared score.
    constexpr float outlier_squared_score = 12;
    summary.variance *=
        1 + outlier_squared_score * static_cast<float>(excluded_.size() - missing_total_) / summary.degrees_of_freedom;
    summary.third_moment =
        sum([&](std::size_t j) { return residuals_[j] * residuals_[j] * residuals_[j]; }) / summary.degrees_of_freedom;
    // With x = 1 / (count + 1.5) at each prediction, the slope is 1 - 1.5 x, and the Poisson variance is x * slope.
    inverse_counts_.resize(size);
    float* __restrict x = inverse_counts_.data();
    for (std::size_t j = 0; j < size; ++j) x[j] = vector_exp(-vector_max(values_[j] - residuals_[j], log_pseudocount));
    summary.sampling_variance =
        sum([&](std::size_t j) { return (1 - pseudocount * x[j]) * x[j] / size_factors_[j]; }) / included_count;
    summary.squared_slope =
        sum([&](std::size_t j) { return (1 - pseudocount * x[j]) * (1 - pseudocount * x[j]); }) / included_count;

    summary.reads = dot(counts_, weights_.data());
    summary.size_factor_sum = dot(size_factors_, weights_.data());
    const float mean = summary.reads / summary.size_factor_sum;
    const float squares = sum(
        [&](std::size_t j) { return (counts_[j] - mean * size_factors_[j]) * (counts_[j] - mean * size_factors_[j]); });
    summary.extra_poisson_squares = squares * included_count / (included_count - 1) - summary.reads;
    summary.squared_mean_sum = mean * mean * sum([&](std::size_t j) { return size_factors_[j] * size_factors_[j]; });
    return summary;
}

FeatureSummary FeatureRegression::regress(std::span<const Count> row, std::span<float> coefficients) {
    constexpr int max_refits = 3;
    load_row(row);
    if (2 * missing_total_ > values_.size() - cohort_rank_) return {};
    excluded_.clear();
    for (std::size_t j = 0; excluded_.size() < missing_total_; ++j) {
        if (weights_[j] == 0) excluded_.push_back(j);
    }
    // In a low-count feature, a factor could absorb an outlier in a high-leverage sample, so the intercept-only model
    // is tested first.
    project(1);
    if (!is_expressed(coefficients_[0] / std::sqrt(static_cast<float>(values_.size()))))
        remove_outliers(intercept_leverages_);
    project(coefficients_.size());
    // Each iteration replaces the excluded values by their fitted values. This EM step cannot overshoot.
    for (int refit = 0; refit < max_refits && (remove_outliers(basis_.leverages) || missing_total_ > 0); ++refit) {
        for (const std::size_t j : excluded_) values_[j] -= residuals_[j];
        project(coefficients_.size());
    }
    std::copy(coefficients_.begin() + 1, coefficients_.end(), coefficients.begin());
    return summarize();
}

}  // namespace iloo::cohort
