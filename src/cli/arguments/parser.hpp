#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/config.hpp"
#include "cli/messages/log.hpp"
#include "core/characters.hpp"
#include "core/parse_number.hpp"
#include "core/wording.hpp"
#include "input/shell_arguments.hpp"

namespace iloo::cli {

/// `names` are in the order of the enumerators.
template <class Enum>
Enum parse_choice(const std::string& option, std::span<const std::string_view> names, const std::string& argument) {
    const auto match = std::ranges::find(names, make_name_key(argument), make_name_key);
    if (match == names.end())
        throw UsageError(fmt::format("{} takes {}, not {}", option, fmt::join(names, "|"), quote_text(argument)));
    return static_cast<Enum>(match - names.begin());
}

/// Thrown once the help or the version has been printed.
struct HelpPrinted {};

/// One command's options. CLI11 is slow to compile, so only one source file should include this.
class Parser {
public:
    Parser(const std::string& name, const std::string& description, std::string footer)
        : app_(description, name), footer_(std::move(footer)) {
        app_.get_formatter()->column_width(33);
        app_.set_version_flag("--version", std::string("iloo " ILOO_VERSION), "Print the version and exit");
        app_.add_flag_callback("-q,--quiet", [] { set_quiet(true); }, "Log only warnings and errors");
    }

    void start_section(const std::string& title) { app_.option_defaults()->group(title); }

    CLI::Option* add_flag(const std::string& name, bool& value, const std::string& help) {
        return app_.add_flag(name, value, help)->option_text(" ");  // This hides "Needs:" and "Excludes:".
    }
    /// Adds --name and --no-name.
    void add_negatable_flag(const std::string& name, std::optional<bool>& value, const std::string& enable_help,
                            const std::string& disable_help) {
        auto* enable_flag =
            app_.add_flag_callback("--" + name, [&value] { value = true; }, enable_help)->option_text(" ");
        app_.add_flag_callback(
                "--no-" + name, [&value] { value = false; }, disable_help)
            ->option_text(" ")
            ->excludes(enable_flag);
    }
    CLI::Option* add_text(const std::string& name, const std::string& type, std::string& value,
                          const std::string& help) {
        const auto check_not_empty = [](const std::string& argument) {
            return argument.empty() ? "the value is empty" : "";
        };
        return app_.add_option(name, value, help)->option_text(type)->check(check_not_empty);
    }
    CLI::Option* add_file(const std::string& name, std::string& path, const std::string& help) {
        return add_text(name, "FILE", path, help);
    }
    CLI::Option* add_output(const std::string& name, std::string& path, const std::string& help,
                            output::Content content = output::Content::table) {
        return add_file(name, path, help)->check([=](const std::string& argument) {
            return get_suffix_error(argument, content);
        });
    }
    CLI::Option* add_list(const std::string& name, std::vector<std::string>& values, const std::string& help) {
        const auto add = [&values](const std::vector<std::string>& argument) {
            for (const std::string& list : argument)
                std::ranges::move(input::split_list(list), std::back_inserter(values));
        };
        return app_.add_option_function<std::vector<std::string>>(name, add, help)
            ->option_text("A,B")
            ->allow_extra_args(false);
    }

    /// CLI11's own conversion would take 010 as octal, -1 as a huge unsigned number, and NaN as within any range.
    template <class Target, class Number>
    CLI::Option* add_number(const std::string& name, Target& target, Number min_value, Number max_value,
                            const std::string& help) {
        return add_parsed_option(name, "N", help, [=, &target](const std::string& argument) {
            if (const auto value = parse_number<Number>(argument);
                value && *value >= min_value && *value <= max_value) {
                target = *value;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional
                return;
            }
            throw UsageError(fmt::format("{} takes a {}number from {} to {}, not {}", name,
                                         std::is_integral_v<Number> ? "whole " : "", min_value, max_value,
                                         quote_text(argument)));
        });
    }

    template <class Enum, class Target>
    CLI::Option* add_choice(const std::string& name, Target& value, const std::vector<std::string_view>& names,
                            const std::string& help) {
        return add_parsed_option(
            name, fmt::format("{}", fmt::join(names, "|")), help,
            [=, &value](const std::string& argument) { value = parse_choice<Enum>(name, names, argument); });
    }

    void add_operands(const std::string& name, std::vector<std::string>& values, const std::string& help) {
        app_.add_option(name, values, help)->option_text("...");
    }

    void parse(int argc, const char* const* argv) {
        // CLI11 parses [x] as a list, and {} and %% as separators. A trailing NUL prevents that, and is removed below.
        std::vector<std::string> arguments(std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1));
        for (std::string& argument : arguments) {
            if (argument.starts_with('[') || argument == "{}" || argument == "%%") argument += '\0';
        }
        // Without a filter, GCC wrongly warns that CLI11 frees a pointer into the middle of this list.
        for (CLI::Option* option : app_.get_options([](CLI::Option*) { return true; }))
            option->transform([](const std::string& argument) { return argument.substr(0, argument.find('\0')); });
        try {
            app_.parse(arguments);
        } catch (const CLI::CallForVersion& version) {
            print_and_exit(fmt::format("{}\n", version.what()));
        } catch (const CLI::Success&) {
            print_and_exit(format_help());
        } catch (const CLI::ParseError& error) {
            throw UsageError(fmt::format("{}; see `{} --help`", error.what(), app_.get_name()));
        }
    }

    bool has_option_in(const std::string& section) {
        return !app_.get_options(
                        [&](CLI::Option* option) { return option->get_group() == section && option->count() > 0; })
                    .empty();
    }

    /// If `paths` is empty, adds standard input. Throws UsageError if that is a terminal.
    void default_to_standard_input(std::vector<std::string>& paths) {
        if (paths.empty() && isatty(STDIN_FILENO) != 0) {
            std::fputs(format_help().c_str(), stderr);
            throw UsageError("name a file to read, or pipe one in");
        }
        if (paths.empty()) paths.emplace_back("-");
    }

private:
    CLI::Option* add_parsed_option(const std::string& name, const std::string& type, const std::string& help,
                                   const std::function<void(const std::string&)>& parser) {
        return app_.add_option_function<std::string>(name, parser, help)->option_text(type);
    }

    /// CLI11 would wrap the examples as if they were prose.
    std::string format_help() const { return app_.help() + "\n" + footer_ + "\n"; }

    [[noreturn]] static void print_and_exit(const std::string& text) {
        output::OutputFile("-").write(text);
        throw HelpPrinted();
    }

    CLI::App app_;
    std::string footer_;
};

}  // namespace iloo::cli
