#include "output/text/text_buffer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace iloo::output {

void TextBuffer::grow(std::size_t capacity) {
    // Each reallocation touches new pages, whereas unused capacity costs nothing.
    capacity_ = std::max({capacity, 2 * capacity_, std::min(16 * capacity, std::size_t{1} << 20)});
    auto new_bytes = std::make_unique_for_overwrite<char[]>(capacity_);
    std::ranges::copy(text(), new_bytes.get());
    bytes_ = std::move(new_bytes);
}

template <class Number>
void TextBuffer::add_formatted(char prefix, Number value) {
    constexpr std::size_t max_number_chars = 32;
    char* start = reserve_tail(max_number_chars);
    *start = prefix;
    size_ += static_cast<std::size_t>(fmt::format_to(start + 1, FMT_COMPILE("{}"), value) - start);
}

void TextBuffer::add_first_cell(std::string_view name) {
    const auto is_plain = [](unsigned char byte) { return byte > '"'; };  // TSV quotes no such character.
    if (name.empty()) return;
    format_ == TableFormat::tsv&& std::ranges::all_of(name, is_plain) ? add_text(name)
                                                                      : add_text(format_name_cell(name, format_));
}

void TextBuffer::add_integer(std::uint64_t value) { add_formatted('\t', value); }

void TextBuffer::add_counts(std::span<const Count> counts) {
    const char* end = format_counts(counts, reserve_tail(counts.size() * max_count_chars));
    size_ = static_cast<std::size_t>(end - bytes_.get());
}

void TextBuffer::add_number(double value) {
    if (std::isnan(value)) return add_count(missing_count);
    if (value >= 0 && value < 1e4 && value == static_cast<Count>(value)) return add_count(static_cast<Count>(value));
    add_formatted('\t', static_cast<float>(value));
}

void TextBuffer::add_exact_number(double value) {
    std::isnan(value) ? add_count(missing_count) : add_formatted('\t', value);
}

void TextBuffer::add_probability(double log_probability) {
    constexpr double min_float_log = -80;
    if (!(log_probability < min_float_log)) return add_number(std::exp(log_probability));
    const double log10_probability = log_probability * std::numbers::log10e;
    const double exponent = std::floor(log10_probability);
    add_formatted('\t', std::min(static_cast<float>(std::pow(10.0, log10_probability - exponent)), 9.999999F));
    add_formatted('e', static_cast<std::int64_t>(exponent));
}

}  // namespace iloo::output
