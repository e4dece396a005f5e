#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "iloo/count_matrix.hpp"

namespace iloo::output {

/// The maximum length of a formatted count, including its tab.
inline constexpr std::size_t max_count_chars = 11;

/// Writes a tab and each count, or NA, at `cursor`, and returns the end. The buffer needs `max_count_chars` per count.
char* format_counts(std::span<const Count> counts, char* cursor);

enum class TableFormat { tsv, csv, workbook };

/// This prefix distinguishes a text cell from a numeric cell in a buffered workbook row.
inline constexpr char text_cell_prefix = '"';

/// Escapes `name` so that a reader of `format` parses it as text. A workbook cell is `text_cell_prefix` and XML.
std::string format_name_cell(std::string_view name, TableFormat format);

/// Builds tab-separated lines for every TableFormat. Each `add_` function except `add_text` and `add_first_cell` writes
/// a tab before its value. NaN is written as NA.
class TextBuffer {
public:
    explicit TextBuffer(TableFormat format) : format_(format) {}

    std::span<char> bytes() { return {bytes_.get(), size_}; }
    std::string_view text() const { return {bytes_.get(), size_}; }
    void clear() { size_ = 0; }

    /// Returns a pointer to the appended copy, which the caller may modify.
    char* add_text(std::string_view text) {
        char* start = reserve_tail(text.size());
        std::memcpy(start, text.data(), text.size());
        size_ += text.size();
        return start;
    }
    void end_line() { add_text("\n"); }

    /// These three functions escape `name` with `format_name_cell`.
    void add_first_cell(std::string_view name);
    void add_name(std::string_view name) {
        add_text("\t");
        add_first_cell(name);
    }
    void add_name_or_na(std::string_view name) { name.empty() ? add_count(missing_count) : add_name(name); }
    void add_integer(std::uint64_t value);
    void add_counts(std::span<const Count> counts);
    void add_count(Count count) { add_counts({&count, 1}); }
    /// Writes `value` in single precision, which is about 7 significant digits.
    void add_number(double value);
    /// Writes the shortest text that round-trips to `value`.
    void add_exact_number(double value);
    /// Writes exp(log_probability), even if that underflows a double.
    void add_probability(double log_probability);

private:
    char* reserve_tail(std::size_t bytes) {
        if (size_ + bytes >= capacity_) grow(size_ + bytes + 1);
        return &bytes_[size_];
    }
    void grow(std::size_t capacity);
    template <class Number>
    void add_formatted(char prefix, Number value);

    TableFormat format_;
    std::unique_ptr<char[]> bytes_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace iloo::output
