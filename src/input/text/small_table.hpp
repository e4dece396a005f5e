#pragma once

#include <optional>

#include "input/containers/stored_tables.hpp"

namespace iloo::input {

struct TableRow {
    std::vector<std::string> cells;  ///< Trailing empty cells are omitted.
    std::size_t line = 0;

    std::string_view get_cell(std::size_t column) const {
        return column < cells.size() ? cells[column] : std::string_view();
    }
    bool is_comment() const { return !cells.empty() && cells.front().starts_with('#'); }
    /// Returns the index of the cell equal to `name`, or else of one equal to it ignoring case and punctuation.
    std::optional<std::size_t> find(std::string_view name) const;
};

/// Returns the whole text of `stored`. Throws Error if it exceeds 256 MiB.
std::string read_small_text(const StoredTable& stored);

/// A sample sheet or a list, held in memory as text.
class SmallTable {
public:
    explicit SmallTable(const StoredTable& stored);
    /// Reads the only non-empty table at `path`. Throws Error if there is none or more than one.
    static SmallTable read_single_table(const std::string& path);

    bool is_empty() const { return text_.empty(); }

    /// Returns every non-empty row, including titles and comments. An omitted `separator` is detected.
    std::vector<TableRow> parse_rows(std::optional<char> separator = {}) const;

private:
    std::string path_;
    std::string text_;
};

/// A table whose header has a set of required column names.
struct NamedColumns {
    TableRow header;
    std::vector<std::size_t> columns;  ///< The column index of each required name.
    std::vector<TableRow> rows;        ///< The rows below the header, excluding comments.
};

/// Throws Error if no row has all of `names`. `description` names the expected kind of file in that message.
NamedColumns read_named_columns(const std::string& path, std::span<const std::string_view> names,
                                std::string_view description);

/// Parses the cell at `column` of `row`. Throws Error with the line number unless it is finite and at least 0.
double read_number(const std::string& path, const TableRow& row, std::size_t column);

}  // namespace iloo::input
