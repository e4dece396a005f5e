#include <atomic>
#include <map>
#include <mutex>

#include "core/characters.hpp"
#include "core/parse_number.hpp"
#include "core/wording.hpp"
#include "iloo/count_matrix.hpp"
#include "input/containers/workbook.hpp"
#include "input/containers/workbook_xml.hpp"
#include "input/input_error.hpp"

#include "validate/validate.hpp"

namespace iloo::input {
namespace {

struct SheetCell {
    std::size_t column = 0;  ///< 1-based; 0 if the cell has no reference, and so follows the previous cell.
    std::string_view type;
    std::size_t style = 0;
    std::string_view value;
    pugi::xml_node content;  ///< The inline string element, or else the formula element.

    explicit SheetCell(pugi::xml_node node) {
        for (auto attribute = node.first_attribute(); !attribute.empty(); attribute = attribute.next_attribute()) {
            const std::string_view name = attribute.name();
            if (name == "t") type = attribute.value();
            if (name == "s") style = attribute.as_uint();
            if (name != "r") continue;
            for (const char* cursor = attribute.value(); to_lower(*cursor) >= 'a' && column <= max_samples; ++cursor)
                column = 26 * column + static_cast<std::size_t>(to_lower(*cursor) - 'a' + 1);
        }
        for (auto child = node.first_child(); !child.empty(); child = child.next_sibling()) {
            if (has_local_name(child.name(), "v")) {
                value = child.child_value();
            } else if (has_local_name(child.name(), "is") || content.empty()) {
                content = child;
            }
        }
    }
};

struct SheetRows {
    struct Row {
        std::size_t number;  ///< 1-based; 0 if the row has no number, and so follows the previous row.
        std::size_t width;
        std::size_t end;  ///< The offset in `text` at which the row ends.
    };
    std::vector<Row> rows;
    std::string text;
};

/// Converts one batch of worksheet rows to TSV.
class RowConverter {
public:
    RowConverter(const Workbook& book, std::size_t preceding_bytes) : book_(book), preceding_bytes_(preceding_bytes) {}

    SheetRows convert(pugi::xml_node batch) && {
        for (const pugi::xml_node row : batch)
            if (has_local_name(row.name(), "row")) add_row(row);
        return std::move(result_);
    }

private:
    void add_row(pugi::xml_node row) {
        std::size_t column = 0;
        std::size_t width = 0;
        bool is_totals_row = false;
        for (auto node = row.first_child(); !node.empty(); node = node.next_sibling()) {
            if (!has_local_name(node.name(), "c")) continue;
            const SheetCell cell(node);
            const std::size_t next = cell.column == 0 ? column + 1 : cell.column;
            if (next <= column || next > max_samples) reject_workbook(book_.archive, "its cells are out of order");
            column = next;
            const std::string_view text = format_cell(cell);
            if (width == 0) is_totals_row = validate::is_total_row_id(text);
            if (text.empty() || (is_totals_row && text.starts_with('='))) continue;
            result_.text.append(column - std::max<std::size_t>(width, 1), '\t').append(text);
            width = column;
            book_.archive.get_limit().check_size(preceding_bytes_ + result_.text.size());
        }
        result_.rows.push_back({row.attribute("r").as_uint(), width, result_.text.size()});
    }

    /// Returns `cell` as a TSV field. The view is valid until the next call.
    std::string_view format_cell(const SheetCell& cell) {
        if (cell.type == "inlineStr" && !cell.content.empty()) return quote_field(extract_rich_text(cell.content));
        const bool lacks_value =
            (cell.value.empty() && cell.type != "str") || (cell.value == "0" && book_.needs_recalculation);
        if (lacks_value && has_local_name(cell.content.name(), "f"))
            return format_uncached_formula(cell.content.child_value());
        if (cell.value.empty()) return "";
        if (cell.type.empty() || cell.type == "n") return format_number(cell);
        if (cell.type == "b") return cell.value == "0" ? "FALSE" : "TRUE";
        if (cell.type == "d") return quote_field(cell.value.substr(0, cell.value.find("T00:00:00")));
        if (cell.type != "s") return quote_field(unescape_text(cell.value));
        const auto index = parse_number<std::size_t>(cell.value);
        if (!index || *index >= book_.shared_strings.size())
            reject_workbook(book_.archive, "it lacks the text of a cell");
        return quote_field(book_.shared_strings[*index]);
    }

    /// A formula with no cached value must not be read as 0 or as a missing count, so this throws Error. SUM and
    /// AVERAGE are returned as text instead, because totals are not needed.
    std::string_view format_uncached_formula(const std::string& formula) {
        if (!starts_with_ignoring_case(formula, "SUM(") && !starts_with_ignoring_case(formula, "AVERAGE("))
            reject_file(book_.archive.get_path(),
                        "the formula " + quote_text('=' + formula) +
                            " has no saved value; open the workbook in a spreadsheet, recalculate it and save it");
        return quote_field('=' + formula);
    }

    std::string_view format_number(const SheetCell& cell) {
        const NumberFormat format = cell.style < book_.styles.size() ? book_.styles[cell.style] : NumberFormat();
        if (format.is_plain() && std::ranges::all_of(cell.value, is_digit)) return cell.value;
        const auto number = parse_number<double>(cell.value);
        return number ? field_ = format.format_value(*number, book_.uses_1904_epoch) : quote_field(cell.value);
    }

    std::string_view quote_field(std::string_view text) {
        if (text.find_first_of("\"\t\r\n") == std::string_view::npos) return field_ = text;
        field_.assign(1, '"');
        // A line break in a cell is only formatting, so it becomes a space.
        for (const char c : text) field_.append(c == '"' ? 2 : c == '\r' ? 0 : 1, c == '\n' ? ' ' : c);
        return field_ += '"';
    }

    const Workbook& book_;
    std::size_t preceding_bytes_;
    std::string field_;
    SheetRows result_;
};

/// Joins `batches` and pads all rows to one width: a workbook omits trailing empty cells, which are missing counts.
std::string join_padded_rows(const Workbook& book, std::map<std::size_t, SheetRows>& batches, std::size_t bytes) {
    std::size_t max_width = 0;
    for (const auto& [index, batch] : batches)
        for (const SheetRows::Row& row : batch.rows) max_width = std::max(max_width, row.width);
    std::string text;
    text.reserve(bytes + bytes / 8);
    std::size_t line_count = 0;
    std::size_t row_number = 0;
    while (!batches.empty()) {
        const SheetRows batch = std::move(batches.extract(batches.begin()).mapped());
        std::size_t start = 0;
        for (const SheetRows::Row& row : batch.rows) {
            const std::size_t next = row.number == 0 ? row_number + 1 : row.number;
            if (next <= row_number || next > max_features) reject_workbook(book.archive, "its rows are out of order");
            row_number = next;
            if (row.width == 0) continue;
            text.append(row_number - 1 - line_count, '\n').append(batch.text, start, row.end - start);
            text.append(max_width - row.width, '\t') += '\n';
            line_count = row_number;
            start = row.end;
            book.archive.get_limit().check_size(text.size());
        }
    }
    return text;
}

}  // namespace

std::string convert_to_tsv(const Workbook& book, const Worksheet& sheet, unsigned threads) {
    std::map<std::size_t, SheetRows> batches;
    std::mutex mutex;
    std::atomic<std::size_t> bytes = 0;
    read_xml_list(book.archive, sheet.part, "sheetData", "row", threads, [&](std::size_t index, pugi::xml_node batch) {
        SheetRows rows = RowConverter(book, bytes).convert(batch);
        bytes += rows.text.size();
        const std::scoped_lock lock(mutex);
        batches.emplace(index, std::move(rows));
    });
    return join_padded_rows(book, batches, bytes);
}

}  // namespace iloo::input
