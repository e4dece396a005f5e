#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Formatting for messages.

namespace iloo {

/// Returns the size in bytes of the first character of `text`, or 0 if it is not valid UTF-8.
std::size_t get_first_character_size(std::string_view text);
bool is_utf8(std::string_view text);
bool has_control_character(std::string_view text);

/// Quotes a user's `text`, truncates it if it is long, and escapes control characters and invalid UTF-8.
std::string quote_text(std::string_view text);

/// Returns text such as "'a', 'b', 'c' and 7 more", with at most `max_listed` names.
std::string quote_list(std::span<const std::string> names, std::size_t max_listed = 8);

/// Returns text such as "1,234,567", in any locale.
std::string format_integer(std::uint64_t number);

/// Returns text such as "1 sample" or "1,200 samples".
std::string format_quantity(std::uint64_t number, std::string_view noun);

std::string get_errno_message();

}  // namespace iloo
