#include "input/text/small_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/characters.hpp"
#include "core/parse_number.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {

std::optional<std::size_t> TableRow::find(std::string_view name) const {
    auto match = std::ranges::find(cells, name);
    if (const std::string key = make_name_key(name); match == cells.end() && !key.empty())
        match = std::ranges::find(cells, key, make_name_key);
    return match == cells.end() ? std::nullopt : std::optional<std::size_t>(match - cells.begin());
}

std::string read_small_text(const StoredTable& stored) {
    std::string text;
    if (!stored.open()->read_all(text, std::size_t{256} << 20))
        reject_file(stored.path, "it is over the limit of 256 MiB for a sheet or a list");
    return text;
}

SmallTable::SmallTable(const StoredTable& stored) : path_(stored.path), text_(read_small_text(stored)) {}

SmallTable SmallTable::read_single_table(const std::string& path) {
    std::optional<SmallTable> result;
    std::vector<std::string> paths;
    for (const StoredTable& stored : list_tables(path)) {
        SmallTable table(stored);
        if (table.is_empty()) continue;
        paths.push_back(stored.path);
        result = std::move(table);
    }
    if (!result) reject_file(path, "the file is empty");
    if (paths.size() > 1) reject_ambiguous_table(path, "meant", paths);
    return std::move(*result);
}

std::vector<TableRow> SmallTable::parse_rows(std::optional<char> separator) const {
    std::vector<TableRow> rows;
    try {
        RecordReader reader(text_, separator ? *separator : detect_separator(text_, Content::text));
        for (Record record; reader.read_record(record);) {
            TableRow& row = rows.emplace_back(TableRow{{}, record.line});
            for (const Field field : std::span(record.fields).first(record.get_width()))
                row.cells.push_back(field.unescape());
        }
    } catch (const LineError& error) {
        reject_line(path_, error.line, error.what());
    }
    if (rows.empty()) reject_file(path_, "the file is empty");
    return rows;
}

NamedColumns read_named_columns(const std::string& path, std::span<const std::string_view> names,
                                std::string_view description) {
    NamedColumns table{{}, {}, SmallTable::read_single_table(path).parse_rows()};
    const auto header = std::ranges::find_if(table.rows, [&](const TableRow& row) {
        return std::ranges::all_of(names, [&](std::string_view name) { return row.find(name).has_value(); });
    });
    if (header == table.rows.end()) {
        reject_file(path, fmt::format("no header has the columns {}; this should be {}",
                                      quote_list(std::vector<std::string>(names.begin(), names.end())), description));
    }
    for (const std::string_view name : names) table.columns.push_back(header->find(name).value());
    table.header = *header;
    const std::size_t width = header->cells.size();
    table.rows.erase(table.rows.begin(), header + 1);
    std::erase_if(table.rows, [&](const TableRow& row) { return row.is_comment() && row.cells.size() != width; });
    return table;
}

double read_number(const std::string& path, const TableRow& row, std::size_t column) {
    const auto value = parse_decimal(std::string(row.get_cell(column)));
    if (!value || *value < 0)
        reject_line(path, row.line, quote_text(row.get_cell(column)) + " is not a number of 0 or more");
    return *value;
}

}  // namespace iloo::input
