#pragma once

#include <string>
#include <string_view>

#include "iloo/reference.hpp"

// Encodes and decodes the file that `iloo learn` produces. docs/cohort.md specifies its format.

namespace iloo {

/// The first bytes of the file in every format version.
inline constexpr std::string_view reference_magic = "\x94\xAEiloo reference";

inline constexpr std::size_t max_reference_bytes = 2'000'000'000;

/// The CRC-32 of gzip. A caller that links zlib or ISA-L can pass its faster implementation.
using Crc32Function = std::uint32_t (*)(std::string_view bytes);
std::uint32_t compute_portable_crc32(std::string_view bytes);

/// Returns the bytes of the file. Throws Error if its contents would exceed `max_reference_bytes`.
std::string encode_reference(const Reference& reference, Crc32Function compute_crc32 = compute_portable_crc32);

/// Throws Error if `bytes` is corrupt, is not a reference, or has a newer version. The message omits the file name.
Reference decode_reference(std::string_view bytes, Crc32Function compute_crc32 = compute_portable_crc32);

}  // namespace iloo
