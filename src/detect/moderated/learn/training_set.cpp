#include "detect/moderated/learn/training_set.hpp"

#include <algorithm>
#include <limits>

#include "core/column_subset.hpp"
#include "core/parallel.hpp"
#include "core/row_summary.hpp"
#include "iloo/column_totals.hpp"
#include "stats/log_transform.hpp"
#include "stats/order_statistics.hpp"
#include "stats/variance_shrinkage.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::moderated {
namespace {

/// More features barely improve accuracy.
constexpr std::size_t max_expressed_features = 4000;
constexpr std::size_t max_low_count_features = 1000;
/// The size factors need only be approximate, since the per-sample trend corrects them.
constexpr std::size_t max_normalization_features = 1500;
constexpr double min_size_factor = 1e-3, max_size_factor = 1e3;

/// Imputes each missing count as size factor * Σ observed counts / Σ their size factors. Normalization uses only
/// complete features, and scattered missing counts can leave none.
void impute_missing_counts(CountMatrix& counts) {
    if (std::ranges::max(compute_column_totals(counts.view()).missing) == 0) return;
    const std::vector<double> raw_factors = normalize(counts.view()).corrected_size_factors;
    for (std::size_t i = 0; i < counts.feature_count(); ++i) {
        const auto row = counts.row(i);
        double observed_factor_sum = 0;
        for (std::size_t j = 0; j < row.size(); ++j)
            observed_factor_sum += row[j] == missing_count ? 0 : raw_factors[j];
        const double rate = static_cast<double>(summarize_row(row).sum) / std::max(observed_factor_sum, 1.0);
        for (std::size_t j = 0; j < row.size(); ++j) {
            if (row[j] == missing_count)
                row[j] = static_cast<Count>(std::min<double>(rate * raw_factors[j] + 0.5, max_count));
        }
    }
}

std::vector<float> estimate_starting_size_factors(CountView counts, std::span<const std::size_t> features,
                                                  const ModeratedModel& model, const Options& options) {
    std::vector<std::size_t> samples = model.fitted_samples;
    for (const auto& columns : model.substitutions) samples.append_range(columns);
    std::ranges::sort(samples);
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
    CountMatrix subset(std::min(features.size(), max_normalization_features), samples.size());
    for (std::size_t i = 0; i < subset.feature_count(); ++i) {
        std::ranges::copy(ColumnSubset(counts, samples).row(features[i]), subset.row(i).begin());
    }
    impute_missing_counts(subset);
    constexpr double unused_depth = 1;  // Computing the depth would take a pass over the matrix, and could overflow.
    // One read in each sample keeps every size factor defined, however sparse the counts are.
    for (Count& count : subset.row(0)) count = std::max<Count>(count, 1);
    const std::vector<double> raw_factors =
        normalize(subset.view(), {options.get_normalization(), options.threads, unused_depth}).corrected_size_factors;
    double sum = 0;
    for (std::size_t j = 0; j < samples.size(); ++j)
        sum += std::ranges::binary_search(model.fitted_samples, samples[j]) ? raw_factors[j] : 0;
    std::vector<float> size_factors(counts.sample_count());
    for (std::size_t j = 0; j < samples.size(); ++j) {
        size_factors[samples[j]] = static_cast<float>(std::clamp(
            raw_factors[j] * static_cast<double>(model.fitted_samples.size()) / sum, min_size_factor, max_size_factor));
    }
    return size_factors;
}

struct RobustFit {
    float mean_log_count;
    float median;
    float variance;
    float observed_count;
};

/// Writes the log counts minus their median to `values`, with 0 for a missing count. The variance is the square of the
/// scaled median absolute deviation (MAD).
ILOO_VECTORIZED RobustFit fit_robustly(std::span<const Count> counts, std::span<const float> size_factors,
                                       std::span<float> values, std::span<float> scratch,
                                       RankSelector<float>& selector) {
    for (std::size_t j = 0; j < counts.size(); ++j)
        values[j] = to_log_count(static_cast<float>(counts[j]), size_factors[j]);
    std::size_t size = 0;
    for (std::size_t j = 0; j < counts.size(); ++j) {
        scratch[size] = values[j];
        size += counts[j] != missing_count;
    }
    const auto observed = scratch.first(size);
    const float mean_log_count = sum_terms(size, [&](std::size_t j) { return observed[j]; }) / static_cast<float>(size);
    const float median = selector.median(observed);
    for (float& value : observed) value = std::abs(value - median);
    const float deviation = mad_to_deviation * selector.at(observed, size / 2);
    for (std::size_t j = 0; j < counts.size(); ++j) values[j] = counts[j] == missing_count ? 0 : values[j] - median;
    return {mean_log_count, median, deviation * deviation, static_cast<float>(size)};
}

}  // namespace

TrainingSet make_training_set(CountView counts, const FeatureSurvey& survey, const Options& options,
                              ModeratedModel& model) {
    const float min_expressed_mean = stratum_limits[first_expressed_stratum - 1];
    const ColumnSubset fitted(counts, model.fitted_samples);
    const auto draw_testable = [&](std::size_t max_feature_count, float min_mean, float max_mean) {
        const std::vector<std::size_t> drawn = survey.draw_features(max_feature_count, min_mean, max_mean);
        return parallel_collect<std::size_t>(Blocks{drawn.size(), 256}, options.threads, [&](Block block, auto& kept) {
            std::ranges::copy_if(std::span(drawn).subspan(block.begin, block.size()), std::back_inserter(kept),
                                 [&](std::size_t feature) { return is_testable(summarize_row(fitted.row(feature))); });
        });
    };
    TrainingSet set;
    set.features = draw_testable(max_expressed_features, min_expressed_mean, std::numeric_limits<float>::infinity());
    set.expressed_count = set.features.size();
    set.features.append_range(draw_testable(max_low_count_features, 0, min_expressed_mean));
    if (set.features.empty())
        throw DataError(Problem::no_reads,
                        "no feature has both a nonzero count and observed counts in 3 usable samples");
    model.size_factors = estimate_starting_size_factors(counts, set.features, model, options);

    const std::size_t sample_count = model.fitted_samples.size();
    std::vector<float> size_factors(sample_count);
    for (std::size_t j = 0; j < sample_count; ++j) size_factors[j] = model.size_factors[model.fitted_samples[j]];
    set.values.resize(std::ssize(size_factors), std::ssize(set.features));
    const auto get_values = [&](std::size_t i) {
        return std::span(set.values.data() + i * sample_count, sample_count);
    };
    std::vector<RobustFit> fits(set.features.size());
    const auto blocks = Blocks::from_rows(fits.size(), sample_count, 1 << 13);
    parallel_for(blocks, options.threads, [&](Block block) {
        RankSelector<float> selector;
        std::vector<float> scratch(sample_count);
        for (std::size_t i = block.begin; i < block.end; ++i)
            fits[i] = fit_robustly(fitted.row(set.features[i]), size_factors, get_values(i), scratch, selector);
    });

    // A MAD from a few samples is noisy, so each variance is shrunk toward an upper quantile of all features.
    constexpr float prior_df = 4;
    constexpr double prior_quantile = 0.65;
    std::vector<float> biological_variances;
    for (const RobustFit& fit : std::span(fits).first(set.expressed_count > 0 ? set.expressed_count : fits.size())) {
        biological_variances.push_back(fit.variance - compute_poisson_variance(to_count(fit.mean_log_count)));
    }
    const float prior_biological_variance =
        vector_max(RankSelector<float>().quantile(biological_variances, prior_quantile), min_variance);
    set.mean_log_counts.resize(fits.size());
    set.weights.resize(fits.size());
    parallel_for(blocks, options.threads, [&](Block block) {
        for (std::size_t i = block.begin; i < block.end; ++i) {
            const auto [mean_log_count, median, variance, observed_count] = fits[i];
            const float prior_variance = prior_biological_variance + compute_poisson_variance(to_count(mean_log_count));
            set.mean_log_counts[i] = mean_log_count;
            set.weights[i] =
                1 / shrink_variance((observed_count - 1) * variance, observed_count - 1, prior_variance, prior_df);
            const float inverse_deviation = std::sqrt(set.weights[i]);
            for (float& value : get_values(i)) value *= compute_winsorizing_factor(value * inverse_deviation);
        }
    });
    return set;
}

}  // namespace iloo::moderated
