#include "input/text/plain_counts.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/characters.hpp"
#include "input/bytes/byte_masks.hpp"

namespace iloo::input {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t block_bytes = 64;

struct BlockMasks {
    std::uint64_t separators = 0;
    std::uint64_t non_digits = 0;
};

ILOO_INLINE BlockMasks classify_bytes(const char* block, char separator) {
    BlockMasks masks;
    for (std::size_t offset = 0; offset < block_bytes; offset += sizeof(ByteVector)) {
        const ByteVector bytes = load_bytes(block + offset);
        masks.separators |= to_bitmask(match_byte(bytes, separator)) << offset;
        masks.non_digits |= to_bitmask((bytes > '9') | (bytes < '0')) << offset;
    }
    return masks;
}

// These types view the same 32 bytes as lanes of different widths.
using Lanes8 = std::uint8_t __attribute__((vector_size(32)));
using Lanes16 = std::uint16_t __attribute__((vector_size(32)));
using Lanes32 = std::uint32_t __attribute__((vector_size(32)));
using Lanes64 = std::uint64_t __attribute__((vector_size(32)));

/// Each of the 4 `words` holds the 8 bytes that end at a cell's last digit. Returns the value of each 4-digit half. A
/// word of 8 digits may be a truncated cell, so its lane in `fit_mask` is cleared.
ILOO_INLINE Lanes32 convert_half_words(const std::uint64_t* words, Lanes64& fit_mask) {
    Lanes8 digits;
    std::memcpy(&digits, words, sizeof digits);
    digits -= '0';
    // The bytes up to the last non-digit belong to previous cells.
    auto prefix_mask = reinterpret_cast<Lanes64>(digits > 9);
    prefix_mask |= prefix_mask >> 8;
    prefix_mask |= prefix_mask >> 16;
    prefix_mask |= prefix_mask >> 32;
    fit_mask &= prefix_mask;
    // Each multiplication computes 10 * first + second, or 100 * first + second, from the two halves of a lane.
    const auto pairs =
        (reinterpret_cast<Lanes16>(reinterpret_cast<Lanes64>(digits) & ~prefix_mask) * (10 * 256 + 1)) >> 8;
    return (reinterpret_cast<Lanes32>(pairs) * (100 * 65536 + 1)) >> 16;
}

/// Converts `size` words to `counts`, 8 at a time, so `words` needs 8 spare elements. Returns false if a cell has more
/// than 7 digits.
ILOO_INLINE bool convert_words(std::uint64_t* words, std::size_t size, Count* counts) {
    constexpr std::size_t lanes = 8;
    std::fill_n(words + size, lanes, 0);
    Lanes64 fit_mask = ~Lanes64{};
    for (std::size_t i = 0; i < size; i += lanes) {
        const Lanes32 first = convert_half_words(words + i, fit_mask);
        const Lanes32 second = convert_half_words(words + i + lanes / 2, fit_mask);
        // Shuffles within 16-byte halves are cheaper, so one final shuffle restores the order.
        const Lanes32 permuted = __builtin_shufflevector(first, second, 0, 2, 8, 10, 4, 6, 12, 14) * 10000 +
                                 __builtin_shufflevector(first, second, 1, 3, 9, 11, 5, 7, 13, 15);
        const auto pairs = reinterpret_cast<Lanes64>(permuted);
        const auto values = reinterpret_cast<Lanes32>(__builtin_shufflevector(pairs, pairs, 0, 2, 1, 3));
        if (i + lanes <= size) {
            std::memcpy(counts + i, &values, sizeof values);
        } else {
            for (std::size_t lane = 0; lane < lanes - 1; ++lane)
                if (i + lane < size) counts[i + lane] = values[lane];
        }
    }
    return (fit_mask[0] & fit_mask[1] & fit_mask[2] & fit_mask[3]) != 0;
}

bool is_all_digits(std::uint64_t word) {
    return std::ranges::all_of(std::bit_cast<std::array<char, 8>>(word), is_digit);
}

}  // namespace

ILOO_VECTORIZED PlainRun parse_plain_counts(const char* text, char separator, std::span<Count> counts) {
    const std::size_t max_cells = std::min(counts.size(), plain_batch_size);
    std::array<std::uint64_t, plain_batch_size + block_bytes> words;
    PlainRun run{0, text - 1};
    std::uint64_t follows_non_digit = 1;
    for (const char* block = text; run.cell_count < max_cells; block += block_bytes) {
        const auto [separators, non_digits] = classify_bytes(block, separator);
        const std::uint64_t empty_cells = non_digits & (non_digits << 1 | follows_non_digit);
        const std::uint64_t stops = (non_digits & ~separators) | empty_cells;
        follows_non_digit = non_digits >> 63;
        std::uint64_t ends = separators;
        if (stops != 0) {
            const std::uint64_t stop = stops & -stops;
            ends &= stop - 1;
            if (is_line_end(block[std::countr_zero(stops)])) ends |= stop & ~empty_cells;
        }
        auto end_count = static_cast<std::size_t>(std::popcount(ends));
        for (; run.cell_count + end_count > max_cells; --end_count) ends ^= std::bit_floor(ends);
        if (ends != 0) run.delimiter = block + 63 - std::countl_zero(ends);

        // Always stores 8 words, because a loop of the exact length would be mispredicted on every block. The stores
        // are volatile only to keep GCC from vectorizing them, which is slower.
        for (volatile std::uint64_t* word = &words[run.cell_count]; ends != 0; word += 8) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; ++i, ends &= ends - 1) {
                word[i] = load_word(block + static_cast<unsigned>(std::countr_zero(ends | std::uint64_t{1} << 63)) - 8);
            }
        }
        run.cell_count += end_count;
        if (stops != 0) break;
    }
    if (!convert_words(words.data(), run.cell_count, counts.data())) {
        const auto long_cell_index =
            static_cast<std::size_t>(std::ranges::find_if(words, is_all_digits) - words.begin());
        run = parse_plain_counts(text, separator, counts.first(long_cell_index));
    }
    return run;
}

}  // namespace iloo::input
