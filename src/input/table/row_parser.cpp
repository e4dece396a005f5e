#include "input/table/row_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/characters.hpp"
#include "core/pages.hpp"
#include "core/wording.hpp"
#include "input/text/plain_counts.hpp"
#include "input/text/scan_decimal.hpp"

namespace iloo::input {
namespace {

using Role = Column::Role;

void keep_earlier(std::shared_ptr<CellLocation>& earliest, const std::shared_ptr<CellLocation>& other) {
    if (other && (!earliest || other->chunk < earliest->chunk)) earliest = other;
}

void push_text(Names& names, Field field) {
    names.push_back(field.is_quoted && field.raw.contains('"') ? std::string_view(field.unescape()) : field.raw);
}

/// Skips a line that starts with '#' unless it has the shape of a data row, since an id may start with '#'.
bool skip_comment(RecordReader& reader, const MatrixLayout& layout) {
    if (*reader.get_position() != '#') return false;
    RecordReader lookahead = reader;
    Record record;
    lookahead.read_record(record);
    const bool is_row = record.fields.size() >= layout.min_field_count && record.get_width() <= layout.columns.size() &&
                        is_number(classify_cell(record.fields[layout.min_field_count - 1].raw));
    if (!is_row) reader = lookahead;
    return !is_row;
}

bool skip_series_end(RecordReader& reader) {
    const char* start = reader.get_position();
    if (start[*start == '"' ? 1 : 0] != '!') return false;
    RecordReader lookahead = reader;
    Record record;
    lookahead.read_record(record);
    if (!is_equal_ignoring_case(record.fields.front().raw, series_table_end)) return false;
    reader = lookahead;
    return true;
}

}  // namespace

void CellStats::merge(const CellStats& other) {
    has_series_end |= other.has_series_end;
    for (auto&& [column, addend] : std::views::zip(columns, other.columns)) {
        column.missing_cells += addend.missing_cells;
        column.fractional_cells += addend.fractional_cells;
        column.rounded_to_zero += addend.rounded_to_zero;
        column.texts.merge(addend.texts);
        keep_earlier(column.first_invalid, addend.first_invalid);
    }
    for (const auto mark : {&CellStats::point, &CellStats::comma}) {
        (this->*mark).is_decimal |= (other.*mark).is_decimal;
        keep_earlier((this->*mark).first_ambiguous, (other.*mark).first_ambiguous);
    }
}

ParsedRows RowParser::parse(std::string_view text, std::size_t chunk) {
    chunk_ = chunk;
    ParsedRows rows;
    rows.texts.resize(layout_.text_slot_count);
    rows.counts.reserve(row_capacity_);
    rows.ids.reserve(row_capacity_, id_capacity_);
    RecordReader reader(text, layout_.separator);
    while (reader.start_record()) {
        if (skip_series_end(reader)) {
            stats_.has_series_end = true;
        } else if (!skip_comment(reader, layout_)) {
            parse_row(reader, rows);
        }
    }
    row_capacity_ = rows.ids.size() * 9 / 8;
    id_capacity_ = rows.ids.bytes() * 9 / 8;
    rows.line_count = reader.get_line() - 1;
    return rows;
}

Count* RowParser::allocate_row() {
    if (free_space_.size() <= layout_.slot_count) {
        const std::size_t size = std::max<std::size_t>(1 << 21, 16 * layout_.slot_count);
        storage_.push_back(allocate_pages(size * sizeof(Count)));
        free_space_ = {static_cast<Count*>(storage_.back().get()), size};
    }
    return std::exchange(free_space_, free_space_.subspan(layout_.slot_count)).data();
}

ILOO_INLINE Count RowParser::record_cell(Cell cell, std::string_view text, std::size_t slot) {
    // Once `usage.is_decimal` is true, this branch is never taken, so it is never mispredicted.
    MarkUsage& usage = cell.decimal_mark == ',' ? stats_.comma : stats_.point;
    if (static_cast<int>(!usage.is_decimal) + static_cast<int>(cell.decimal_mark != 0) == 2) {
        usage.is_decimal |= !cell.may_be_thousands;
        if (!usage.is_decimal) record_first(usage.first_ambiguous, text, cell.kind);
    }
    ColumnStats& column = stats_.columns[slot];
    if (cell.kind == CellKind::integer || cell.kind == CellKind::fraction) {
        const std::size_t is_fraction = cell.kind == CellKind::fraction ? 1 : 0;
        column.fractional_cells += is_fraction;
        column.rounded_to_zero += cell.count == 0 ? is_fraction : 0;
    } else if (cell.kind == CellKind::missing) {
        ++column.missing_cells;
    } else {
        if (cell.kind == CellKind::text) column.texts.add(text);
        record_first(column.first_invalid, text, cell.kind);
    }
    return cell.count;
}

void RowParser::parse_row(RecordReader& reader, ParsedRows& rows) {
    line_ = reader.get_line();
    id_ = {};
    Count* counts = allocate_row();
    std::size_t field_count = 0;
    std::size_t width = 0;            // The field count up to the last non-empty field.
    std::size_t next_fast_field = 0;  // The fast path resumes after the field at which it stopped.
    while (reader.has_field()) {
        const Column* column = field_count < layout_.columns.size() ? &layout_.columns[field_count] : nullptr;
        if (column != nullptr && column->run_length > 0 && field_count >= next_fast_field) {
            const std::size_t cell_count = parse_numeric_run(reader, *column, counts);
            next_fast_field = field_count + cell_count + 1;
            if (cell_count > 0) {
                width = field_count += cell_count;
                continue;
            }
        }
        const Field field = reader.read_field();
        if (field.is_quoted) check_quotes(field);
        ++field_count;
        if (!field.empty() && (column != nullptr || !is_margin_note(field))) width = field_count;
        if (column == nullptr) continue;
        if (column->role == Role::counts)
            counts[column->slot] = record_cell(parse_cell(field.raw, layout_.thousands_mark), field.raw, column->slot);
        if (column->role == Role::id) id_ = field;
        if (column->text_slot) push_text(rows.texts[*column->text_slot], field);
    }
    if (field_count != layout_.columns.size() || width != field_count) check_width(field_count, width, counts);
    push_text(rows.ids, id_);
    for (Names& texts : rows.texts)
        if (texts.size() < rows.ids.size()) texts.push_back("");  // The row ended before this annotation.
    rows.counts.push_back(counts);
}

/// Parses unquoted numbers from the run of count columns at `first` into `row`, and returns how many. Integers are
/// parsed in bulk; from the first fraction on, cells are parsed one at a time.
std::size_t RowParser::parse_numeric_run(RecordReader& reader, const Column& first, Count* row) {
    const char separator = layout_.separator;
    const std::span counts(row + first.slot, first.run_length);
    PlainRun run{0, reader.get_position() - 1};
    const auto has_next_cell = [&] {
        return run.cell_count < counts.size() && (run.cell_count == 0 || *run.delimiter == separator);
    };
    // The setup cost of `parse_plain_counts` exceeds the gain for a single cell.
    for (std::size_t batch_size = counts.size(); batch_size > 1 && has_next_cell();) {
        const PlainRun batch = parse_plain_counts(run.delimiter + 1, separator, counts.subspan(run.cell_count));
        run = {run.cell_count + batch.cell_count, batch.delimiter};
        batch_size = batch.cell_count >= plain_batch_size ? batch.cell_count : 0;
    }
    while (has_next_cell()) {
        const char* start = run.delimiter + 1;
        const auto [cell, end] = scan_decimal(start, separator == ',' ? '.' : ',', layout_.thousands_mark);
        if (end == nullptr || (*end != separator && !is_line_end(*end))) break;
        counts[run.cell_count] = record_cell(cell, {start, end}, first.slot + run.cell_count);
        run = {run.cell_count + 1, end};
    }
    if (run.cell_count > 0) reader.resume_at(run.delimiter);
    return run.cell_count;
}

/// Returns whether `extra_field` is a note to the right of a spreadsheet's table. A shifted row has a count there.
bool RowParser::is_margin_note(Field extra_field) const {
    return layout_.has_padded_rows && layout_.columns.back().role == Role::counts &&
           parse_cell(extra_field.raw, layout_.thousands_mark).kind == CellKind::text;
}

void RowParser::check_width(std::size_t field_count, std::size_t width, Count* counts) {
    const auto& columns = layout_.columns;
    const bool lacks_cell = layout_.has_padded_rows && field_count == columns.size() && width < layout_.min_field_count;
    if (const bool is_long = width > columns.size(); is_long || field_count < layout_.min_field_count || lacks_cell) {
        const std::string cell_count = format_quantity(is_long || lacks_cell ? width : field_count, "cell");
        const char* hint = is_long ? "remove the extra cell, or quote text that holds the separator"
                                   : "add the cell (NA for a missing count), or check for truncation";
        throw LineError(line_, fmt::format("the row of {} has {} where the table has {}; {}", quote_text(id_.raw),
                                           cell_count, columns.size(), hint));
    }
    for (const Column& column : columns | std::views::drop(field_count)) {
        if (column.role != Role::counts) continue;
        ++stats_.columns[column.slot].missing_cells;
        record_first(stats_.columns[column.slot].first_invalid, "", CellKind::missing);
        counts[column.slot] = missing_count;
    }
}

/// Throws if `field` spans rows, because two unmatched quotes would merge all rows between them into one field.
void RowParser::check_quotes(Field field) const {
    if (field.raw.size() < layout_.columns.size() || field.raw.find_first_of("\r\n") == std::string_view::npos) return;
    const auto separator_count = static_cast<std::size_t>(std::ranges::count(field.raw, layout_.separator));
    if (separator_count + 1 < layout_.columns.size()) return;
    throw LineError(line_, fmt::format("the quote before {} closes only in a later row; close or remove it",
                                       quote_text(field.raw.substr(0, 30))));
}

void RowParser::record_first(std::shared_ptr<CellLocation>& location, std::string_view text, CellKind kind) const {
    if (!location) location = std::make_shared<CellLocation>(chunk_, line_, id_.unescape(), std::string(text), kind);
}

}  // namespace iloo::input
