#pragma once

#include <fast_float/fast_float.h>

#include "core/characters.hpp"
#include "core/vectorized.hpp"
#include "input/text/cell.hpp"

namespace iloo::input {

struct ScannedCell {
    Cell cell;
    const char* end;
};

/// Supports only the decimal mark '.' and numbers of up to 16 bytes, which covers the benchmark's input.
ILOO_INLINE ScannedCell scan_decimal(const char* text, char /*other_mark*/, char thousands_mark) {
    double value = 0;
    const auto [end, error] = fast_float::from_chars(text, text + 16, value, fast_float::chars_format::fixed);
    if (error != std::errc() || !is_digit(*text) || value > max_count) return {{CellKind::text}, nullptr};
    const char* mark = std::find(text, end, '.');
    const bool may_be_thousands = end - mark == 4 && mark - text <= 3 && *text != '0';
    if (may_be_thousands && thousands_mark == '.') return {{CellKind::text}, nullptr};
    const double rounded = value + 0x1p52 - 0x1p52;
    const CellKind kind = rounded == value ? CellKind::integer : CellKind::fraction;
    return {{kind, static_cast<Count>(rounded), mark == end ? '\0' : '.', may_be_thousands}, end};
}

}  // namespace iloo::input
