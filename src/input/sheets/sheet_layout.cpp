#include "input/sheets/sheet_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/characters.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {
namespace {

using Rows = std::vector<TableRow>;

constexpr std::string_view geo_prefix = "!Sample_";

std::size_t get_width(const TableRow& row) { return row.cells.size(); }

std::size_t find_modal_width(std::span<const TableRow> rows) {
    std::vector widths(std::from_range, std::views::transform(rows, get_width));
    return find_mode(widths);
}

bool has_design_heading(const TableRow& row, const SheetOptions& options) {
    if (!options.group_columns.empty()) return row.find(options.group_columns.front()).has_value();
    const std::vector<std::string>& columns = options.covariates.empty() ? options.sum_by : options.covariates;
    return row.find("group") || row.find("condition") ||
           (!columns.empty() && get_width(row) > 1 && row.find(columns[0]));
}

/// Returns one row for each characteristic of a GEO series matrix, which lists them in any order as "treatment: none".
Rows parse_geo_fields(Rows rows) {
    std::erase_if(rows, [](const TableRow& row) { return !row.get_cell(0).starts_with(geo_prefix); });
    Rows fields;
    std::map<std::string, std::size_t> field_by_name;
    for (TableRow& row : rows) {
        row.cells[0].erase(0, geo_prefix.size());
        if (!row.cells[0].starts_with("characteristics")) {
            // The other fields, such as the submitter and the protocol, are irrelevant to the design.
            if (is_listed(row.cells[0], "title geo_accession description source_name_ch1")) fields.push_back(row);
            continue;
        }
        for (std::size_t j = 1; j < get_width(row); ++j) {
            if (row.cells[j].empty()) continue;
            const std::size_t colon = row.cells[j].find(": ");
            const std::string name = colon == std::string::npos ? row.cells[0] : row.cells[j].substr(0, colon);
            const auto [entry, is_new] = field_by_name.emplace(name, fields.size());
            if (is_new) fields.push_back({{name}, row.line});
            std::vector<std::string>& cells = fields[entry->second].cells;
            cells.resize(std::max(cells.size(), j + 1));
            cells[j] = row.cells[j].substr(colon == std::string::npos ? 0 : colon + 2);
        }
    }
    return fields;
}

/// Returns the sheet for `rows` that have the samples in columns, with their names in row `name_row`.
Sheet transpose_sheet(Rows rows, std::size_t name_row, const SampleIndex& index) {
    if (index.find(rows[name_row].cells[0])) {
        // Either only the first header cell is absent, as in the output of R's write.table, or no row has a heading.
        const bool has_headings = find_modal_width(std::span(rows).subspan(name_row)) > get_width(rows[name_row]);
        for (std::size_t i = name_row; i < (has_headings ? name_row + 1 : rows.size()); ++i)
            rows[i].cells.insert(rows[i].cells.begin(), i == name_row ? "" : fmt::format("row{}", i - name_row + 1));
    }
    const std::size_t width = get_width(rows[name_row]), line = rows[name_row].line;
    std::erase_if(rows, [&](const TableRow& row) {
        return row.line != line && (row.is_comment() || get_width(row) < (row.line < line ? width : 2));
    });
    Sheet sheet{.header = {{}, line}, .rows = Rows(width - 1, TableRow{{}, line}), .is_transposed = true};
    for (TableRow& row : rows) {
        row.cells.resize(width);
        sheet.header.cells.push_back(std::move(row.cells[0]));
        for (std::size_t j = 1; j < width; ++j) sheet.rows[j - 1].cells.push_back(std::move(row.cells[j]));
    }
    return sheet;
}

/// Returns the index of the header in `top_rows`, which precede the first matched sample and can list other samples.
std::optional<std::size_t> find_header_row(std::span<const TableRow> top_rows, std::span<const TableRow> samples,
                                           std::size_t name_column, const SheetOptions& options) {
    const std::size_t width = find_modal_width(samples);
    for (std::size_t i = top_rows.size(); i-- > 0;) {
        const bool has_name_heading = is_sample_name_heading(top_rows[i].get_cell(name_column));
        if (has_design_heading(top_rows[i], options) || (has_name_heading && get_width(top_rows[i]) >= width)) return i;
    }
    const auto has_sample_value = [&](const TableRow& row) {
        return std::ranges::any_of(samples, [&](const TableRow& sample) {
            for (std::size_t column = 0; column < get_width(row); ++column) {
                if (!row.cells[column].empty() && row.cells[column] == sample.get_cell(column)) return true;
            }
            return false;
        });
    };
    const auto is_table_row = [&](const TableRow& row) {
        return get_width(row) >= std::max(width, 2UZ) || row.is_comment();
    };
    std::size_t start = top_rows.size();
    while (start > 0 && is_table_row(top_rows[start - 1])) --start;
    for (std::size_t i = start; i < top_rows.size(); ++i) {
        // Only a full-width comment directly above the samples can be the header.
        if (top_rows[i].is_comment() && (i + 1 < top_rows.size() || get_width(top_rows[i]) < width)) continue;
        if (has_sample_value(top_rows[i])) break;
        return i;
    }
    const bool is_short_header =
        start > 0 && (get_width(top_rows[start - 1]) + 1 >= width || get_width(top_rows[start - 1]) > 1);
    return is_short_header ? std::optional(start - 1) : std::nullopt;
}

Sheet split_at_header(Rows rows, std::size_t name_column, const SampleIndex& index, const SheetOptions& options) {
    Sheet sheet;
    const auto is_sample = [&](const TableRow& row) { return index.find(row.get_cell(name_column)).has_value(); };
    auto first = std::ranges::find_if(rows, is_sample);
    // The first match can be the header, if a sample has the same name as the heading.
    if (first + 1 != rows.end() && has_design_heading(*first, options) && !has_design_heading(first[1], options) &&
        std::none_of(rows.begin(), first, [&](const TableRow& row) { return has_design_heading(row, options); }))
        ++first;
    const auto header = find_header_row({rows.begin(), first}, {first, rows.end()}, name_column, options);
    const std::size_t width = find_modal_width({first, rows.end()});
    if (header) {
        sheet.header = rows[*header];
        rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(*header) + 1);
    } else {
        rows.erase(rows.begin(), std::find_if(rows.begin(), first, [&](auto& row) { return get_width(row) >= width; }));
    }
    // A row with a single cell is a footnote.
    std::erase_if(rows, [&](const TableRow& row) {
        return (row.is_comment() || (width > 1 && get_width(row) == 1)) && !index.find(row.get_cell(0));
    });
    for (const TableRow& row : rows) {
        for (std::size_t column = get_width(sheet.header); !header && column < get_width(row); ++column)
            sheet.header.cells.push_back(fmt::format("column{}", column + 1));
    }
    sheet.rows = std::move(rows);
    return sheet;
}

/// Inserts an empty heading if the header is one cell short. R's write.table omits the heading of the row names, and a
/// last column of sample names can lack one too.
void complete_header(const SampleIndex& index, Sheet& sheet) {
    std::vector<std::string>& headings = sheet.header.cells;
    if (find_modal_width(sheet.rows) != headings.size() + 1) return;
    const auto has_sample_names = [&](std::size_t column) {
        return count_samples(index.find_all(sheet.get_column(column))) > 0;
    };
    const auto named_column = sheet.header.find("sample");
    // If the column `sample` is already aligned with the names, the rows have an extra cell instead.
    if (named_column && has_sample_names(*named_column) && !has_sample_names(*named_column + 1)) return;
    const std::vector<std::string_view> cells = sheet.get_column(0);
    const bool is_distinct = std::set(std::from_range, cells).size() == cells.size();
    const bool is_numbered = is_distinct && std::ranges::all_of(std::views::join(cells), is_digit);
    if (!has_sample_names(0) && !is_numbered && has_sample_names(headings.size()) &&
        !(named_column && *named_column + 1 == headings.size())) {
        headings.emplace_back();
    } else if (is_distinct || has_sample_names(0)) {
        headings.emplace(headings.begin());
    }
}

}  // namespace

std::vector<std::string_view> Sheet::get_column(std::size_t index) const {
    return {std::from_range, std::views::transform(rows, [&](const TableRow& row) { return row.get_cell(index); })};
}

std::vector<std::string> Sheet::get_headings(std::span<const std::size_t> columns) const {
    return {std::from_range, std::views::transform(columns, [&](std::size_t column) { return header.cells[column]; })};
}

bool Sheet::has_design_column(const SheetOptions& options) const { return has_design_heading(header, options); }

bool is_sample_name_heading(std::string_view heading) {
    return is_listed(make_name_key(heading), "sample sampleid samplename id name run");
}

Sheet parse_sheet_layout(Rows rows, const SampleIndex& index, const SheetOptions& options) {
    const bool is_geo =
        std::ranges::any_of(rows, [](const TableRow& row) { return row.get_cell(0) == "!Sample_title"; });
    // R writes the spaces around a value inside its quotes, where the parser keeps them.
    for (TableRow& row : rows) {
        for (std::string& cell : row.cells) cell = std::string(trim_blanks(cell));
    }
    if (is_geo) rows = parse_geo_fields(std::move(rows));
    std::vector<std::set<std::size_t>> row_matches(rows.size()), column_matches;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        column_matches.resize(std::max(column_matches.size(), get_width(rows[i])));
        for (std::size_t column = 0; column < get_width(rows[i]); ++column) {
            const auto match = index.find(rows[i].cells[column]);
            if (!match) continue;
            row_matches[i].insert(match->sample);
            column_matches[column].insert(match->sample);
        }
    }
    const auto best_row = std::ranges::max_element(row_matches, {}, &std::set<std::size_t>::size);
    const auto best_column = std::ranges::max_element(column_matches, {}, &std::set<std::size_t>::size);
    if (best_column == column_matches.end()) return {};
    if (best_column->empty()) return {.rows = std::move(rows)};
    Sheet sheet;
    if (is_geo || best_row->size() > best_column->size()) {
        sheet = transpose_sheet(std::move(rows), best_row - row_matches.begin(), index);
    } else {
        sheet = split_at_header(std::move(rows), best_column - column_matches.begin(), index, options);
        complete_header(index, sheet);
    }
    sheet.match_count = std::max(best_row->size(), best_column->size());
    return sheet;
}

}  // namespace iloo::input
