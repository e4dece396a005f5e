#include "input/counts/steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/indices.hpp"
#include "input/spool/row_spool.hpp"
#include "input/text/cell.hpp"

namespace iloo::input {
namespace {

/// The regression uses at most this number of evenly spaced rows.
constexpr std::size_t max_regression_rows = 1000;

double get_count_or_zero(Count count) { return count == missing_count ? 0.0 : count; }

double sum_row(std::span<const Count> row) {
    return std::transform_reduce(row.begin(), row.end(), 0.0, std::plus(), get_count_or_zero);
}

/// Regresses y = log(1 + cell) on x = log(1 + row mean). Even a sample of another tissue has a correlation near 0.8 and
/// a slope near 1, unlike GC content, a coordinate or a row number. A column that `is_named_total` must also be smaller
/// than a sample in some row.
bool is_correlated_with_samples(const Names& cells, CountView counts, bool is_named_total) {
    constexpr double min_correlation = 0.7;
    constexpr double min_t_statistic = 5;
    constexpr double min_slope = 0.5;
    double size = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0, previous_y = -1;
    bool is_increasing = true, is_below_sample = false;
    for (std::size_t row = 0; row < cells.size(); row += 1 + cells.size() / max_regression_rows) {
        const auto count = parse_count(cells[row]);
        if (!count) return false;
        if (*count == missing_count) continue;
        const auto samples = counts.row(row);
        const double x = std::log1p(sum_row(samples) / static_cast<double>(samples.size())), y = std::log1p(*count);
        size += 1, sum_x += x, sum_y += y, sum_xx += x * x, sum_xy += x * y, sum_yy += y * y;
        is_below_sample |= get_count_or_zero(std::ranges::max(samples, {}, get_count_or_zero)) > *count + 1.0;
        is_increasing &= y > std::exchange(previous_y, y);
    }
    const double covariance = sum_xy - sum_x * sum_y / size;
    const double slope = covariance / (sum_xx - sum_x * sum_x / size);
    const double r_squared = slope * covariance / (sum_yy - sum_y * sum_y / size);
    return slope > min_slope && r_squared > min_correlation * min_correlation &&
           (size - 2) * r_squared > min_t_statistic * min_t_statistic * (1 - r_squared) && size > 2 && !is_increasing &&
           (!is_named_total || is_below_sample);
}

/// Returns the column that equals the sum of all other columns in every row, if exactly one does.
std::optional<std::size_t> find_sum_column(const CountTable& table) {
    const CountView counts = table.data.counts.view();
    constexpr std::size_t min_rows = 5;  // Fewer rows can match by chance.
    std::vector<std::size_t> candidates = make_indices(counts.sample_count());
    std::size_t nonzero_row_count = 0;
    for (std::size_t feature = 0; feature < counts.feature_count() && !candidates.empty(); ++feature) {
        const auto row = counts.row(feature);
        const double sum = sum_row(row);
        std::erase_if(candidates, [&](std::size_t j) { return 2 * get_count_or_zero(row[j]) != sum; });
        nonzero_row_count += sum > 0 ? 1 : 0;
    }
    if (table.spool) {
        const auto get_reads = [&](const std::string& name) { return table.spool->get_totals(name).reads; };
        const std::vector reads(std::from_range, std::views::transform(table.data.samples.names, get_reads));
        const std::uint64_t sum = std::reduce(reads.begin(), reads.end());
        std::erase_if(candidates, [&](std::size_t j) { return 2 * reads[j] != sum; });
    }
    return candidates.size() == 1 && nonzero_row_count >= min_rows ? std::optional(candidates.front()) : std::nullopt;
}

/// Converts the column `sample` to a feature annotation, and returns its entry in `table.skipped_columns`.
SkippedColumn& skip_column(CountTable& table, std::size_t sample) {
    Dataset& data = table.data;
    TextColumn column{data.samples.names[sample], {}};
    for (std::size_t row = 0; row < data.features.size(); ++row) {
        const Count value = data.counts.row(row)[sample];
        column.values.push_back(value == missing_count ? "" : std::to_string(value));
    }
    const auto next_skipped =
        std::ranges::upper_bound(table.skipped_columns, sample, {}, &SkippedColumn::sample_position);
    for (SkippedColumn& other : std::span(next_skipped, table.skipped_columns.end())) --other.sample_position;
    SkippedColumn& skipped = *table.skipped_columns.insert(next_skipped, {column.name, sample});
    data.features.annotations.push_back(std::move(column));
    table.rounding.erase(table.rounding.begin() + static_cast<std::ptrdiff_t>(sample));
    data.select_samples(select_indices(data.samples.size(), [&](std::size_t j) { return j != sample; }));
    return skipped;
}

void skip_identifier_columns(CountTable& table) {
    for (const std::size_t column : find_identifier_columns(table.data.counts.view()) | std::views::reverse) {
        if (table.rounding[column].fractional_count == 0 && can_be_id_heading(table.data.samples.names[column]))
            skip_column(table, column).has_id_values = true;
    }
}

}  // namespace

void reclassify_columns(CountTable& table) {
    skip_identifier_columns(table);
    const std::vector<TextColumn>& annotations = table.data.features.annotations;
    for (const SkippedColumn& column : std::vector(table.skipped_columns)) {
        if (!column.is_skipped_by_name || is_count_correlated_name(column.name)) continue;
        const auto cells = std::ranges::find(annotations, column.name, &TextColumn::name);
        if (cells != annotations.end() &&
            is_correlated_with_samples(cells->values, table.data.counts.view(), validate::is_total_row_id(column.name)))
            restore_sample(table, column.name);
    }
    if (const auto sum = find_sum_column(table)) skip_column(table, *sum);
}

void restore_features(CountTable& table) {
    for (const SkippedColumn& column : std::vector(table.skipped_columns)) {
        if (column.is_skipped_by_name && !is_strong_id_name(column.name)) restore_sample(table, column.name);
    }
}

bool restore_sample(CountTable& table, const std::string& name) {
    Dataset& data = table.data;
    std::vector<TextColumn>& annotations = data.features.annotations;
    const auto skipped = std::ranges::find(table.skipped_columns, name, &SkippedColumn::name);
    const auto cells = std::ranges::find(annotations, name, &TextColumn::name);
    if (skipped == table.skipped_columns.end() || cells == annotations.end()) return false;
    if (table.spool && !table.spool->has_column(name)) return false;

    const std::size_t position = std::min(skipped->sample_position, data.samples.size());
    const auto offset = static_cast<std::ptrdiff_t>(position);
    CountMatrix extended_counts(data.features.size(), data.samples.size() + 1);
    for (std::size_t feature = 0; feature < data.features.size(); ++feature) {
        const auto count = parse_count(cells->values[feature]);
        if (!count) return false;
        const auto row = data.counts.row(feature);
        const auto output = std::ranges::copy(row.first(position), extended_counts.row(feature).begin()).out;
        *output = *count;
        std::ranges::copy(row.subspan(position), output + 1);
    }
    data.counts = std::move(extended_counts);
    data.samples.names.insert(data.samples.names.begin() + offset, name);
    if (position <= table.rounding.size()) table.rounding.emplace(table.rounding.begin() + offset);
    for (auto next = table.skipped_columns.erase(skipped); next != table.skipped_columns.end(); ++next)
        ++next->sample_position;
    annotations.erase(cells);
    data.features.name_column = find_name_column(annotations);
    return true;
}

}  // namespace iloo::input
