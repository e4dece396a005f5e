#include "input/table/parse_body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/wording.hpp"
#include "input/counts/steps.hpp"

namespace iloo::input {
namespace {

[[noreturn]] void reject_cell(const Column& column, const CellLocation& cell) {
    const auto location = fmt::format("in column {}, feature {}", quote_text(column.name), quote_text(cell.feature));
    if (cell.kind == CellKind::missing)
        throw LineError(cell.line, fmt::format("the row has no cell {}; write NA for a missing count", location));
    const auto format_error = [&](const std::string& reason) {
        return fmt::format("{} {}, {} if the column is not a sample, leave it out with --exclude",
                           quote_text(cell.text), location, reason);
    };
    if (cell.kind == CellKind::negative)
        throw NotCounts(cell.line,
                        format_error("is negative; give raw counts, not log or other transformed values, or,"));
    if (cell.kind == CellKind::too_large)
        throw LineError(cell.line,
                        format_error("is above the limit of " + format_integer(max_count) + " for a count;"));
    throw LineError(cell.line, format_error("is not a count; correct it, write NA if it is missing, or,"));
}

}  // namespace

bool reclassify_htseq_attributes(MatrixLayout& layout, const ParsedBody& body) {
    const auto is_summary_id = [](std::string_view id) {
        return id.starts_with("__") && validate::is_total_row_id(id);
    };
    std::size_t feature_count = body.ids.size();
    while (feature_count > 0 && is_summary_id(body.ids[feature_count - 1])) --feature_count;
    if (feature_count == body.ids.size()) return false;
    const auto is_attribute = [&](const Column* column) {
        for (const Count* row : body.rows | std::views::drop(feature_count))
            if (row[column->slot] != missing_count) return false;
        return column->name.empty() || layout.has_generated_names;
    };
    std::vector<Column*> candidates;
    for (Column& column : layout.columns)
        if (column.role == Column::Role::counts) candidates.push_back(&column);
    const auto first_sample = std::ranges::find_if_not(candidates, is_attribute);
    if (first_sample == candidates.begin() || first_sample == candidates.end()) return false;
    for (Column* column : std::span(candidates.begin(), first_sample)) {
        column->role = Column::Role::annotation;
        column->name = fmt::format("column{}", column - layout.columns.data() + 1);
    }
    if (layout.has_generated_names) {
        const std::span samples(first_sample, candidates.end());
        for (std::size_t j = 0; j < samples.size(); ++j) samples[j]->name = fmt::format("sample{}", j + 1);
        layout.tool = find_headerless_tool("", samples.size());
    }
    return true;
}

std::vector<const Column*> select_sample_columns(const MatrixLayout& layout, const ParsedBody& body) {
    std::vector<const Column*> samples;
    const Column* invalid_column = nullptr;
    const CellLocation* invalid_cell = nullptr;
    // Id columns may have any missing-value marker, or several ids in a cell. A wide table's columns may be features.
    const auto has_invalid_cell = [](const ColumnStats& stats) { return stats.first_invalid != nullptr; };
    std::vector<std::size_t> id_slots;
    if (std::ranges::any_of(body.stats.columns, has_invalid_cell) && body.rows.size() > layout.slot_count)
        id_slots = find_identifier_columns({body.rows, layout.slot_count});
    for (const Column& column : layout.columns) {
        if (column.role != Column::Role::counts) continue;
        const ColumnStats& stats = body.stats.columns[column.slot];
        const std::size_t number_count = body.parsed_row_count - stats.missing_cells - stats.texts.count;
        if (number_count == 0 || stats.texts.is_dominant(number_count)) continue;
        if (std::ranges::contains(id_slots, column.slot) && stats.first_invalid && can_be_id_heading(column.name))
            continue;
        samples.push_back(&column);
        if (stats.first_invalid && (invalid_cell == nullptr || stats.first_invalid->line < invalid_cell->line))
            std::tie(invalid_column, invalid_cell) = std::pair(&column, stats.first_invalid.get());
    }
    if (invalid_cell != nullptr) reject_cell(*invalid_column, *invalid_cell);
    return samples;
}

void check_decimal_marks(const CellStats& stats) {
    for (const MarkUsage& usage : {stats.point, stats.comma}) {
        if (usage.is_decimal || !usage.first_ambiguous) continue;
        throw LineError(usage.first_ambiguous->line,
                        fmt::format("{} could have a decimal mark or a thousands separator; save the numbers without "
                                    "thousands separators, or give --round if they are decimals",
                                    quote_text(usage.first_ambiguous->text)));
    }
}

}  // namespace iloo::input
