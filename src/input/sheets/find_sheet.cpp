#include "input/sheets/sheet_layout.hpp"

#include <algorithm>

#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/text/cell.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {
namespace {

/// Larger tables are tried last, since they can be the counts in the same workbook, which are slow to parse again.
constexpr std::uint64_t large_table_bytes = 8 << 20;

Sheet read_sheet(const StoredTable& stored, const SampleIndex& index, const SheetOptions& options) {
    const SmallTable table(stored);
    if (table.is_empty()) reject_content(stored.path, "the file is empty");
    Sheet best = parse_sheet_layout(table.parse_rows(), index, options);
    for (const char separator : {'\t', ';', ',', whitespace_separator}) {
        if (2 * best.match_count > best.rows.size()) break;
        try {
            Sheet candidate = parse_sheet_layout(table.parse_rows(separator), index, options);
            // Splitting at spaces can also match a name that is only one word of a longer cell.
            const bool can_replace = separator != whitespace_separator || best.header.cells.size() < 2;
            if (candidate.match_count > best.match_count && can_replace) best = std::move(candidate);
        } catch (const Error&) {
            // A wrong separator can leave quotes unbalanced.
        }
    }
    best.path = stored.path;
    return best;
}

/// Returns whether `sheet` is a numeric matrix, which matches the sample names as a real sheet does.
bool is_matrix(const Sheet& sheet) {
    constexpr std::size_t min_features = 30;
    constexpr double min_numeric_fraction = 0.95;
    if (sheet.header.cells.size() < min_features || sheet.rows.empty()) return false;
    const auto numeric_count = std::ranges::count_if(sheet.rows.back().cells, [](const std::string& cell) {
        return parse_cell(cell, no_thousands_mark).kind != CellKind::text;
    });
    return static_cast<double>(numeric_count) > min_numeric_fraction * static_cast<double>(sheet.header.cells.size());
}

Sheet choose_sheet(std::span<const StoredTable> tables, const SampleIndex& index, const SheetOptions& options,
                   LogMessages& messages) {
    std::vector<Sheet> sheets;
    for (const bool is_large_pass : {false, true}) {
        if (!sheets.empty()) break;
        for (const StoredTable& stored : tables) {
            if ((stored.size > large_table_bytes) != is_large_pass) continue;
            try {
                Sheet sheet = read_sheet(stored, index, options);
                if (sheet.match_count > 0 && !is_matrix(sheet)) sheets.push_back(std::move(sheet));
            } catch (const ContentTypeError&) {
                // Empty worksheets and non-tabular files in an archive are skipped.
            }
        }
    }
    std::vector<std::string> paths;
    if (sheets.empty()) {
        std::ranges::transform(tables, std::back_inserter(paths), &StoredTable::path);
        reject_file(options.path,
                    "no table in it is a sheet that names the samples of the counts: " + quote_list(paths));
    }
    const auto score_sheet = [&](const Sheet& sheet) {
        return std::tuple(sheet.has_design_column(options), sheet.match_count, !sheet.is_transposed);
    };
    std::vector<std::string> other_paths;
    Sheet& best = *std::ranges::max_element(sheets, {}, score_sheet);
    for (const Sheet& sheet : sheets)
        (score_sheet(sheet) == score_sheet(best) ? paths : other_paths).push_back(sheet.path);
    if (paths.size() > 1) reject_ambiguous_table(options.path, "the sample sheet", paths);
    messages.notes.push_back(
        "the sample sheet is " + quote_text(best.path) +
        (other_paths.empty() ? "" : ", though the samples are also in " + quote_list(other_paths)));
    return std::move(best);
}

}  // namespace

std::size_t count_matched_samples(std::span<const StoredTable> tables, const SampleIndex& index,
                                  const SheetOptions& options, const std::string& counts_path) {
    std::size_t count = 0;
    for (const StoredTable& stored : tables) {
        if (tables.size() > 1 && (stored.size > large_table_bytes || stored.path == counts_path)) continue;
        try {
            count = std::max(count, read_sheet(stored, index, options).match_count);
        } catch (const ContentTypeError&) {
            // `find_sheet` reports it, unless another table is the sheet.
        }
    }
    return count;
}

Sheet find_sheet(std::span<const StoredTable> tables, const SampleIndex& index, const SheetOptions& options,
                 LogMessages& messages) {
    Sheet sheet =
        tables.size() == 1 ? read_sheet(tables[0], index, options) : choose_sheet(tables, index, options, messages);
    if (sheet.is_transposed && is_matrix(sheet) && !sheet.has_design_column(options))
        reject_file(sheet.path, "this is a matrix of numbers; --samples takes a sheet with each sample's group");
    if (sheet.match_count == 0) return sheet;
    if (sheet.rows.empty()) reject_file(sheet.path, "there is a header but no sample");
    for (const TableRow& row : sheet.rows) {
        if (row.cells.size() <= sheet.header.cells.size()) continue;
        reject_line(
            sheet.path, row.line,
            fmt::format("the row has {} where the header has {}; remove the extra cell, or quote text that holds "
                        "the separator",
                        format_quantity(row.cells.size(), "cell"), sheet.header.cells.size()));
    }
    return sheet;
}

}  // namespace iloo::input
