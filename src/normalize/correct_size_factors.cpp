#include "normalize/group_counts.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/indices.hpp"
#include "core/parallel.hpp"
#include "core/row_summary.hpp"
#include "stats/order_statistics.hpp"

namespace iloo {
namespace {

/// A count is influential if its fraction of the library differs from the feature's median fraction by more than
/// `min_influential_fraction`, and the odds ratio of the two fractions exceeds this value in either direction.
constexpr double min_influential_odds_ratio = 2;
constexpr int imputation_iterations = 5;

/// A missing or influential count, which is imputed from the feature's fraction of the other libraries.
struct ExcludedCount {
    std::size_t column;
    Count count;  ///< 0 if it is missing.
};

struct IncompleteFeature {
    double reads;  ///< The sum of the counts that are not excluded.
    std::vector<ExcludedCount> excluded;
};

/// Returns the lower median of row[j] / sums[j]. Stores each quotient in `fractions`, or -1 where it is undefined.
double compute_median_fraction(std::span<const Count> row, std::span<const double> sums,
                               std::vector<float>& fractions) {
    thread_local stats::RankSelector<float> selector;
    fractions.resize(row.size());
    std::size_t undefined_count = 0;
    for (std::size_t j = 0; j < row.size(); ++j) {
        fractions[j] = row[j] == missing_count || sums[j] == 0 ? -1 : static_cast<float>(row[j] / sums[j]);
        undefined_count += fractions[j] < 0;
    }
    return undefined_count == row.size()
               ? 0
               : selector.at(fractions, undefined_count + (row.size() - undefined_count - 1) / 2);
}

std::vector<IncompleteFeature> find_incomplete_features(ColumnSubset counts, std::span<const Count> row_maxima,
                                                        const std::vector<double>& sums, unsigned threads) {
    std::vector<Count> limits;
    limits.reserve(sums.size());
    for (const double sum : sums)
        limits.push_back(sum > 0 ? to_count_limit(min_influential_fraction * sum) : max_count);
    const Count min_limit = std::ranges::min(limits);
    const auto features =
        select_indices(row_maxima.size(), [&](std::size_t feature) { return row_maxima[feature] > min_limit; });
    return parallel_collect<IncompleteFeature>(
        Blocks::from_rows(features.size(), sums.size()), threads, [&](Block block, auto& incomplete) {
            std::vector<float> fractions;
            for (const std::size_t feature : std::span(features).subspan(block.begin, block.size())) {
                const auto row = counts.row(feature);
                if (!has_count_above(row, limits.data())) continue;
                const double median_fraction = compute_median_fraction(row, sums, fractions);
                IncompleteFeature entry{};
                for (std::size_t j = 0; j < row.size(); ++j) {
                    const double low = std::min<double>(fractions[j], median_fraction),
                                 high = std::max<double>(fractions[j], median_fraction);
                    if (fractions[j] < 0 || (high - low > min_influential_fraction &&
                                             high * (1 - low) > min_influential_odds_ratio * low * (1 - high))) {
                        entry.excluded.push_back({j, row[j] == missing_count ? 0 : row[j]});
                    } else {
                        entry.reads += row[j];
                    }
                }
                if (!entry.excluded.empty()) incomplete.push_back(std::move(entry));
            }
        });
}

/// Iterates size[j] = (reads of sample j that are not excluded) / (1 - the fractions of its excluded features), where a
/// feature's fraction is estimated from the samples in which it is not excluded. No feature needs to be complete.
std::vector<double> impute_library_sizes(std::span<const IncompleteFeature> features,
                                         const std::vector<double>& raw_sums) {
    constexpr double min_observed_fraction = 0.01;
    std::vector<double> sums = raw_sums;
    for (const IncompleteFeature& feature : features) {
        for (const ExcludedCount cell : feature.excluded) sums[cell.column] -= cell.count;
    }
    std::vector<double> sizes = sums;
    for (int iteration = 0; iteration < imputation_iterations; ++iteration) {
        const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
        std::vector<double> observed_fractions(sums.size(), 1);
        for (const IncompleteFeature& feature : features) {
            double size = total;
            for (const ExcludedCount cell : feature.excluded) size -= sizes[cell.column];
            for (const ExcludedCount cell : feature.excluded)
                observed_fractions[cell.column] -= feature.reads / std::max(size, 1.0);
        }
        for (std::size_t j = 0; j < sums.size(); ++j)
            sizes[j] = sums[j] > 0 ? sums[j] / std::max(observed_fractions[j], min_observed_fraction) : raw_sums[j];
    }
    return sizes;
}

}  // namespace

std::vector<double> correct_size_factors(const GroupCounts& counts, const Scaling& scaling,
                                         std::span<const Count> row_maxima) {
    if (scaling.method == Normalization::median_ratio) return scaling.factors;
    std::vector<double> sums(scaling.library_sizes.begin(), scaling.library_sizes.end());
    if (scaling.method == Normalization::none) {
        std::vector<IncompleteFeature> incomplete;
        counts.for_each_block([&](std::size_t first, ColumnSubset rows) {
            std::ranges::move(find_incomplete_features(rows, row_maxima.subspan(first, rows.feature_count()), sums,
                                                       counts.thread_count()),
                              std::back_inserter(incomplete));
        });
        return impute_library_sizes(incomplete, sums);
    }

    // A TMM factor is already robust to outliers, but it is relative to the sum of the complete features.
    if (scaling.has_missing) {
        counts.for_each_block([&](std::size_t first, ColumnSubset rows) {
            for (std::size_t i = 0; i < rows.feature_count(); ++i) {
                if (row_maxima[first + i] != missing_count) continue;
                const auto row = rows.row(i);
                if (!std::ranges::contains(row, missing_count)) continue;
                for (std::size_t j = 0; j < row.size(); ++j) sums[j] -= row[j] == missing_count ? 0 : row[j];
            }
        });
    }
    std::ranges::transform(sums, scaling.factors, sums.begin(), std::multiplies());
    return sums;
}

}  // namespace iloo
