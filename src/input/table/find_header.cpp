#include "input/table/matrix_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/wording.hpp"
#include "input/text/cell.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {
namespace {

/// The structure of the data rows. It is inferred from the last records, which are the likeliest to be data.
struct RowShape {
    std::size_t width = 0;
    bool has_numeric_first_field = false;
    bool has_quoted_row_numbers = false;  ///< R writes row numbers in quotes.
    std::size_t first_column = SIZE_MAX;  ///< A spreadsheet's table may have empty columns on its left.
    std::vector<std::size_t> numeric_columns;

    /// Counts the cells of `record` in `numeric_columns` whose kind satisfies `predicate`.
    std::size_t count_cells(const Record& record, bool (*predicate)(CellKind)) const {
        const auto is_match = [&](std::size_t column) { return predicate(classify_cell(record.get_text(column))); };
        return std::ranges::count_if(numeric_columns, is_match);
    }
    std::size_t count_text_cells(const Record& record) const {
        return count_cells(record, [](CellKind kind) { return kind == CellKind::text; });
    }
    /// Returns whether `record` is wide enough to be the header or a data row, unlike a title or a metadata line.
    bool is_full_width(const Record& record) const {
        const std::size_t min_width = numeric_columns.empty() ? width : numeric_columns.back() + 1;
        if (record.get_width() >= min_width) return true;
        if (record.fields.size() >= min_width) return count_cells(record, is_number) > 1;  // Trailing counts are empty.
        return record.get_width() + 1 == width && width > 2;  // R omits the heading of the id column.
    }
    bool is_data(const Record& record) const {
        const std::size_t number_count = count_cells(record, is_number);
        return number_count >= count_text_cells(record) &&
               (number_count > 0 || (!numeric_columns.empty() && record.get_width() > numeric_columns.back()));
    }
};

RowShape infer_row_shape(std::span<const Record> records) {
    std::vector<const Record*> rows;
    for (const Record& record : records)
        if (!record.is_comment()) rows.push_back(&record);
    if (rows.empty()) throw NotCounts(records.back().line, "there is nothing but comments");
    const auto has_one_field = [](const Record* row) { return row->get_width() == 1; };
    if (!std::ranges::all_of(rows, has_one_field)) std::erase_if(rows, has_one_field);
    rows.erase(rows.begin(), rows.end() - std::min<std::ptrdiff_t>((std::ssize(rows) + 1) / 2, 16));

    RowShape shape;
    std::vector<std::size_t> widths;
    std::vector<int> numeric_scores;  // A number scores 2 and text only -1, because one row may be the header.
    for (const Record* row : rows) {
        widths.push_back(row->get_width());
        numeric_scores.resize(std::max(numeric_scores.size(), widths.back()));
        for (std::size_t column = 0; column < widths.back(); ++column) {
            const CellKind kind = classify_cell(row->fields[column].raw);
            numeric_scores[column] += is_number(kind) ? 2 : kind == CellKind::text ? -1 : 0;
        }
        const auto first = std::ranges::find_if_not(row->fields, &Field::empty);
        shape.first_column = std::min<std::size_t>(shape.first_column, first - row->fields.begin());
    }
    shape.width = find_mode(widths);
    const Field last_id = rows.back()->fields.front();
    shape.has_numeric_first_field = !last_id.is_quoted && is_number(classify_cell(last_id.raw));
    shape.has_quoted_row_numbers = last_id.is_quoted && classify_cell(last_id.raw) == CellKind::integer;
    for (std::size_t column = shape.first_column + 1; column < shape.width; ++column)
        if (numeric_scores[column] > 0) shape.numeric_columns.push_back(column);
    return shape;
}

/// Returns the index of the table's first record. A line with a known id heading takes precedence over earlier lines.
std::size_t find_table_start(std::span<const Record> records, const RowShape& shape) {
    constexpr std::size_t max_title_lines = 12;
    const auto is_table_row = [&](const Record& record) { return !record.is_comment() && shape.is_full_width(record); };
    auto first = static_cast<std::size_t>(std::ranges::find_if(records, is_table_row) - records.begin());
    if (first == records.size()) throw LineError(records.back().line, "the rows differ in their number of cells");
    for (std::size_t i = first; i + 1 < std::min(records.size(), first + max_title_lines); ++i)
        if (is_table_row(records[i]) && is_strong_id_name(records[i].get_text(shape.first_column))) return i;
    return first;
}

/// Returns whether `previous`, the record above the first data `row`, is a header written as a comment.
bool is_header_in_comment(const Record& previous, const Record& row, const RowShape& shape) {
    const std::string_view id = row.get_text(shape.first_column);
    const std::size_t width = previous.get_width();
    if (!previous.is_comment() || shape.count_text_cells(row) > 0 || id.empty() || is_id_name(id)) return false;
    if (width < 2 || width + 1 < shape.width || width > shape.width + 1) return false;
    // With whitespace as the separator, the words of any comment would parse as column names.
    const bool is_free_text = previous.fields[0].raw == "#" && previous.fields[0].raw.data()[1] == ' ';
    return !is_free_text || is_id_name(previous.fields[1].raw);
}

bool has_unique_names(const Record& record, const RowShape& shape) {
    std::set<std::string_view> names;
    return std::ranges::all_of(shape.numeric_columns, [&, width = record.get_width()](std::size_t column) {
        return column >= width || (!record.fields[column].empty() && names.insert(record.fields[column].raw).second);
    });
}

/// Selects the line of sample names from the text lines that start at `first`, such as group labels above names.
/// Returns its index and the index of the first data record.
std::pair<std::size_t, std::size_t> select_header_line(std::span<const Record> records, std::size_t first,
                                                       const RowShape& shape) {
    std::vector<std::size_t> headings{first};
    for (std::size_t i = first + 1; i < records.size() && !shape.is_data(records[i]); ++i)
        if (!records[i].is_comment() && shape.count_text_cells(records[i]) > 0) headings.push_back(i);
    const std::size_t last = headings.back();
    if (headings.size() == 1) return {first, first + 1};

    const std::size_t second_line = records[headings[1]].line;
    std::erase_if(headings, [&](std::size_t i) { return !has_unique_names(records[i], shape); });
    // A text line below the names may be a feature unless its id is empty, so it is parsed and reported as invalid.
    if (headings.size() == 1)
        return {headings[0], (records[last].get_text(shape.first_column).empty() ? last : headings[0]) + 1};
    throw LineError(second_line, fmt::format("there is text where counts should be, as on line {}; keep one header "
                                             "line, with the names of the samples",
                                             records[first].line));
}

[[noreturn]] void reject_header_width(const Record& header, std::size_t width, const RowShape& shape,
                                      const char* hint = "") {
    throw LineError(header.line, fmt::format("the header has {}, but the rows have {}; name every column{}",
                                             format_quantity(width, "field"), shape.width, hint));
}

std::vector<std::string> extract_column_names(const Record& header, const RowShape& shape) {
    std::vector<std::string> names;
    for (const Field field : std::span(header.fields).first(header.get_width())) names.push_back(field.unescape());
    if (names.size() > shape.width && names.front() == "#") names.erase(names.begin());
    if (names.size() == shape.width + 1 && (is_id_name(names[0] + names[1]) || is_label_name(names[0] + names[1]))) {
        names[1].insert(0, names[0] + " ");  // Rejoins "Gene ID" after a split on whitespace.
        names.erase(names.begin());
    }
    // If the ids are the last column, their empty heading is the last field.
    if (names.size() + 1 == shape.width && header.fields.size() == shape.width && shape.has_numeric_first_field &&
        shape.numeric_columns.back() + 1 < shape.width)
        names.emplace_back();
    if (names.size() + 1 == shape.width) {
        if (is_id_name(names.front()) && shape.numeric_columns.front() == 1 && !shape.has_quoted_row_numbers)
            reject_header_width(header, names.size(), shape);
        names.insert(names.begin(), "");
    }
    return names;
}

/// Parses a pandas MultiIndex header: one line for each level, possibly numeric, then a line with only the id heading.
std::optional<Header> parse_multilevel_header(std::span<const Record> records, const RowShape& shape) {
    constexpr std::size_t max_levels = 8;
    const auto is_id_heading_line = [&](const Record& record) {
        return record.get_width() == 1 && record.fields.size() == shape.width &&
               is_strong_id_name(record.fields[0].raw);
    };
    const std::size_t levels = std::ranges::find_if(records, is_id_heading_line) - records.begin();
    if (levels < 2 || levels > max_levels || levels + 1 >= records.size() || !shape.is_data(records[levels + 1]))
        return std::nullopt;
    const auto score_level = [&](const Record& record) {
        return std::pair(record.get_width() == shape.width && has_unique_names(record, shape),
                         shape.count_text_cells(record) > 0);
    };
    const Record& names = *std::ranges::max_element(records.first(levels), {}, score_level);
    if (!score_level(names).first) return std::nullopt;
    Header header{extract_column_names(names, shape), levels + 1};
    header.names.front() = records[levels].fields[0].unescape();
    return header;
}

Header generate_header(std::span<const Record> records, std::size_t first, const RowShape& shape, bool is_certain) {
    // A row whose counts are all empty resembles a padded title, but an id contains no space.
    const auto is_id_only = [&](const Record& row) {
        return row.get_width() == 1 && row.fields.size() == shape.width && !row.fields[0].raw.contains(' ');
    };
    while (first > 0 && !records[first - 1].is_comment() && is_id_only(records[first - 1])) --first;
    const Record& row = records[first];
    Header header{std::vector<std::string>(shape.first_column + 1), first};
    const std::size_t column_count = shape.numeric_columns.size();
    const bool has_trailing_counts = shape.numeric_columns.front() + column_count == shape.width;
    header.tool = has_trailing_counts ? find_headerless_tool(row.get_text(shape.first_column), column_count) : nullptr;
    if (header.tool != nullptr) {
        header.names.resize(shape.numeric_columns.front(), "gene_name");  // This is by far the most common attribute.
        for (const auto name : std::span(header.tool->count_columns).first(column_count))
            header.names.emplace_back(name);
        return header;
    }
    header.has_generated_names = true;
    if (!is_certain)
        header.ambiguity_error.emplace(row.line,
                                       "the row that starts with " + quote_text(row.get_text(shape.first_column)) +
                                           " could be a header or counts; say which with --header or --no-header");
    for (std::size_t column = header.names.size(), sample = 0; column < shape.width; ++column) {
        const bool is_sample = std::ranges::binary_search(shape.numeric_columns, column);
        header.names.push_back(is_sample ? fmt::format("sample{}", ++sample) : fmt::format("column{}", column + 1));
    }
    return header;
}

/// Returns whether `column` has only labels such as chromosomes: text or numbers from 1 to 99. Counts would include 0
/// or larger values.
bool has_only_labels(std::span<const Record> rows, std::size_t column) {
    return std::ranges::all_of(rows, [&](const Record& row) {
        const Cell cell = parse_cell(row.get_text(column), no_thousands_mark);
        return row.is_comment() || !is_number(cell.kind) || (cell.count >= 1 && cell.count <= 99);
    });
}

/// Returns whether `records[0]`, which is mostly numeric, is a header with numeric sample names. A text cell indicates
/// a header only above counts; above labels, it is another label.
bool is_numbered_header(std::span<const Record> records, const RowShape& shape) {
    const Record& record = records.front();
    const bool has_heading = std::ranges::any_of(shape.numeric_columns, [&](std::size_t column) {
        return classify_cell(record.get_text(column)) == CellKind::text &&
               (column == shape.numeric_columns.back() || !has_only_labels(records.subspan(1), column));
    });
    const std::string_view id = record.get_text(shape.first_column);
    const bool may_be_gene = id == "key" || id == "tx";  // Both are Drosophila gene names.
    return has_heading || id.empty() || (is_id_name(id) && !may_be_gene) || is_label_name(id) ||
           is_sample_heading(id) ||
           (record.get_width() + 1 == shape.width && shape.numeric_columns.back() + 1 == shape.width &&
            (record.fields.size() < shape.width || classify_cell(id) != CellKind::text));
}

}  // namespace

Header find_header(std::span<const Record> records, std::optional<bool> has_header) {
    const RowShape shape = infer_row_shape(records);
    if (shape.numeric_columns.empty()) {
        const Record& last = records.back();
        if (records.size() == 1 || records[records.size() - 2].is_comment())
            throw NotCounts(last.line, "there is a header but no row of counts");
        throw NotCounts(last.line,
                        fmt::format("no column holds counts, in the row that starts with {} or those above it; iloo "
                                    "needs ids and then counts, separated by tabs, commas, semicolons or blanks",
                                    quote_text(last.fields.front().raw)));
    }
    const std::size_t first = find_table_start(records, shape);
    if (has_header == false) return generate_header(records, first, shape, true);
    if (const auto header = parse_multilevel_header(records, shape)) return *header;

    Header header{.names = {}, .data_index = first + 1};
    const Record* previous = first > 0 ? &records[first - 1] : nullptr;
    const bool is_data = shape.is_data(records[first]);
    if (is_data && previous && is_header_in_comment(*previous, records[first], shape)) {
        header = {extract_column_names(*previous, shape), first};
    } else if (!is_data) {
        const auto [name_index, data_index] = select_header_line(records, first, shape);
        header = {extract_column_names(records[name_index], shape), data_index};
    } else if (has_header == true || is_numbered_header(records.subspan(first), shape)) {
        header.names = extract_column_names(records[first], shape);
    } else if (previous && !previous->is_comment() && previous->get_width() > 2) {
        reject_header_width(*previous, previous->get_width(), shape, ", or give --no-header if this line is a title");
    } else {
        return generate_header(records, first, shape, false);
    }
    header.tool = find_tool_by_header(header.names);
    return header;
}

}  // namespace iloo::input
