#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>

#include "iloo/error.hpp"

namespace iloo::input {

/// An error on one line of a text. A caller that knows the path rethrows it with `reject_line`.
class LineError : public Error {
public:
    LineError(std::size_t line_number, const std::string& message) : Error(message), line(line_number) {}
    std::size_t line;
};

/// The input has another type of content than the expected table. A reader of several tables can skip it.
class ContentTypeError : public Error {
public:
    using Error::Error;
};

/// The equivalent of ContentTypeError for code that does not know the path.
class NotCounts : public LineError {
public:
    using LineError::LineError;
};

class FieldTooLong : public LineError {
public:
    explicit FieldTooLong(std::size_t line_number)
        : LineError(line_number, "a field is longer than the limit of 1 MiB; is this a table?") {}
};

class LineTooLong : public LineError {
public:
    explicit LineTooLong(std::size_t line_number)
        : LineError(line_number, "the line is longer than the limit of 64 MiB; is this a table?") {}
};

/// Returns the name that messages use for the input at `path`.
inline std::string format_input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

inline std::string format_input_name(const std::string& path, std::size_t line) {
    return fmt::format("{}, line {}", format_input_name(path), line);
}

// These throw Error or ContentTypeError with the message "PATH: MESSAGE" or "PATH, line LINE: MESSAGE".
[[noreturn]] inline void reject_file(const std::string& path, const std::string& message) {
    throw Error(format_input_name(path) + ": " + message);
}
[[noreturn]] inline void reject_line(const std::string& path, std::size_t line, const std::string& message) {
    reject_file(format_input_name(path, line), message);
}
[[noreturn]] inline void reject_content(const std::string& path, const std::string& message) {
    throw ContentTypeError(format_input_name(path) + ": " + message);
}

template <class... Args>
    requires(sizeof...(Args) > 0)
[[noreturn]] void reject_file(const std::string& path, fmt::format_string<Args...> format, Args&&... args) {
    reject_file(path, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace iloo::input
