#include "input/text/cell.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "core/characters.hpp"
#include "iloo/dataset.hpp"
#include "input/text/scan_decimal.hpp"
#include "validate/validate.hpp"

namespace iloo::input {
namespace {

using namespace std::string_view_literals;

/// Calls `scan_decimal` on a padded copy of `text`. Returns nullopt unless it consumes all of `text`.
std::optional<Cell> parse_short_decimal(std::string_view text, char thousands_mark) {
    std::array<char, 48> padded{};
    if (text.size() + 16 > padded.size()) return std::nullopt;
    text.copy(padded.data(), text.size());
    const auto [cell, end] = scan_decimal(padded.data(), ',', thousands_mark);
    return end != nullptr && end == &padded[text.size()] ? std::optional(cell) : std::nullopt;
}

/// Returns `text` without the separator `mark`, or nullopt unless `mark` delimits groups of 3 digits.
std::optional<std::string> remove_grouping(std::string_view text, std::string_view mark) {
    const auto count_leading_digits = [](std::string_view part) {
        return static_cast<std::size_t>(std::ranges::find_if_not(part, is_digit) - part.begin());
    };
    const std::size_t first_group_size = count_leading_digits(text);
    if (first_group_size == 0 || first_group_size > 3 || text.front() == '0' ||
        !text.substr(first_group_size).starts_with(mark))
        return std::nullopt;
    std::string digits(text.substr(0, first_group_size));
    for (text.remove_prefix(first_group_size); text.starts_with(mark); text.remove_prefix(3)) {
        text.remove_prefix(mark.size());
        if (count_leading_digits(text) != 3) return std::nullopt;
        digits += text.substr(0, 3);
    }
    return digits.append(text);
}

Cell parse_any_number(std::string text) {
    std::ranges::replace(text, ',', '.');
    if (text.starts_with("\xE2\x88\x92")) text.replace(0, 3, "-");  // U+2212 is the minus sign.
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [parsed_end, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
    if (parsed_end != end || error == std::errc::invalid_argument) return {CellKind::text};
    if (error != std::errc()) return {CellKind::too_large};
    const std::optional<Count> count = validate::round_to_count(value);
    if (!count) return {value < 0 ? CellKind::negative : CellKind::too_large};
    if (count == missing_count) return {CellKind::missing};
    return {*count == value ? CellKind::integer : CellKind::fraction, *count};
}

}  // namespace

Cell parse_cell(std::string_view text, char thousands_mark) {
    if (const auto cell = parse_short_decimal(text, thousands_mark)) return *cell;
    if (is_missing(text, CellType::number)) return {CellKind::missing};
    if (text.front() == ' ')
        return parse_cell(text.substr(std::min(text.find_first_not_of(' '), text.size())), thousands_mark);
    if (text.back() == ' ') return parse_cell(text.substr(0, text.find_last_not_of(' ') + 1), thousands_mark);
    if (is_letter(text.front())) return {CellKind::text};

    const char group_mark = thousands_mark != no_thousands_mark ? thousands_mark : infer_thousands_mark(text);
    for (const auto mark : {std::string_view(&group_mark, 1), " "sv, "'"sv, "\xC2\xA0"sv, "\xE2\x80\xAF"sv}) {
        if (auto digits = remove_grouping(text, mark)) return parse_any_number(std::move(*digits));
    }
    return parse_any_number(std::string(text));
}

char infer_thousands_mark(std::string_view text) {
    for (const auto mark : {","sv, "."sv}) {
        const auto digits = remove_grouping(text, mark);
        if (!digits || !is_number(parse_any_number(*digits).kind)) continue;
        if (text.size() - digits->size() > 1 || digits->find_first_of(".,") != std::string::npos) return mark.front();
    }
    return no_thousands_mark;
}

std::optional<Count> parse_count(std::string_view text) {
    const Cell cell = parse_cell(text, no_thousands_mark);
    const bool is_count = cell.kind == CellKind::missing || cell.count != missing_count;
    return is_count ? std::optional(cell.count) : std::nullopt;
}

}  // namespace iloo::input
