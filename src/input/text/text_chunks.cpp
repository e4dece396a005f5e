#include "input/text/text_chunks.hpp"

#include <algorithm>
#include <cstring>

#include "core/characters.hpp"
#include "input/input_error.hpp"
#include "input/text/plain_counts.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t head_bytes = std::size_t{1} << 16;
constexpr auto npos = std::string_view::npos;

/// Returns the length of `text` through its last line terminator. A final CR is excluded, since an LF may follow it.
std::size_t find_lines_end(std::string_view text) {
    if (text.ends_with('\r')) text.remove_suffix(1);
    const auto* lf = static_cast<const char*>(memrchr(text.data(), '\n', text.size()));
    const std::size_t lf_end = lf == nullptr ? 0 : static_cast<std::size_t>(lf - text.data()) + 1;
    const auto* cr = static_cast<const char*>(memrchr(text.data() + lf_end, '\r', text.size() - lf_end));
    return cr == nullptr ? lf_end : static_cast<std::size_t>(cr - text.data()) + 1;
}

bool is_field_start(std::string_view text, std::size_t i, char separator) {
    const auto is_blank = [&](char byte) { return byte == ' ' || byte == '\t'; };
    if (separator == whitespace_separator) return i == 0 || is_blank(text[i - 1]) || is_line_end(text[i - 1]);
    while (i > 0 && text[i - 1] != separator && is_blank(text[i - 1])) --i;
    return i == 0 || text[i - 1] == separator || is_line_end(text[i - 1]);
}

/// Returns the length of `text` through its last line terminator outside quotes.
std::size_t find_records_end(std::string_view text, char separator) {
    const std::string_view lines = text.substr(0, find_lines_end(text));
    std::size_t records_end = 0;
    std::size_t unquoted_start = 0;  // The offset after the last quoted field.
    for (std::size_t i = lines.find('"'); i != npos; i = lines.find('"', i + 1)) {
        if (!is_field_start(lines, i, separator)) continue;
        if (i > unquoted_start + 1 || is_line_end(lines[unquoted_start])) {
            // Includes the quote, so that a CR just before it is not the final byte.
            const std::size_t length = find_lines_end(lines.substr(unquoted_start, i + 1 - unquoted_start));
            if (length > 0) records_end = unquoted_start + length;
        }
        const auto [kind, closing] = find_closing_quote(&lines[i], lines.data() + lines.size(), separator);
        if (kind == QuoteEnd::Kind::unterminated) return records_end;
        if (kind == QuoteEnd::Kind::closed) i = static_cast<std::size_t>(closing - lines.data());
        unquoted_start = i + 1;
    }
    return lines.size();
}

/// Counts the non-empty lines of `text` that end with `line_end`, up to `limit`.
std::size_t count_line_ends(std::string_view text, char line_end, std::size_t limit) {
    std::size_t lines = 0;
    for (auto i = text.find(line_end); i != npos && lines < limit; i = text.find(line_end, i + 1))
        lines += i > 0 && !is_line_end(text[i - 1]) ? 1 : 0;
    return lines;
}

}  // namespace

std::string_view TextChunk::get_text() const { return bytes_ ? std::string_view(&bytes_[text_padding], size_) : ""; }

char* TextChunk::reserve(std::size_t size) {
    if (!bytes_ || size > capacity_) {
        capacity_ = size + size / 4;
        auto buffer = std::make_unique_for_overwrite<char[]>(capacity_ + 2 * text_padding);
        std::fill_n(buffer.get(), text_padding, '\n');
        std::ranges::copy(get_text(), &buffer[text_padding]);
        bytes_ = std::move(buffer);
    }
    return &bytes_[text_padding];
}

void TextChunk::assign(std::string_view text) {
    size_ = 0;
    std::memmove(reserve(text.size()), text.data(), text.size());  // `text` may alias this chunk.
    size_ = text.size();
    std::fill_n(&bytes_[text_padding + size_], text_padding, '\n');
}

bool TextChunk::append_from(ByteSource& source, std::size_t size) {
    char* start = reserve(size_ + size + 1);
    const std::size_t bytes_read = source.read({start + size_, size});
    size_ += bytes_read;
    if (bytes_read < size && size_ > 0 && !is_line_end(start[size_ - 1])) start[size_++] = '\n';
    std::fill_n(start + size_, text_padding, '\n');
    return bytes_read == size;
}

TextChunks::TextChunks(ByteSource& source, std::size_t chunk_bytes) : source_(source), chunk_bytes_(chunk_bytes) {
    constexpr std::size_t min_lines = 12;
    const auto is_head_complete = [&](std::string_view text) {
        return count_line_ends(text, '\n', min_lines) == min_lines ||
               count_line_ends(text, '\r', min_lines) == min_lines ||
               (text.size() > max_line_bytes / 2 && find_lines_end(text) > 0);
    };
    // The head size is independent of `chunk_bytes`, so the detected layout is too.
    extend_chunk(pending_, head_bytes);
    while (!is_eof_ && !is_head_complete(pending_.get_text())) extend_chunk(pending_, pending_.get_text().size() / 2);
}

std::string_view TextChunks::get_head() const {
    const std::string_view text = pending_.get_text();
    return is_eof_ ? text : text.substr(0, find_lines_end(text));
}

bool TextChunks::extend_head() {
    constexpr std::size_t max_head_bytes = std::size_t{256} << 20;
    const std::size_t size = pending_.get_text().size();
    if (is_eof_ || size >= max_head_bytes) return false;
    extend_chunk(pending_, std::min(size, max_head_bytes - size));
    return true;
}

void TextChunks::extend_chunk(TextChunk& chunk, std::size_t bytes) {
    const std::string_view text = chunk.get_text();
    if (const std::size_t lines = find_lines_end(text); text.size() - lines > max_field_bytes) {
        const auto line = static_cast<std::size_t>(std::ranges::count(text.substr(0, lines), '\n')) + 1;
        if (text.substr(text.size() - max_field_bytes - 1).find_first_of("\t,; ") == npos) throw FieldTooLong(line);
        if (text.size() - lines > max_line_bytes) throw LineTooLong(line);
    }
    is_eof_ = !chunk.append_from(source_, bytes);
}

bool TextChunks::read_chunk(TextChunk& chunk, char separator) {
    // The text buffered for the head is returned first, in chunks of about `chunk_bytes_`.
    const std::string_view buffered = pending_.get_text().substr(pending_offset_);
    for (std::size_t bytes = chunk_bytes_; bytes < buffered.size(); bytes *= 2) {
        if (const std::size_t size = find_records_end(buffered.substr(0, bytes), separator)) {
            chunk.assign(buffered.substr(0, size));
            skip_bytes(size);
            return true;
        }
    }
    chunk.assign(buffered);
    pending_offset_ = 0;
    for (std::size_t bytes = chunk_bytes_; !is_eof_; bytes = std::max(bytes, chunk.get_text().size() / 2)) {
        extend_chunk(chunk, bytes);
        const std::size_t size = is_eof_ ? 0 : find_records_end(chunk.get_text(), separator);
        if (size == 0 && chunk.get_text().size() > 2 * max_line_bytes)
            throw LineError(1, "the row is longer than the limit of 64 MiB; check its quotes");
        if (size == 0) continue;
        pending_.assign(chunk.get_text().substr(size));
        chunk.truncate(size);
        return true;
    }
    pending_.truncate(0);
    return !chunk.get_text().empty();
}

}  // namespace iloo::input
