#include "input/text/record_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/characters.hpp"
#include "iloo/count_matrix.hpp"
#include "input/bytes/byte_masks.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t max_record_fields = max_samples + 1000;  // The margin is for annotation columns.

bool is_field_end(const char* cursor, const char* end, char separator) {
    if (separator == whitespace_separator)
        return cursor == end || *cursor == ' ' || *cursor == '\t' || is_line_end(*cursor);
    while (cursor != end && *cursor != separator && (*cursor == ' ' || *cursor == '\t')) ++cursor;
    return cursor == end || *cursor == separator || is_line_end(*cursor);
}

std::size_t count_lines(std::string_view text) {
    std::size_t line_count = 0;
    for (std::size_t i = 0; i < text.size(); ++i)
        line_count += text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n");
    return line_count;
}

}  // namespace

std::string Field::unescape() const {
    if (!is_quoted) return std::string(raw);
    std::string result;
    for (std::size_t i = 0; i < raw.size(); ++i) {
        if ((raw[i] == '"' || raw[i] == '\\') && raw.substr(i + 1, 1) == "\"") ++i;
        result += raw[i];
    }
    return result;
}

std::size_t Record::get_width() const {
    const auto last = std::ranges::find_if_not(fields.rbegin(), fields.rend(), &Field::empty);
    return static_cast<std::size_t>(fields.rend() - last);
}

QuoteEnd find_closing_quote(const char* quote, const char* end, char separator) {
    const bool is_end_in_range = static_cast<std::size_t>(end - quote) <= max_field_bytes + 2;
    const char* limit = is_end_in_range ? end : quote + max_field_bytes + 2;
    for (const char* cursor = quote + 1; cursor < limit; ++cursor) {
        cursor = static_cast<const char*>(std::memchr(cursor, '"', static_cast<std::size_t>(limit - cursor)));
        if (cursor == nullptr) break;
        const bool is_doubled = cursor + 1 != end && cursor[1] == '"';
        // R's write.table escapes a quote with a backslash, but a backslash can also be a field's last character.
        if (cursor[-1] == '\\' &&
            (is_doubled ? is_field_end(cursor + 2, end, separator) : !is_field_end(cursor + 1, end, separator)))
            continue;
        if (is_doubled) {
            ++cursor;
            continue;
        }
        return {is_field_end(cursor + 1, end, separator) ? QuoteEnd::Kind::closed : QuoteEnd::Kind::literal, cursor};
    }
    return {is_end_in_range ? QuoteEnd::Kind::unterminated : QuoteEnd::Kind::literal};
}

const char* RecordReader::skip_blanks(const char* cursor) const {
    while (cursor != end_ && is_blank(*cursor)) ++cursor;
    return cursor;
}

const char* RecordReader::find_delimiter(const char* cursor) const {
    const char alternate = separator_ == whitespace_separator ? '\t' : separator_;
    for (; end_ - cursor >= 16; cursor += 16) {
        const ByteVector bytes = load_bytes(cursor);
        const std::uint64_t matches = to_bitmask(match_byte(bytes, separator_) | match_byte(bytes, alternate) |
                                                 match_byte(bytes, '\n') | match_byte(bytes, '\r'));
        if (matches != 0) return cursor + std::countr_zero(matches);
    }
    while (cursor != end_ && *cursor != separator_ && *cursor != alternate && !is_line_end(*cursor)) ++cursor;
    return cursor;
}

bool RecordReader::start_record() {
    while (cursor_ != end_) {
        const char* content = cursor_;
        while (content != end_ && (*content == separator_ || *content == '"' || is_blank(*content))) ++content;
        if (content != end_ && !is_line_end(*content)) return has_field_ = true;
        resume_at(content);
    }
    return false;
}

void RecordReader::resume_at(const char* delimiter) {
    if (separator_ == whitespace_separator) delimiter = skip_blanks(delimiter);
    has_field_ = delimiter != end_ && !is_line_end(*delimiter);
    cursor_ = delimiter;
    if (has_field_) {
        cursor_ += separator_ == whitespace_separator ? 0 : 1;
    } else if (cursor_ != end_) {
        cursor_ += *cursor_ == '\r' && cursor_ + 1 != end_ && cursor_[1] == '\n' ? 2 : 1;
        ++line_;
    }
}

Field RecordReader::read_field() {
    const char* start = skip_blanks(cursor_);
    if (start != end_ && *start == '"') {
        if (const auto [kind, closing] = find_closing_quote(start, end_, separator_); kind == QuoteEnd::Kind::closed) {
            const std::string_view content(start + 1, closing);
            line_ += count_lines(content);
            resume_at(skip_blanks(closing + 1));
            return {content, true};
        }
    }
    const char* delimiter = find_delimiter(start);
    const char* content_end = delimiter;
    while (content_end != start && is_blank(content_end[-1])) --content_end;
    if (static_cast<std::size_t>(content_end - start) > max_field_bytes) throw FieldTooLong(line_);
    resume_at(delimiter);
    return {{start, content_end}};
}

bool RecordReader::read_record(Record& record) {
    if (!start_record()) return false;
    record.fields.clear();
    record.line = line_;
    record.offset = static_cast<std::size_t>(cursor_ - begin_);
    while (has_field_) {
        if (record.fields.size() == max_record_fields)
            throw LineError(record.line, "there are more columns than the limit of 1,000,000 samples");
        record.fields.push_back(read_field());
    }
    return true;
}

}  // namespace iloo::input
