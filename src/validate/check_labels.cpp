#include <map>
#include <ranges>

#include "core/characters.hpp"
#include "core/wording.hpp"
#include "iloo/error.hpp"
#include "validate/validate.hpp"

namespace iloo::validate {
namespace {

/// Returns a bitmask of the encoding artifacts in `name`: invalid UTF-8, a combining accent, a replacement character,
/// or UTF-8 that was decoded as Latin-1.
unsigned detect_encoding_artifacts(std::string_view name) {
    const bool is_valid = is_utf8(name);
    unsigned artifacts = is_valid ? 0 : 1;
    for (const char* pattern : {"\xCC", "?", "\uFFFD", "\u00C2", "\u00C3", "\u00CE"})
        artifacts = 2 * artifacts + (is_valid && name.contains(pattern) ? 1 : 0);
    return artifacts;
}

}  // namespace

std::string make_ascii_key(std::string_view name) {
    std::string key;
    const bool is_valid = is_utf8(name);
    for (const char byte : name) {
        if (byte == '\xCC' && is_valid && !key.empty()) key.pop_back();  // Drops the base letter.
        if (is_ascii(byte) || !key.ends_with('?')) key += is_ascii(byte) ? byte : '?';
    }
    return key;
}

bool is_encoding_variant(std::string_view left, std::string_view right) {
    return detect_encoding_artifacts(left) != detect_encoding_artifacts(right) &&
           make_ascii_key(left) == make_ascii_key(right);
}

void check_similar_labels(std::span<const Combination> groups, std::span<const std::string> names) {
    std::map<std::string, std::string> by_key, by_ascii_key;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        const std::string& name = names[group];
        std::string key;
        for (const std::string_view cell : groups[group])
            key.append_range(cell.substr(0, cell.size() - cell.ends_with('.')) | std::views::transform(to_lower)) +=
                '\0';
        const auto throw_similar = [&](const std::string& first, const char* difference) {
            throw DataError(Problem::similar_labels, "the groups " + quote_text(first) + " and " + quote_text(name) +
                                                         " differ only in " + difference +
                                                         "; use one label for one group, or clearly different labels");
        };
        if (const std::string& first = by_key.emplace(key, name).first->second; first != name)
            throw_similar(first, is_equal_ignoring_case(first, name) ? "letter case" : "a final point");
        if (const std::string& first = by_ascii_key.emplace(make_ascii_key(name), name).first->second;
            is_encoding_variant(first, name))
            throw_similar(first, "their text encoding");
    }
}

}  // namespace iloo::validate
