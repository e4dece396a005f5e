#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

namespace iloo {

/// Returns nullopt unless all of `text` is one number. The locale has no effect.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Parses a finite number with a decimal point or comma.
inline std::optional<double> parse_decimal(std::string text) {
    std::ranges::replace(text, ',', '.');
    const auto value = parse_number<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace iloo
