#include "input/sheets/sheet_layout.hpp"

#include <algorithm>
#include <map>

#include "core/characters.hpp"
#include "core/combinations.hpp"
#include "core/indices.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/shell_arguments.hpp"

namespace iloo::input {
namespace {

using SampleRows = std::span<const TableRow* const>;

/// Returns the level index of each sample, in order of first occurrence. All missing cells share one level.
std::vector<std::size_t> encode_levels(std::size_t column, SampleRows samples) {
    std::map<std::string_view, std::size_t> level_by_name;
    std::vector<std::size_t> levels;
    for (const TableRow* row : samples) {
        const std::string_view cell = row->get_cell(column);
        levels.push_back(level_by_name.emplace(is_missing(cell) ? "" : cell, level_by_name.size()).first->second);
    }
    return levels;
}

/// Returns the cells that identify the library of `row` after --sum-by has summed its lanes.
Combination make_library_key(const TableRow& row, const ColumnRoles& roles) {
    Combination cells;
    for (const std::size_t column : roles.sum_by) cells.push_back(row.get_cell(column));
    const bool is_summed = !cells.empty() && std::ranges::none_of(cells, [](auto cell) { return is_missing(cell); });
    return is_summed ? cells : Combination{row.get_cell(roles.sample_name)};
}

bool can_hold_groups(std::size_t column, SampleRows samples, const ColumnRoles& roles, bool subset) {
    std::map<Combination, std::string_view> level_by_library;
    std::map<std::string_view, std::size_t> level_sizes;
    std::size_t non_missing_count = 0;
    for (const TableRow* row : samples) {
        const std::string_view cell = is_missing(row->get_cell(column)) ? "" : row->get_cell(column);
        const auto [library, is_new] = level_by_library.emplace(make_library_key(*row, roles), cell);
        if (library->second != cell) return false;
        // A column with missing values is a candidate too, or another column would be chosen silently.
        if (is_new && !(subset && cell.empty())) ++level_sizes[cell];
        non_missing_count += cell.empty() ? 0U : 1U;
    }
    std::size_t replicated_count = 0;
    for (const auto& [level, size] : level_sizes) replicated_count += size > 1 ? size : 0;
    return non_missing_count >= 2 && level_sizes.size() >= 2 && 2 * replicated_count > level_by_library.size();
}

/// Returns the columns that satisfy `predicate`, omitting those that partition the `samples` as an earlier one does.
template <class Predicate>
std::vector<std::size_t> find_distinct_columns(const Sheet& sheet, SampleRows samples, Predicate predicate) {
    std::set<std::vector<std::size_t>> partitions;
    return select_indices(sheet.header.cells.size(), [&](std::size_t column) {
        return predicate(column) && partitions.insert(encode_levels(column, samples)).second;
    });
}

std::string format_group_options(const Sheet& sheet, SampleRows samples, std::span<const std::size_t> columns) {
    constexpr std::size_t max_suggestions = 30;
    std::string lines;
    for (const std::size_t column : columns.first(std::min(columns.size(), max_suggestions))) {
        std::set<std::string> levels;
        for (const TableRow* row : samples) levels.emplace(row->get_cell(column));
        // Control characters can be replaced, because --group matches a heading without its punctuation.
        std::string heading = sheet.header.cells[column];
        std::ranges::replace_if(heading, [](char character) { return is_ascii(character) && character < ' '; }, ' ');
        const bool has_missing = std::ranges::any_of(levels, [](const auto& level) { return is_missing(level); });
        lines +=
            fmt::format("\n  --group {:<24} # {}", format_shell_list({&heading, 1}) + (has_missing ? " --subset" : ""),
                        quote_list(std::vector(std::from_range, levels), 4));
    }
    return lines;
}

void check_unique_headings(const Sheet& sheet, std::span<const std::size_t> columns) {
    const std::vector<std::string>& headings = sheet.header.cells;
    for (const std::size_t column : columns) {
        for (std::size_t j = column + 1; j < headings.size(); ++j) {
            if (headings[j] == headings[column] && sheet.get_column(j) != sheet.get_column(column))
                reject_file(sheet.path, "two columns are called {}; rename one", quote_text(headings[column]));
        }
    }
}

/// Returns the column `group` or `condition`, if any. Throws Error if several partition the samples differently.
std::vector<std::size_t> find_named_column(const Sheet& sheet, SampleRows samples, const ColumnRoles& roles) {
    std::vector<std::size_t> columns;
    for (const std::string_view key : {"group", "condition"}) {
        columns.append_range(select_indices(sheet.header.cells.size(), [&](std::size_t column) {
            return make_name_key(sheet.header.cells[column]) == key;
        }));
    }
    check_unique_headings(sheet, columns);
    const auto is_candidate = [&](std::size_t column) {
        return std::ranges::contains(columns, column) && !std::ranges::contains(roles.covariates, column) &&
               std::ranges::any_of(samples, [&](const TableRow* row) { return !is_missing(row->get_cell(column)); });
    };
    if (const auto candidates = find_distinct_columns(sheet, samples, is_candidate); candidates.size() > 1)
        reject_file(sheet.path,
                    "the columns that are named as groups divide the samples differently; give one of these, "
                    "or cross them as in --group A,B:{}",
                    format_group_options(sheet, samples, candidates));
    if (columns.empty()) return {};
    const auto candidate = std::ranges::find_if(columns, is_candidate);
    return {candidate != columns.end() ? *candidate : columns.front()};
}

std::vector<std::size_t> infer_group_columns(const Sheet& sheet, SampleRows samples, const ColumnRoles& roles,
                                             bool subset, LogMessages& messages) {
    std::vector<std::size_t> candidates = find_distinct_columns(sheet, samples, [&](std::size_t column) {
        const std::string& heading = sheet.header.cells[column];
        return column != roles.sample_name && roles.sum_by != std::vector{column} &&
               !std::ranges::contains(roles.covariates, column) && !heading.empty() && !is_technical_heading(heading) &&
               can_hold_groups(column, samples, roles, subset);
    });
    const std::vector<std::string> headings = sheet.get_headings(candidates);
    if (candidates.size() == 1) {
        messages.notes.push_back(
            fmt::format("the groups are in column {}, the only choice that the sheet has", quote_text(headings[0])));
        return candidates;
    }
    // The sheet of a cohort can have covariates or lanes without groups.
    const bool is_group_optional = !roles.sum_by.empty() || !roles.covariates.empty();
    if (candidates.empty() && !is_group_optional && !subset)
        reject_file(sheet.path,
                    "the sheet has no column 'group' or 'condition', and none of {} divides the samples into groups of "
                    "replicates; add one, name it with --group, or leave out --samples",
                    quote_list(sheet.header.cells, 30));
    if (!candidates.empty() && !is_group_optional)
        reject_file(sheet.path,
                    "several columns could hold the groups; give one of these, or cross them as in --group A,B:" +
                        format_group_options(sheet, samples, candidates));
    messages.notes.push_back(candidates.empty()
                                 ? "the sheet has no groups, so the samples are one group"
                                 : "the samples are one group; --group could name " + quote_list(headings));
    return {};
}

}  // namespace

bool is_technical_heading(const std::string& heading) {
    const std::string key = make_name_key(heading);
    return key.contains("replicate") ||
           is_listed(key,
                     "rep biorep techrep repeat lane strandedness layout librarylayout avgspotlen note notes comment "
                     "comments");
}

std::vector<std::size_t> choose_group_columns(const Sheet& sheet, SampleRows samples, const ColumnRoles& roles,
                                              bool subset, LogMessages& messages) {
    check_unique_headings(sheet, roles.groups);
    const auto columns = roles.groups.empty() ? find_named_column(sheet, samples, roles) : roles.groups;
    return columns.empty() ? infer_group_columns(sheet, samples, roles, subset, messages) : columns;
}

}  // namespace iloo::input
