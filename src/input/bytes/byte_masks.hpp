#pragma once

#include <cstdint>
#include <cstring>

#include "core/vectorized.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// SIMD loads and comparisons of bytes.

namespace iloo::input {

using ByteVector = signed char __attribute__((vector_size(16)));

ILOO_INLINE ByteVector load_bytes(const char* text) {
    ByteVector bytes;
    std::memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

ILOO_INLINE std::uint64_t load_word(const char* text) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    return word;
}

ILOO_INLINE ByteVector match_byte(ByteVector bytes, char value) { return bytes == static_cast<signed char>(value); }

/// Returns a mask whose bit i is set if byte i of the comparison result `matches` is true.
ILOO_INLINE std::uint64_t to_bitmask(ByteVector matches) {
#ifdef __SSE2__
    return static_cast<std::uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(matches)));
#else
    std::uint64_t halves[2];
    std::memcpy(halves, &matches, sizeof halves);
    const auto pack_bits = [](std::uint64_t half) { return ((half & 0x0101010101010101) * 0x0102040810204080) >> 56; };
    return pack_bits(halves[0]) | pack_bits(halves[1]) << 8;
#endif
}

}  // namespace iloo::input
