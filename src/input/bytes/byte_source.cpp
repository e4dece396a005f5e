#include "input/bytes/byte_source.hpp"

#include <algorithm>

namespace iloo::input {

std::size_t ByteSource::read(std::span<char> buffer) {
    std::size_t bytes_read = lookahead_.copy(buffer.data(), buffer.size());
    lookahead_.erase(0, bytes_read);
    while (bytes_read < buffer.size() && !is_eof_) {
        const std::size_t size = read_some(buffer.subspan(bytes_read));
        is_eof_ = size == 0;
        bytes_read += size;
    }
    return bytes_read;
}

std::string_view ByteSource::peek(std::size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(read(bytes));
    unread(bytes);
    return std::string_view(lookahead_).substr(0, size);
}

bool ByteSource::read_all(std::string& bytes, std::size_t max_bytes) {
    for (std::size_t step = 1 << 12; bytes.size() <= max_bytes; step = std::min<std::size_t>(2 * step, 1 << 20)) {
        const std::size_t old_size = bytes.size();
        bytes.resize(old_size + step);
        bytes.resize(old_size + read(std::span(bytes).subspan(old_size)));
        if (bytes.size() == old_size) return true;
    }
    return false;
}

void ByteSource::read_toward_checksum() {
    constexpr int max_reads = 256;
    std::string discarded(std::size_t{1} << 20, '\0');
    for (int i = 0; i < max_reads && read(discarded) > 0; ++i) {
    }
}

}  // namespace iloo::input
