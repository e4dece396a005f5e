#pragma once

#include "compression/gzip.hpp"
#include "iloo/reference_file.hpp"

namespace iloo::test {

/// Returns a reference file that contains `payload`. The header and checksum follow the MessagePack specification.
inline std::string wrap_payload(std::string_view payload, char version = 1) {
    const auto encode_big_endian = [](std::size_t number) {
        std::string bytes;
        for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift & 0xFF);
        return bytes;
    };
    return std::string(reference_magic) + version + '\xC6' + encode_big_endian(payload.size()) + std::string(payload) +
           '\xCE' + encode_big_endian(compression::compute_crc32(payload));
}

}  // namespace iloo::test
