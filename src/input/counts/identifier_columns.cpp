#include "input/counts/steps.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/characters.hpp"
#include "core/indices.hpp"
#include "core/vector_math.hpp"
#include "stats/order_statistics.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t max_examined_rows = 256;
constexpr std::size_t min_examined_rows = 12;
/// A table with fewer rows than this is treated as a gene panel.
constexpr std::size_t min_transcriptome_rows = 100;
/// The minimum fraction of distinct values in an id column. It is below 1 because several features can share an id.
constexpr double id_distinct_fraction = 0.9;
/// A sample with a larger fraction of distinct values than this is too similar to an id column to serve as a contrast.
constexpr double panel_distinct_fraction = 0.75;
/// The typical correlation of log counts between two tissues. Ids have about 0 or less, as well-known genes have low
/// ids.
constexpr double tissue_correlation = 0.7;

/// The values of one column in evenly spaced rows.
using ColumnValues = std::vector<Count>;

/// Drops consecutive repeats, such as a gene id in its transcripts' rows, and zeros, which can denote a missing id.
ColumnValues collapse_runs(const ColumnValues& values) {
    ColumnValues run_values;
    for (Count previous = 0; const Count value : values) {
        if (value != 0 && value != missing_count && value != std::exchange(previous, value))
            run_values.push_back(value);
    }
    return run_values;
}

bool is_mostly_distinct(const ColumnValues& values, double min_distinct_fraction) {
    // Values up to `max_low_count` must repeat if there are many, so counting them avoids the sort for most samples.
    constexpr Count max_low_count = 10;
    ColumnValues run_values = collapse_runs(values);
    const auto max_repeats =
        static_cast<std::ptrdiff_t>((1 - min_distinct_fraction) * static_cast<double>(run_values.size()));
    if (run_values.size() < min_examined_rows || std::ranges::count(values, 0U) > std::ssize(run_values) ||
        std::ranges::count_if(run_values, [](Count value) { return value <= max_low_count; }) - max_low_count >
            max_repeats)
        return false;
    std::ranges::sort(run_values);
    return std::ssize(std::ranges::unique(run_values)) <= max_repeats;
}

enum class Association { unknown, related, unrelated };

/// Classifies the Pearson correlation of log(1 + value) over the rows in which `candidate` is positive.
Association find_association(const ColumnValues& candidate, const ColumnValues& sample) {
    constexpr double min_sample_variance = 0.5;  // A nearly constant column is uninformative.
    double size = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (const auto [value, count] : std::views::zip(candidate, sample)) {
        if (value == 0 || value == missing_count || count == missing_count) continue;
        const double x = std::log1p(value), y = std::log1p(count);
        size += 1, sum_x += x, sum_y += y, sum_xx += x * x, sum_xy += x * y, sum_yy += y * y;
    }
    if (size < min_examined_rows) return Association::unknown;
    const double sample_sum_of_squares = sum_yy - sum_y * sum_y / size;
    const double correlation =
        (sum_xy - sum_x * sum_y / size) / std::sqrt((sum_xx - sum_x * sum_x / size) * sample_sum_of_squares);
    // The threshold is half of `tissue_correlation` or, for few rows, two standard errors of Fisher's z below it.
    const double min_correlation =
        std::min(tissue_correlation / 2, std::tanh(std::atanh(tissue_correlation) - 2 / std::sqrt(size - 3)));
    if (correlation >= min_correlation) return Association::related;
    return sample_sum_of_squares >= min_sample_variance * size ? Association::unrelated : Association::unknown;
}

double compute_mean_log(const ColumnValues& values) {
    double sum = 0, size = 0;
    for (const Count value : collapse_runs(values)) sum += vector_log(static_cast<float>(value)), size += 1;
    return sum / std::max(size, 1.0);
}

}  // namespace

std::vector<std::size_t> find_identifier_columns(CountView counts) {
    const std::vector<std::size_t> rows = choose_spaced_indices(counts.feature_count(), max_examined_rows);
    std::vector<ColumnValues> columns(counts.sample_count(), ColumnValues(rows.size()));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto row = counts.row(rows[i]);
        for (std::size_t j = 0; j < columns.size(); ++j) columns[j][i] = row[j];
    }
    std::vector<std::size_t> candidates = select_indices(
        columns.size(), [&](std::size_t j) { return is_mostly_distinct(columns[j], id_distinct_fraction); });
    if (candidates.empty()) return {};

    const auto is_sorted = [&](std::size_t j) { return std::ranges::is_sorted(collapse_runs(columns[j])); };
    const auto distinct_count = std::ranges::count_if(
        columns, [](const ColumnValues& values) { return is_mostly_distinct(values, panel_distinct_fraction); });
    const bool is_panel = rows.size() < min_transcriptome_rows || 4 * distinct_count > 3 * std::ssize(columns);
    // Columns of ids may correlate with each other, so they are compared only with those that may be samples.
    const auto samples = select_indices(columns.size(), [&](std::size_t j) {
        return !std::ranges::binary_search(candidates, j) || (is_panel && !is_sorted(j));
    });
    if (samples.empty()) return {};
    const auto get_mean_log = [&](std::size_t j) { return compute_mean_log(columns[j]); };
    std::vector mean_logs(std::from_range, std::views::transform(samples, get_mean_log));
    const double min_id_log = stats::RankSelector<double>().at(mean_logs, (samples.size() - 1) / 2) + std::log(20.0);

    std::erase_if(candidates, [&](std::size_t candidate) {
        if (is_panel && !is_sorted(candidate) && compute_mean_log(columns[candidate]) < min_id_log) return true;
        bool is_unrelated = false;
        for (const std::size_t sample : samples) {
            const Association association =
                sample == candidate ? Association::unknown : find_association(columns[candidate], columns[sample]);
            if (association == Association::related) return true;
            is_unrelated |= association == Association::unrelated;
        }
        return !is_unrelated;
    });
    return candidates;
}

bool can_be_id_heading(std::string_view heading) { return std::ranges::none_of(heading, is_digit); }

}  // namespace iloo::input
