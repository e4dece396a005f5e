#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace iloo::input {

/// A sequential byte stream from a file, a pipe or a decoder. A failure throws an Error that names the file.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    /// Fills `buffer` unless the input ends first, and returns the number of bytes read.
    std::size_t read(std::span<char> buffer);
    /// Appends the remaining input to `bytes`. Returns false if `bytes` then exceeds `max_bytes`.
    bool read_all(std::string& bytes, std::size_t max_bytes);
    /// Returns the next `size` bytes without consuming them, or fewer at the end of the input.
    std::string_view peek(std::size_t size);
    /// Pushes `bytes` back to the front of the stream.
    void unread(std::string_view bytes) { lookahead_.insert(0, bytes); }
    /// Throws Error if the bytes read so far are corrupt. An archive's checksum follows its data, so a caller checks
    /// this before it reports a parse error.
    virtual void check_integrity() {}

protected:
    /// Discards up to 256 MiB to reach a checksum. The limit bounds the delay before an error is reported.
    void read_toward_checksum();

private:
    /// Reads at least 1 byte into `buffer` and returns the byte count, which is 0 at the end of the input.
    virtual std::size_t read_some(std::span<char> buffer) = 0;

    std::string lookahead_;
    bool is_eof_ = false;
};

class MemorySource final : public ByteSource {
public:
    explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

private:
    std::size_t read_some(std::span<char> buffer) override {
        const std::size_t size = bytes_.copy(buffer.data(), buffer.size(), offset_);
        offset_ += size;
        return size;
    }

    std::string bytes_;
    std::size_t offset_ = 0;
};

/// Converts UTF-16 to UTF-8 and strips a byte-order mark. Throws ContentTypeError if `source` is not a text table.
std::unique_ptr<ByteSource> decode_text(std::unique_ptr<ByteSource> source, const std::string& path);

/// The limit on a file's decompressed size. All its layers of compression share one instance.
class ExpansionLimit {
public:
    explicit ExpansionLimit(std::string path, std::uint64_t stored_bytes = 0)
        : path_(std::move(path)), stored_bytes_(stored_bytes) {}

    /// Records that the file has at least `stored_bytes` bytes before decompression.
    void update_stored_bytes(std::uint64_t stored_bytes) { stored_bytes_ = std::max(stored_bytes_, stored_bytes); }
    /// Throws Error if `expanded_bytes` > `base_bytes` + `max_ratio` * the stored size.
    void check_size(std::uint64_t expanded_bytes) const {
        if (expanded_bytes > base_bytes + max_ratio * stored_bytes_) throw_error();
    }

private:
    /// Count tables have compression ratios of 3 to 30, and workbooks or tables of flags up to 200.
    static constexpr std::uint64_t max_ratio = 400;
    static constexpr std::uint64_t base_bytes = 64U << 20;

    [[noreturn]] void throw_error() const;

    std::string path_;
    std::uint64_t stored_bytes_;
};

struct OpenFile {
    std::unique_ptr<ByteSource> bytes;
    std::shared_ptr<ExpansionLimit> limit;
};

/// Opens the file at `path` without decompressing it, or standard input if `path` is "-".
OpenFile open_file(const std::string& path);

/// Decodes nested layers of gzip, zstd, bzip2 and xz, detected by magic number. `path` is used in error messages.
OpenFile decompress(OpenFile file, const std::string& path);

}  // namespace iloo::input
