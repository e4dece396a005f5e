#include "input/table/table_metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/characters.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/text/text_chunks.hpp"

namespace iloo::input {
namespace {

/// The whitespace, separators and quotes that may surround a line's content.
constexpr std::string_view line_padding = " \t,;\"\r\n";

std::string_view trim_padding(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(line_padding), line.size()));
    return line.substr(0, line.find_last_not_of(line_padding) + 1);
}

/// Reads lines from the start of a source, and pushes the kept ones back.
class PreambleReader {
public:
    explicit PreambleReader(ByteSource& source) : source_(source) {}

    /// Returns the next non-empty line without its padding, or an empty view at the end of the input.
    std::string_view read_content() {
        while (read_line())
            if (const std::string_view content = trim_padding(line_); !content.empty()) return content;
        return {};
    }
    /// Keeps the line that `read_content` last returned.
    void keep_line() {
        kept_text_.append(line_number_ - 1 - kept_line_count_, '\n').append(line_).append("\n");
        kept_line_count_ = line_number_;
    }
    void unread_kept_lines() { source_.unread(kept_text_.append(line_number_ - kept_line_count_, '\n')); }
    std::size_t get_line() const { return line_number_; }

private:
    bool read_line() {
        for (std::size_t size = 256; size <= 2 * max_line_bytes; size *= 2) {
            const std::string_view lookahead = source_.peek(size);
            if (lookahead.empty()) return false;
            const std::size_t end = std::min(lookahead.find_first_of("\r\n"), lookahead.size());
            if (end + 1 >= size) continue;  // The LF of a CRLF may follow.
            line_.resize(end + (lookahead.substr(end).starts_with("\r\n") ? 2 : 1));
            source_.read(line_);
            line_.resize(end);
            ++line_number_;
            return true;
        }
        throw LineTooLong(line_number_ + 1);
    }

    ByteSource& source_;
    std::string line_;
    std::string kept_text_;
    std::size_t line_number_ = 0;
    std::size_t kept_line_count_ = 0;
};

bool is_gct_version(std::string_view line) { return line == "#1.2" || line == "#1.3"; }

bool is_series_metadata(std::string_view line) { return starts_with_ignoring_case(line, "!series_"); }

/// Returns whether any of the first 16 lines satisfies `predicate`, since a title may precede the metadata.
bool has_leading_line(ByteSource& source, bool (*predicate)(std::string_view)) {
    std::string_view text = source.peek(4096);
    for (int i = 0; i < 16 && !text.empty(); ++i) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
        if (predicate(trim_padding(text.substr(0, end + 1)))) return true;
        text.remove_prefix(end + 1);
    }
    return false;
}

GctDimensions parse_gct_dimensions(std::string_view line, std::size_t line_number) {
    std::vector<std::size_t> values;
    while (!line.empty()) {
        const std::string_view token = line.substr(0, line.find_first_of(line_padding));
        if (std::from_chars(token.data(), token.data() + token.size(), values.emplace_back()).ec != std::errc()) break;
        line = trim_padding(line.substr(token.size()));
    }
    if (!line.empty() || (values.size() != 2 && values.size() != 4)) {
        throw LineError(line_number,
                        "a GCT file states its numbers of rows and samples here; add them, or remove the line of the "
                        "version above");
    }
    if (values.size() == 2) return {.feature_count = values[0], .sample_count = values[1], .line = line_number};
    return {values[0], values[1], values[2], values[3], line_number};
}

GctDimensions consume_gct_metadata(PreambleReader& reader) {
    for (auto line = reader.read_content(); !line.empty() && !is_gct_version(line);) line = reader.read_content();
    const std::string_view dimension_line = reader.read_content();
    const GctDimensions declared = parse_gct_dimensions(dimension_line, reader.get_line());
    if (!reader.read_content().empty()) reader.keep_line();
    for (std::size_t row = 0; row < declared.metadata_row_count && !reader.read_content().empty();) ++row;
    return declared;
}

void consume_series_metadata(PreambleReader& reader) {
    for (std::string_view line; !is_equal_ignoring_case(line, "!series_matrix_table_begin");) {
        line = reader.read_content();
        if (line.empty())
            throw LineError(reader.get_line(), "the series matrix ends before its table; download it again");
    }
    for (int row = 0; row < 2; ++row) {
        const std::string_view line = reader.read_content();
        if (is_equal_ignoring_case(line, series_table_end)) {
            throw LineError(reader.get_line(),
                            "this series matrix holds no values, as is usual for sequencing; take the counts from "
                            "the series' supplementary files, and give this file to --samples");
        }
        if (!line.empty()) reader.keep_line();
    }
}

}  // namespace

TableMetadata consume_metadata(ByteSource& source) {
    TableMetadata metadata;
    PreambleReader reader(source);
    if (has_leading_line(source, is_gct_version)) {
        metadata.gct = consume_gct_metadata(reader);
    } else if (has_leading_line(source, is_series_metadata)) {
        metadata.is_series_matrix = true;
        consume_series_metadata(reader);
    }
    reader.unread_kept_lines();
    return metadata;
}

void check_gct_dimensions(const GctDimensions& declared, std::size_t feature_count, std::size_t sample_count) {
    if (feature_count == declared.feature_count && sample_count == declared.sample_count) return;
    throw LineError(
        declared.line,
        fmt::format("the GCT file states {} and {}, but has {} and {}; copy it again if it was truncated, "
                    "or correct this line if it was edited",
                    format_quantity(declared.feature_count, "row"), format_quantity(declared.sample_count, "sample"),
                    format_integer(feature_count), format_integer(sample_count)));
}

}  // namespace iloo::input
