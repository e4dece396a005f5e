#include "output/text/text_buffer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace iloo::output {
namespace {

/// The preformatted text of a count below 10,000: a tab and its digits.
struct SmallCount {
    std::array<char, 7> text;
    std::uint8_t size;
};

constexpr auto small_counts = [] {
    std::array<SmallCount, 10'000> table{};
    for (std::size_t count = 0; count < table.size(); ++count) {
        auto& [text, size] = table[count];
        size = count < 10 ? 2 : count < 100 ? 3 : count < 1000 ? 4 : 5;
        text[0] = '\t';
        for (std::size_t i = size - 1U, quotient = count; i > 0; --i, quotient /= 10)
            text[i] = static_cast<char>('0' + quotient % 10);
    }
    return table;
}();

}  // namespace

char* format_counts(std::span<const Count> counts, char* cursor) {
    for (const Count count : counts) {
        if (count < small_counts.size()) {
            std::memcpy(cursor, &small_counts[count], sizeof(SmallCount));
            cursor += small_counts[count].size;
        } else if (count == missing_count) {
            cursor = std::copy_n("\tNA", 3, cursor);
        } else {
            *cursor = '\t';
            cursor = std::to_chars(cursor + 1, cursor + max_count_chars, count).ptr;
        }
    }
    return cursor;
}

}  // namespace iloo::output
