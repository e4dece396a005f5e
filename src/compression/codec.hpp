#pragma once

#include <array>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

// The interface to the compression libraries. In every format, concatenated streams are a valid file.

namespace iloo::compression {

/// Log2 of a decoder's maximum window size. `xz -9` needs 65 MiB, and `zstd --long` needs 128 MiB.
inline constexpr int max_window_bits = 29;

/// Decompresses concatenated streams, and verifies the checksum of each.
class Decoder {
public:
    enum class Status { running, stream_ended, corrupt, window_too_large };

    Decoder() = default;
    virtual ~Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    /// Advances `input` and `output` past the bytes consumed and produced. It resets itself at the end of a stream.
    virtual Status decode(std::span<char>& input, std::span<char>& output) = 0;
};

struct Codec {
    std::string_view name;
    std::string_view suffix;
    /// Returns whether `prefix`, the first `magic_bytes` bytes of a file, has this format's magic number.
    bool (*has_magic)(std::string_view prefix);
    std::unique_ptr<Decoder> (*make_decoder)();
    /// Replaces the contents of `stream` with `text`, compressed as one complete stream.
    void (*compress)(std::string_view text, std::string& stream);
};

inline constexpr std::size_t magic_bytes = 10;

extern const Codec gzip, zstd, bzip2, xz;

inline constexpr std::array codecs = {&gzip, &zstd, &bzip2, &xz};

template <class DecoderType>
std::unique_ptr<Decoder> create_decoder() {
    return std::make_unique<DecoderType>();
}

/// Points the zlib-style `stream` at `input` and `output`, calls `step`, and advances both spans as `step` did.
template <class Stream, class Step>
auto run_stream_step(Stream& stream, std::span<char>& input, std::span<char>& output, Step step) {
    stream.next_in = reinterpret_cast<decltype(stream.next_out)>(input.data());
    stream.avail_in = static_cast<decltype(stream.avail_in)>(input.size());
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(output.data());
    stream.avail_out = static_cast<decltype(stream.avail_out)>(output.size());
    const auto result = step();
    input = input.last(stream.avail_in);
    output = output.last(stream.avail_out);
    return result;
}

}  // namespace iloo::compression
