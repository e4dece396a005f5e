#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "iloo/count_matrix.hpp"

namespace iloo::input {

enum class CellKind : std::uint8_t {
    integer,
    fraction,  ///< The count is rounded half to even.
    missing,
    negative,
    too_large,
    text,
};

constexpr bool is_number(CellKind kind) { return kind != CellKind::missing && kind != CellKind::text; }

struct Cell {
    CellKind kind;
    Count count = missing_count;
    char decimal_mark = 0;
    /// True for a value such as 1.234 or 12,000, whose decimal mark could also be a thousands separator.
    bool may_be_thousands = false;
};

inline constexpr char no_thousands_mark = 0;

/// Parses `text`. `thousands_mark` is the table's thousands separator: '.', ',' or `no_thousands_mark`.
Cell parse_cell(std::string_view text, char thousands_mark);
inline CellKind classify_cell(std::string_view text) { return parse_cell(text, no_thousands_mark).kind; }

/// Returns the count or `missing_count`, or nullopt if `text` is neither a count nor a missing-value marker.
std::optional<Count> parse_count(std::string_view text);

/// Returns '.' or ',' if it must be a thousands separator in `text` (1,234,567 or 1.234,5), else `no_thousands_mark`.
char infer_thousands_mark(std::string_view text);

}  // namespace iloo::input
