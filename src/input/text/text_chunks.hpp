#pragma once

#include <memory>
#include <string_view>

#include "input/bytes/byte_source.hpp"

namespace iloo::input {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

/// A growable text buffer, with the padding that `parse_plain_counts` needs.
class TextChunk {
public:
    std::string_view get_text() const;
    void assign(std::string_view text);
    void truncate(std::size_t size) { size_ = size; }
    /// Appends up to `size` bytes. If `source` ends first, it terminates the last line and returns false.
    bool append_from(ByteSource& source, std::size_t size);

private:
    char* reserve(std::size_t size);

    std::unique_ptr<char[]> bytes_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// Splits a stream into chunks of complete records, which threads can parse independently. It throws LineError if a
/// size limit is exceeded, with a line number relative to the chunk.
class TextChunks {
public:
    static constexpr std::size_t default_chunk_bytes = std::size_t{1} << 17;

    explicit TextChunks(ByteSource& source, std::size_t chunk_bytes = default_chunk_bytes);

    /// Returns enough leading lines to detect the layout. The view is valid until `skip_bytes` or `read_chunk`.
    std::string_view get_head() const;
    /// Doubles the head, up to 256 MiB. Returns false if it cannot grow.
    bool extend_head();
    void skip_bytes(std::size_t bytes) { pending_offset_ += bytes; }
    /// Reads the next records into `chunk`. Returns false at the end of the input.
    bool read_chunk(TextChunk& chunk, char separator);
    bool has_read_all() const { return is_eof_; }
    bool is_exhausted() const { return is_eof_ && pending_.get_text().size() == pending_offset_; }

private:
    void extend_chunk(TextChunk& chunk, std::size_t bytes);

    ByteSource& source_;
    std::size_t chunk_bytes_;
    TextChunk pending_;
    std::size_t pending_offset_ = 0;  ///< The number of bytes consumed from `pending_`.
    bool is_eof_ = false;
};

}  // namespace iloo::input
