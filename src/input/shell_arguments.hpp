#pragma once

#include <span>
#include <string>
#include <vector>

#include "iloo/message.hpp"

namespace iloo::input {

/// Quotes `word` if necessary, so that a shell passes it on unchanged and executes no part of it.
std::string quote_for_shell(const std::string& word);

/// Splits an option's `value` at commas. A name in double quotes can contain any character.
std::vector<std::string> split_list(const std::string& value);

/// The inverse of `split_list`. Returns the joined `names` as one shell word.
std::string format_shell_list(std::span<const std::string> names);

/// Formats `remedy` as command-line options, such as `--exclude a,b --min-samples 3`.
std::string format_options(const Remedy& remedy);

}  // namespace iloo::input
