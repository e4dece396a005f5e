#include "input/shell_arguments.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "core/characters.hpp"
#include "core/wording.hpp"

namespace iloo::input {

std::string quote_for_shell(const std::string& word) {
    const auto is_plain = [](char character) {
        return is_digit(character) || is_letter(character) || std::string_view("_-+./,:@%").contains(character);
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = "'";
    for (const char character : word) quoted += character == '\'' ? "'\\''" : std::string(1, character);
    return quoted + "'";
}

std::vector<std::string> split_list(const std::string& value) {
    std::vector<std::string> names;
    for (std::istringstream stream(value); stream >> std::ws && !stream.eof();) {
        std::string name, unquoted_text;
        if (stream.peek() == '"') stream >> std::quoted(name);
        std::getline(stream, unquoted_text, ',');
        name.append(unquoted_text, 0, unquoted_text.find_last_not_of(" \t") + 1);
        if (!name.empty()) names.push_back(name);
    }
    return names;
}

std::string format_shell_list(std::span<const std::string> names) {
    std::ostringstream list;
    for (const std::string& name : names) {
        if (&name != names.data()) list << ',';
        // An unquoted name with a leading hyphen would be parsed as an option.
        const bool is_plain = split_list(name) == std::vector{name} && !name.starts_with('-');
        is_plain ? list << name : list << std::quoted(name);
    }
    return quote_for_shell(list.str());
}

std::string format_options(const Remedy& remedy) {
    std::string text;
    for (const auto& [parameter, values] : remedy) {
        std::string name(name_of(parameter));
        if (parameter >= Parameter::learn_step) name.resize(name.find('_'));
        std::ranges::replace(name, '_', '-');
        text.append(text.empty() ? "" : " ").append(parameter >= Parameter::learn_step ? "iloo " : "--").append(name);
        // A terminal would interpret a control character, so the user must supply such a name.
        if (!values.empty() && std::ranges::none_of(values, has_control_character))
            text += " " + format_shell_list(values);
    }
    return text.starts_with("iloo ") ? "`" + text + "`" : text;
}

}  // namespace iloo::input
