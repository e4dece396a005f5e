#pragma once

#include <span>

#include "iloo/count_matrix.hpp"

namespace iloo::input {

/// The number of readable bytes that `parse_plain_counts` needs on each side of its text.
inline constexpr std::size_t text_padding = 128;

inline constexpr std::size_t plain_batch_size = 512;

struct PlainRun {
    std::size_t cell_count;
    const char* delimiter;  ///< The separator or line terminator after the last parsed cell.
};

/// The parser's fast path. Parses cells of 1 to 7 digits from `text` into `counts`. It stops before any other cell, at
/// the end of the line, when `counts` is full, or after `plain_batch_size` cells. The line must be terminated, and
/// `text[-1]` must not be a digit.
PlainRun parse_plain_counts(const char* text, char separator, std::span<Count> counts);

}  // namespace iloo::input
