#pragma once

#include <zlib.h>

#include <cstdint>

#include "compression/codec.hpp"

// Declarations common to the ISA-L and the zlib implementations of gzip.

namespace iloo::compression {

inline constexpr int gzip_window_bits = MAX_WBITS + 16;

inline bool has_gzip_magic(std::string_view prefix) { return prefix.starts_with("\x1F\x8B"); }

struct ZlibInflater : z_stream {
    ZlibInflater() : z_stream{} {
        if (inflateInit2(this, gzip_window_bits) != Z_OK) throw std::bad_alloc();
    }
    ~ZlibInflater() { inflateEnd(this); }
    ZlibInflater(const ZlibInflater&) = delete;
    ZlibInflater& operator=(const ZlibInflater&) = delete;

    Decoder::Status inflate_step(std::span<char>& input, std::span<char>& output, int flush) {
        const int result = run_stream_step(*this, input, output, [&] { return inflate(this, flush); });
        if (result == Z_MEM_ERROR) throw std::bad_alloc();
        if (result == Z_OK || result == Z_BUF_ERROR) return Decoder::Status::running;
        return result == Z_STREAM_END ? Decoder::Status::stream_ended : Decoder::Status::corrupt;
    }
};

/// Returns the CRC-32 of gzip, zip and PNG.
std::uint32_t compute_crc32(std::string_view bytes);

}  // namespace iloo::compression
