#include "input/counts/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/wording.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

using Hashes = std::vector<std::size_t>;

Hashes compute_hashes(const Names& names) {
    Hashes hashes(names.size());
    for (std::size_t row = 0; row < names.size(); ++row) hashes[row] = std::hash<std::string_view>()(names[row]);
    return hashes;
}

double count_distinct(Hashes hashes) {
    std::ranges::sort(hashes);
    return static_cast<double>(std::unique(hashes.begin(), hashes.end()) - hashes.begin());
}

/// Returns whether the first, middle or last id is repeated. This linear test avoids a sort for most tables.
bool has_frequent_duplicates(const Names& ids) {
    const std::array probes = {ids[0], ids[ids.size() / 2], ids[ids.size() - 1]};
    std::size_t match_count = 0;
    for (std::size_t row = 0; row < ids.size(); ++row)
        match_count += static_cast<std::size_t>(std::ranges::count(probes, ids[row]));
    return match_count > probes.size();
}

}  // namespace

void reject_long_table(const Dataset& data, const std::string& path) {
    // This is the minimum fraction of (feature, sample) pairs that have a row, since zero counts may be omitted.
    // A table of numbered exons has a lower density.
    constexpr double min_density = 0.25;
    const Names& ids = data.features.ids;
    if (ids.size() < 4 || data.samples.size() > max_value_columns || !has_frequent_duplicates(ids)) return;
    const Hashes id_hashes = compute_hashes(ids);
    const auto row_count = static_cast<double>(ids.size());
    const double id_count = count_distinct(id_hashes);
    if (id_count > 0.75 * row_count) return;

    const auto check_column = [&](const std::string& heading, Hashes cells) {
        const double level_count = count_distinct(cells);
        for (auto [cell, id_hash] : std::views::zip(cells, id_hashes)) cell = cell * 0x9E3779B97F4A7C15U + id_hash;
        const bool is_named = is_sample_heading(heading) || is_sample_heading(data.features.id_name);
        const bool is_crossed = row_count >= min_density * id_count * level_count && count_distinct(cells) == row_count;
        if (level_count < 2 || level_count > (is_named ? 0.75 : 0.5) * row_count || !(is_named || is_crossed)) return;
        reject_content(
            path, fmt::format("this is a long table, with a row for each {} and {}; make it a matrix with a column "
                              "for each sample, such as with pivot_wider in R or pivot in pandas",
                              quote_text(data.features.id_name), quote_text(heading)));
    };
    for (const TextColumn& column : data.features.annotations) check_column(column.name, compute_hashes(column.values));
    for (std::size_t j = 0; j + 1 < data.samples.size(); ++j) {
        Hashes cells(ids.size());
        for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = data.counts.row(row)[j];
        check_column(data.samples.names[j], std::move(cells));
    }
}

}  // namespace iloo::input
