#pragma once

#include <bit>

#include "core/characters.hpp"
#include "input/bytes/byte_masks.hpp"
#include "input/text/cell.hpp"

namespace iloo::input {

struct ScannedCell {
    Cell cell;
    const char* end;  ///< The end of the number; null if `scan_decimal` cannot parse the text.
};

/// Parses 1 to 7 digits and an optional fraction at `text`, and rounds half to even from the decimal digits. The
/// decimal mark is '.' or `other_mark`. The code is almost branchless, because number lengths are unpredictable. 16
/// bytes must be readable past the number.
ILOO_INLINE ScannedCell scan_decimal(const char* text, char other_mark, char thousands_mark) {
    constexpr std::uint64_t ascii_zeros = 0x3030303030303030;
    const ByteVector bytes = load_bytes(text);
    const std::uint64_t non_digits = to_bitmask((bytes > '9') | (bytes < '0')) | 0x30000;
    const auto digits = static_cast<unsigned>(std::countr_zero(non_digits));
    if (digits - 1 > 6) return {{CellKind::text}, nullptr};
    std::uint64_t value = (load_word(text) ^ ascii_zeros) << (64 - 8 * digits);
    value = (value * (10 * 256 + 1)) >> 8 & 0x00FF00FF00FF00FF;
    value = (value * (100 * 65536 + 1)) >> 16 & 0x0000FFFF0000FFFF;
    const auto integer = static_cast<Count>((value * (10000 * (std::uint64_t{1} << 32) + 1)) >> 32);

    const char mark = text[digits];
    const unsigned has_mark = static_cast<unsigned>(mark == '.') | static_cast<unsigned>(mark == other_mark);
    auto size = static_cast<unsigned>(std::countr_zero(non_digits & (non_digits - has_mark)));
    const std::uint64_t fraction_mask = ((std::uint64_t{1} << size) - 1) >> (digits + 1) << (digits + 1);
    const std::uint64_t tenths_bit = fraction_mask & -fraction_mask;
    auto has_tail = static_cast<unsigned>((fraction_mask & ~tenths_bit & ~to_bitmask(match_byte(bytes, '0'))) != 0);
    for (; size >= sizeof bytes && is_digit(text[size]); ++size) has_tail |= static_cast<unsigned>(text[size] != '0');
    const unsigned tenths = static_cast<unsigned>(tenths_bit != 0) * static_cast<unsigned>(text[digits + 1] - '0');

    const bool may_be_thousands = (static_cast<unsigned>(size == digits + 4) & static_cast<unsigned>(digits <= 3) &
                                   static_cast<unsigned>(text[0] != '0')) != 0;
    if (mark == thousands_mark && may_be_thousands) return {{CellKind::text}, nullptr};
    // A tie rounds up only if `integer` is odd.
    const auto carry = static_cast<Count>(2 * tenths + (has_tail | (integer & 1)) > 10);
    static_assert(static_cast<int>(CellKind::integer) == 0 && static_cast<int>(CellKind::fraction) == 1);
    return {{static_cast<CellKind>((tenths | has_tail) != 0), integer + carry, static_cast<char>(has_mark * mark),
             may_be_thousands},
            text + size};
}

}  // namespace iloo::input
