#include "detect/reference/fit_steps.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/indices.hpp"
#include "detect/reference/count_model.hpp"

namespace iloo::cohort {
namespace {

/// Returns sum((size factor - 1)^2) / (n - 1); the size factors have a mean of 1.
float compute_size_factor_variance(const ModeratedModel& model) {
    const std::size_t sample_count = model.fitted_samples.size();
    const auto squared_deviation = [&](std::size_t j) {
        const float deviation = model.size_factors[model.fitted_samples[j]] - 1;
        return deviation * deviation;
    };
    return sum_terms(sample_count, squared_deviation) / static_cast<float>(sample_count - 1);
}

ModeratedModel make_unit_model(std::size_t sample_count) {
    ModeratedModel model;
    model.fitted_samples = make_indices(sample_count);
    model.size_factors.assign(sample_count, 1);
    model.trend.fill(std::vector<float>(sample_count));
    return model;
}

struct PoolKey {
    int dispersion_bin;  ///< floor(log4(variance / mean)), and at least 0.
    int read_bin;        ///< floor(sqrt(reads / 4^dispersion_bin)): each bin is about 2 standard errors wide.

    auto operator<=>(const PoolKey&) const = default;
};

PoolKey compute_pool_key(const FeatureSummary& feature, float sample_count) {
    const int dispersion_bin =
        std::ilogb(vector_max(1 + feature.extra_poisson_squares / vector_max(feature.reads, 1), 1)) / 2;
    const float reads =
        feature.reads * (sample_count / feature.size_factor_sum);  // as if no count were missing or an outlier
    return {dispersion_bin, static_cast<int>(std::sqrt(std::ldexp(reads, -2 * dispersion_bin)))};
}

/// Sets each of `entries` to the first two moments of the mixture of their distributions.
void average_pool(std::span<const std::size_t> entries, Reference& reference) {
    const auto compute_mean = [&](auto term) {
        double sum = 0;
        for (const std::size_t entry : entries) sum += term(entry);
        return static_cast<float>(sum / static_cast<double>(entries.size()));
    };
    const float mean_log_count = compute_mean([&](std::size_t i) { return reference.mean_log_counts[i]; });
    const float mean = compute_mean([&](std::size_t i) { return reference.mean_counts[i]; });
    const float variance = compute_mean([&](std::size_t i) {
        const float deviation = reference.mean_log_counts[i] - mean_log_count;
        return reference.biological_variances[i] + deviation * deviation;
    });
    const float dispersion = compute_mean([&](std::size_t i) {
        const float ratio = reference.mean_counts[i] / mean;
        return ratio * ratio * reference.dispersions[i] + (ratio - 1) * (ratio - 1);
    });
    for (const std::size_t entry : entries) {
        reference.mean_log_counts[entry] = mean_log_count;
        reference.mean_counts[entry] = mean;
        reference.biological_variances[entry] = variance;
        reference.dispersions[entry] = dispersion;
    }
}

}  // namespace

PooledSummarizer::PooledSummarizer(const ModeratedModel& model, std::size_t cohort_rank)
    : samples_(model.fitted_samples),
      size_factor_variance_(compute_size_factor_variance(model)),
      unit_model_(make_unit_model(samples_.size())),
      intercept_(make_intercept_basis(samples_.size())),
      regression_(unit_model_, intercept_, cohort_rank),
      sorted_counts_(samples_.size()) {}

bool PooledSummarizer::is_pooled(std::span<const Count> row) const {
    constexpr auto max_reads_per_sample = static_cast<Count>(stratum_limits[first_expressed_stratum - 1]);
    std::size_t reads = 0;
    for (const std::size_t sample : samples_) {
        reads += row[sample] == missing_count ? 0 : std::min(row[sample], max_reads_per_sample);
        if (reads >= min_cohort_size * max_reads_per_sample) return false;
    }
    return true;
}

FeatureSummary PooledSummarizer::summarize(std::span<const Count> row) {
    std::ranges::transform(samples_, sorted_counts_.begin(), [&](std::size_t sample) { return row[sample]; });
    std::ranges::sort(std::ranges::partition(sorted_counts_, std::logical_not()));
    FeatureSummary summary = regression_.regress(sorted_counts_, {});
    summary.is_pooled = true;
    // Unequal library sizes add their own variance to that of raw counts.
    const float log_variance = summary.squared_slope * vector_log(1 + size_factor_variance_);
    summary.mean_log_count += log_variance / 2;
    summary.variance =
        vector_max(summary.variance - log_variance, vector_min(summary.variance, summary.sampling_variance));
    summary.extra_poisson_squares = (summary.extra_poisson_squares - size_factor_variance_ * summary.squared_mean_sum) /
                                    (1 + size_factor_variance_);
    return summary;
}

void average_pools(std::span<const FeatureSummary> features, Reference& reference) {
    std::map<PoolKey, std::vector<std::size_t>> pools;
    for (std::size_t entry = 0; entry < features.size(); ++entry) {
        if (features[entry].is_pooled)
            pools[compute_pool_key(features[entry], static_cast<float>(reference.sample_count))].push_back(entry);
    }
    for (const auto& [key, entries] : pools) average_pool(entries, reference);
}

}  // namespace iloo::cohort
