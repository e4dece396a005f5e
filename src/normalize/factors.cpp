#include "normalize/group_counts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/indices.hpp"
#include "core/parallel.hpp"
#include "core/row_summary.hpp"
#include "stats/order_statistics.hpp"
#include "stats/size_factors.hpp"
#include "stats/tmm.hpp"

namespace iloo {
namespace {

struct UsableFeatures {
    std::vector<std::size_t> non_zero;   ///< The features with no missing count and at least one positive count.
    std::vector<std::size_t> zero_free;  ///< The subset of `non_zero` in which every count is positive.
};

/// Throws DataError if no feature is usable.
UsableFeatures find_usable_features(const GroupCounts& counts) {
    enum class Kind : std::uint8_t { unusable, has_zero, zero_free };
    std::vector<Kind> kinds(counts.feature_count(), Kind::unusable);
    counts.for_each_block([&](std::size_t first, ColumnSubset rows) {
        parallel_for(Blocks::from_rows(rows.feature_count(), rows.sample_count()), counts.thread_count(),
                     [&](Block block) {
                         for (std::size_t i = block.begin; i < block.end; ++i) {
                             const RowSummary row = summarize_row(rows.row(i));
                             if (row.observed < rows.sample_count() || row.sum == 0) continue;
                             kinds[first + i] = row.smallest > 0 ? Kind::zero_free : Kind::has_zero;
                         }
                     });
    });
    UsableFeatures usable{select_indices(kinds.size(), [&](std::size_t i) { return kinds[i] != Kind::unusable; }),
                          select_indices(kinds.size(), [&](std::size_t i) { return kinds[i] == Kind::zero_free; })};
    if (usable.non_zero.empty()) {
        throw DataError(Problem::no_complete_feature,
                        "every feature with reads has a missing count, so no factors can be computed");
    }
    return usable;
}

[[noreturn]] void throw_empty_sample(std::size_t sample) {
    throw DataError(Problem::empty_sample, "has no reads to compute a size factor from", sample);
}

void scale_to_unit_geometric_mean(std::vector<double>& factors) {
    double log_sum = 0;
    for (const double factor : factors) log_sum += std::log(factor);
    const double geometric_mean = std::exp(log_sum / static_cast<double>(factors.size()));
    for (double& factor : factors) factor /= geometric_mean;
}

/// The scratch buffers of one thread.
struct Workspace {
    std::vector<double> values;
    stats::RankSelector<double> selector;
};

struct LibraryStatistics {
    std::vector<double> sizes;
    std::vector<double> upper_quartiles;  ///< The 75th percentile of count / library size.
};

LibraryStatistics measure_libraries(const GroupCounts& counts, std::span<const std::size_t> features) {
    std::vector<Workspace> workspaces(counts.thread_count());
    LibraryStatistics libraries{std::vector<double>(counts.sample_count()), std::vector<double>(counts.sample_count())};
    counts.for_each_column(features, [&](std::size_t sample, auto column, std::size_t worker) {
        const auto size = static_cast<double>(std::accumulate(column.begin(), column.end(), std::uint64_t{0}));
        if (size == 0) throw_empty_sample(counts.get_sample_index(sample));
        auto& [values, selector] = workspaces[worker];
        values.assign_range(column);
        libraries.sizes[sample] = size;
        libraries.upper_quartiles[sample] = selector.quantile(values, 0.75) / size;
    });
    return libraries;
}

/// Returns the sample whose upper quartile is closest to the mean. If the median upper quartile is zero, as in sparse
/// data, it returns the sample with the largest sum(sqrt(count)).
std::size_t choose_reference(const GroupCounts& counts, std::span<const std::size_t> features,
                             const std::vector<double>& upper_quartiles) {
    std::vector<double> scores(counts.sample_count());
    if (stats::median(upper_quartiles) < 1e-20) {
        counts.for_each_column(features, [&](std::size_t sample, auto column, std::size_t) {
            long double sqrt_sum = 0;
            for (const Count count : column) sqrt_sum += std::sqrt(static_cast<double>(count));
            scores[sample] = static_cast<double>(sqrt_sum);
        });
    } else {
        const auto mean = static_cast<double>(std::accumulate(upper_quartiles.begin(), upper_quartiles.end(), 0.0L) /
                                              upper_quartiles.size());
        std::ranges::transform(upper_quartiles, scores.begin(),
                               [&](double quartile) { return -std::abs(quartile - mean); });
    }
    return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

/// Returns exp(mean(log(max(count, 1)))), as DESeq2's "poscounts" does.
double compute_geometric_mean(std::span<const Count> counts) {
    constexpr std::size_t chunk_size = 28;  // the product of this many counts cannot overflow
    double log_sum = 0;
    for (std::size_t first = 0; first < counts.size(); first += chunk_size) {
        double product = 1;
        for (const Count count : counts.subspan(first, std::min(chunk_size, counts.size() - first))) {
            product *= std::max<Count>(count, 1);
        }
        log_sum += std::log(product);
    }
    return std::exp(log_sum / static_cast<double>(counts.size()));
}

std::vector<double> compute_inverse_geometric_means(const GroupCounts& counts, std::span<const std::size_t> features) {
    std::vector<double> inverses;
    counts.for_each_block([&](std::size_t first, ColumnSubset rows) {
        const std::size_t offset = inverses.size();
        inverses.resize(static_cast<std::size_t>(std::ranges::lower_bound(features, first + rows.feature_count()) -
                                                 features.begin()));
        parallel_for(Blocks::from_rows(inverses.size() - offset, rows.sample_count()), counts.thread_count(),
                     [&](Block block) {
                         for (std::size_t i = offset + block.begin; i < offset + block.end; ++i)
                             inverses[i] = 1 / compute_geometric_mean(rows.row(features[i] - first));
                     });
    });
    return inverses;
}

}  // namespace

std::vector<double> compute_tmm_factors(const GroupCounts& counts) {
    std::vector<std::size_t> features = find_usable_features(counts).non_zero;
    const LibraryStatistics libraries = measure_libraries(counts, features);
    const std::size_t reference_sample = choose_reference(counts, features, libraries.upper_quartiles);

    const std::vector<Count> reference_column = counts.read_column(reference_sample);
    std::erase_if(features, [&](std::size_t feature) { return reference_column[feature] == 0; });
    std::vector<Count> reference;
    reference.reserve(features.size());
    for (const std::size_t feature : features) reference.push_back(reference_column[feature]);

    std::vector<stats::TrimmedMean> workspaces(counts.thread_count(),
                                               stats::TrimmedMean(reference, libraries.sizes[reference_sample]));
    std::vector<double> factors(counts.sample_count());
    counts.for_each_column(features, [&](std::size_t sample, auto column, std::size_t worker) {
        factors[sample] = std::exp2(workspaces[worker].compute_log2_factor(column, libraries.sizes[sample]));
    });
    scale_to_unit_geometric_mean(factors);
    return factors;
}

std::vector<double> compute_median_ratio_factors(const GroupCounts& counts) {
    const UsableFeatures usable = find_usable_features(counts);
    const bool positive_only = usable.zero_free.empty();
    const auto& features = positive_only ? usable.non_zero : usable.zero_free;

    const std::vector<double> inverse_means = compute_inverse_geometric_means(counts, features);

    std::vector<stats::MedianOfRatios<double>> estimators(counts.thread_count());
    std::vector<double> factors(counts.sample_count());
    counts.for_each_column(features, [&](std::size_t sample, auto column, std::size_t worker) {
        const auto get_ratio = [&](std::size_t i) { return column[i] * inverse_means[i]; };
        factors[sample] = estimators[worker].estimate(column.size(), get_ratio, 0);
        if (factors[sample] == 0) throw_empty_sample(counts.get_sample_index(sample));
    });
    if (positive_only) scale_to_unit_geometric_mean(factors);
    return factors;
}

}  // namespace iloo
