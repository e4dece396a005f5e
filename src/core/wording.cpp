#include "core/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cerrno>
#include <system_error>

namespace iloo {

std::size_t get_first_character_size(std::string_view text) {
    namespace utf = boost::locale::utf;
    const char* next = text.data();
    const bool is_valid = utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.data() + text.size()));
    return is_valid ? static_cast<std::size_t>(next - text.data()) : 0;
}

bool is_utf8(std::string_view text) {
    while (const std::size_t size = get_first_character_size(text)) text.remove_prefix(size);
    return text.empty();
}

bool has_control_character(std::string_view text) {
    return std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; });
}

std::string quote_text(std::string_view text) {
    constexpr std::size_t max_size = 160;
    std::string result = "'";
    std::size_t offset = 0;
    while (offset < std::min(text.size(), max_size)) {
        const auto byte = static_cast<unsigned char>(text[offset]);
        const std::size_t size =
            has_control_character(text.substr(offset, 1)) ? 0 : get_first_character_size(text.substr(offset));
        result += size > 0 ? std::string(text.substr(offset, size)) : fmt::format("\\x{:02x}", byte);
        offset += std::max<std::size_t>(size, 1);
    }
    return result + (offset < text.size() ? "...'" : "'");
}

std::string quote_list(std::span<const std::string> names, std::size_t max_listed) {
    std::string result;
    for (const std::string& name : names.first(std::min(max_listed, names.size()))) {
        result += (result.empty() ? "" : ", ") + quote_text(name);
    }
    return names.size() > max_listed ? fmt::format("{} and {} more", result, format_integer(names.size() - max_listed))
                                     : result;
}

std::string format_integer(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string format_quantity(std::uint64_t number, std::string_view noun) {
    return fmt::format("{} {}{}", format_integer(number), noun, number == 1 ? "" : "s");
}

std::string get_errno_message() { return std::generic_category().message(errno); }

}  // namespace iloo
