#pragma once

#include <functional>
#include <memory>
#include <string>

#include "input/text/cell.hpp"

namespace iloo::input {

/// Summarizes the non-numeric cells of a column.
struct TextCellStats {
    std::size_t count = 0;
    std::size_t first_hash = 0;
    bool is_varied = false;

    void add(std::string_view text) { merge({1, is_varied ? first_hash : std::hash<std::string_view>()(text)}); }
    void merge(const TextCellStats& other) {
        if (other.count == 0) return;
        if (count == 0) first_hash = other.first_hash;
        is_varied |= other.is_varied || other.first_hash != first_hash;
        count += other.count;
    }
    /// Returns whether a column with `number_count` numbers is an annotation rather than a sample with invalid cells.
    /// One repeated word among numbers is a marker for zero or for a missing count, however frequent it is.
    bool is_dominant(std::size_t number_count) const {
        return number_count == 0 ? count > 0 : is_varied && count > 4 * number_count;
    }
};

/// The location and text of a cell, for an error message.
struct CellLocation {
    std::size_t chunk = 0;
    std::size_t line = 0;  ///< Relative to the chunk until the chunks are merged, then to the file.
    std::string feature;
    std::string text;
    CellKind kind = CellKind::text;  ///< It is `missing` if the row ended before this cell.
};

/// Counts the cells of a column that are not integers.
struct ColumnStats {
    std::size_t missing_cells = 0;
    std::size_t fractional_cells = 0;
    std::size_t rounded_to_zero = 0;
    TextCellStats texts;
    std::shared_ptr<CellLocation> first_invalid;
};

/// Records whether a file uses a given character, '.' or ',', as a decimal mark.
struct MarkUsage {
    bool is_decimal = false;
    std::shared_ptr<CellLocation> first_ambiguous;  ///< The first cell such as 1.234.
};

}  // namespace iloo::input
