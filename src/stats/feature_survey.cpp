#include "stats/feature_survey.hpp"

#include <algorithm>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <limits>

#include "core/indices.hpp"
#include "core/parallel.hpp"
#include "core/vectorized.hpp"
#include "stats/log_transform.hpp"
#include "stats/order_statistics.hpp"

namespace iloo {
namespace {

/// Applies Fibonacci hashing twice, so that every bit of `value` affects every bit of the hash.
std::uint32_t compute_hash(std::uint64_t value) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    value *= golden_ratio;
    return static_cast<std::uint32_t>((value ^ value >> 32) * golden_ratio >> 32);
}

struct RowTotals {
    std::uint64_t sum;
    std::uint32_t missing;
    std::uint32_t weighted_sum;
};

ILOO_VECTORIZED RowTotals sum_row(std::span<const Count> counts, const std::uint32_t* weights) {
    RowTotals totals{};
    for (std::size_t j = 0; j < counts.size(); ++j) {
        totals.sum += counts[j];
        totals.missing += counts[j] == missing_count;
        totals.weighted_sum += counts[j] * weights[j];
    }
    return totals;
}

struct Variability {
    float variance;
    float max_deviation;
};

/// Approximates log(count / depth + 8) by the bit pattern of the float, which is accurate to 4% and sufficient for
/// ranking. The sums are integers, so they do not depend on the column order. A sample is skipped if its inverse depth
/// is 0.
ILOO_VECTORIZED Variability measure_variability(std::span<const Count> counts, const float* inverse_depths) {
    constexpr float pseudocount = 8;         // damps the Poisson variance of low-count features
    constexpr std::size_t chunk_size = 512;  // the sum of this many squares fits in 32 bits
    std::int32_t size = 0, max_log = 0;
    std::int64_t sum = 0, squares = 0;
    for (std::size_t first = 0; first < counts.size(); first += chunk_size) {
        std::int32_t chunk_sum = 0;
        std::uint32_t chunk_squares = 0;
        const std::size_t end = std::min(first + chunk_size, counts.size());
        for (std::size_t j = first; j < end; ++j) {
            const std::int32_t is_used = (counts[j] != missing_count) & (inverse_depths[j] > 0);
            const auto count = static_cast<float>(static_cast<std::int32_t>(counts[j] & INT32_MAX));
            const std::int32_t bits = std::bit_cast<std::int32_t>(count * inverse_depths[j] + pseudocount);
            const std::int32_t log_count = (bits - std::bit_cast<std::int32_t>(pseudocount)) >> 17 & -is_used;
            size += is_used;
            chunk_sum += log_count;
            chunk_squares += static_cast<std::uint32_t>(log_count * log_count);
            max_log = log_count > max_log ? log_count : max_log;
        }
        sum += chunk_sum;
        squares += chunk_squares;
    }
    const float inverse_size = 1 / static_cast<float>(std::max(size, 1));
    return {static_cast<float>(size * squares - sum * sum) * inverse_size * inverse_size,
            static_cast<float>(max_log) - static_cast<float>(sum) * inverse_size};
}

std::vector<float> compute_relative_depths(const ColumnTotals& totals, std::size_t features) {
    std::vector<double> depths;
    depths.reserve(totals.sums.size());
    for (std::size_t j = 0; j < totals.sums.size(); ++j) {
        depths.push_back(static_cast<double>(totals.sums[j]) /
                         static_cast<double>(std::max<std::uint64_t>(features - totals.missing[j], 1)));
    }
    const double median_depth = stats::median(depths);
    // The median is 0 if most samples are empty.
    const double reference_depth = median_depth > 0 ? median_depth : std::max(std::ranges::max(depths), 1.0);
    for (double& depth : depths) depth /= reference_depth;
    return {depths.begin(), depths.end()};
}

/// Returns up to `max_size` top-scoring features. Ties at the cutoff are all excluded, so row order has no effect.
std::vector<std::size_t> select_top_scores(std::span<const float> scores, std::size_t max_size) {
    const float bound =
        scores.size() > max_size ? stats::RankSelector<float>().at(scores, scores.size() - max_size - 1) : 0;
    return select_indices(scores.size(), [&](std::size_t feature) { return scores[feature] > bound; });
}

struct KeyedFeature {
    std::uint64_t key;
    std::size_t feature;
};

std::vector<std::size_t> select_lowest_keys(std::vector<KeyedFeature> keyed, std::size_t max_size) {
    const auto end = keyed.begin() + static_cast<std::ptrdiff_t>(std::min(max_size, keyed.size()));
    std::ranges::nth_element(keyed, end, {}, &KeyedFeature::key);
    boost::sort::pdqsort_branchless(keyed.begin(), end, [](KeyedFeature a, KeyedFeature b) { return a.key < b.key; });
    std::vector<std::size_t> features(end - keyed.begin());
    std::ranges::transform(keyed.begin(), end, features.begin(), &KeyedFeature::feature);
    return features;
}

}  // namespace

FeatureSurvey::FeatureSurvey(CountView counts, const ColumnTotals& totals, unsigned threads)
    : depths_(compute_relative_depths(totals, counts.feature_count())),
      inverse_depths_(counts.sample_count()),
      entries_(counts.feature_count()),
      variances_(counts.feature_count()),
      max_deviations_(counts.feature_count()) {
    constexpr Count min_marker_count = 4;
    // A column's hash weight depends on its library size and not on its position.
    std::vector<std::uint32_t> weights(counts.sample_count());
    for (std::size_t j = 0; j < weights.size(); ++j) {
        weights[j] = compute_hash(totals.sums[j]);
        inverse_depths_[j] = is_failed_library(depths_[j], totals.sums[j]) ? 0 : 1 / depths_[j];
    }
    parallel_for(Blocks::from_rows(counts.feature_count(), counts.sample_count() + 16), threads, [&](Block block) {
        for (std::size_t feature = block.begin; feature < block.end; ++feature) {
            if (totals.row_maxima[feature] == 0) continue;
            const auto [sum, missing, weighted_sum] = sum_row(counts.row(feature), weights.data());
            const std::uint64_t reads = sum - std::uint64_t{missing} * missing_count;
            const auto observed = static_cast<float>(counts.sample_count() - missing);
            entries_[feature] = {reads == 0 ? 0 : static_cast<float>(reads) / observed,
                                 compute_hash(reads << 32 | weighted_sum)};
            if (totals.row_maxima[feature] < min_marker_count) continue;
            const auto [variance, max_deviation] = measure_variability(counts.row(feature), inverse_depths_.data());
            variances_[feature] = variance;
            max_deviations_[feature] = max_deviation;
        }
    });
}

std::vector<std::size_t> FeatureSurvey::draw_features(std::size_t max_size, float min_mean, float max_mean) const {
    const float lower_bound = std::max(min_mean, std::numeric_limits<float>::min());
    const auto is_eligible = [=](Entry entry) {
        return static_cast<std::uint32_t>(entry.mean >= lower_bound) &
               static_cast<std::uint32_t>(entry.mean < max_mean);
    };
    std::uint32_t eligible_count = 0;
    for (const Entry entry : entries_) eligible_count += is_eligible(entry);
    // Hashes are uniformly distributed, so only those below `bound` need sorting.
    const std::uint64_t bound = (std::uint64_t{max_size + max_size / 8 + 64} << 32) / (eligible_count + 1);
    std::vector<std::size_t> candidates;
    for (const std::uint64_t limit : {bound, UINT64_MAX}) {
        candidates = select_indices(entries_.size(), [&](std::size_t feature) {
            return (is_eligible(entries_[feature]) & static_cast<std::uint32_t>(entries_[feature].hash < limit)) != 0;
        });
        if (candidates.size() >= std::min<std::uint64_t>(max_size, eligible_count))
            break;  // identical rows share a hash
    }
    std::vector<KeyedFeature> keyed(candidates.size());
    std::ranges::transform(candidates, keyed.begin(),
                           [&](std::size_t feature) { return KeyedFeature{entries_[feature].hash, feature}; });
    return select_lowest_keys(std::move(keyed), max_size);
}

std::vector<std::size_t> FeatureSurvey::select_highest_mean(std::size_t max_size) const {
    std::vector<float> means(entries_.size());
    std::ranges::transform(entries_, means.begin(), &Entry::mean);
    const float min_mean =
        means.size() > max_size ? stats::RankSelector<float>().at(means, means.size() - max_size) : 0;
    std::vector<KeyedFeature> keyed;
    for (std::size_t feature = 0; feature < entries_.size(); ++feature) {
        const auto [mean, hash] = entries_[feature];
        if (mean >= min_mean && mean > 0)
            keyed.push_back({std::uint64_t{~std::bit_cast<std::uint32_t>(mean)} << 32 | hash, feature});
    }
    return select_lowest_keys(std::move(keyed), max_size);
}

std::vector<std::size_t> FeatureSurvey::select_most_variable() const {
    // The variance finds the markers of large groups, and the maximum deviation those of a few samples among many.
    constexpr std::size_t max_by_variance = 1000;
    constexpr std::size_t max_by_deviation = 500;
    std::vector<std::size_t> features = select_top_scores(variances_, max_by_variance);
    std::vector<float> max_deviations = max_deviations_;
    for (const std::size_t feature : features) max_deviations[feature] = 0;
    features.append_range(select_top_scores(max_deviations, max_by_deviation));
    std::ranges::sort(features, std::greater(),
                      [&](std::size_t feature) { return std::pair(variances_[feature], entries_[feature].hash); });
    return features;
}

}  // namespace iloo
