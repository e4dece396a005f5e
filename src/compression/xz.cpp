#include <lzma.h>

#include <cstdint>

#include "compression/codec.hpp"
#include "iloo/error.hpp"

namespace iloo::compression {
namespace {

bool has_xz_magic(std::string_view prefix) { return prefix.starts_with("\xFD\x37zXZ"); }

class XzDecoder final : public Decoder {
public:
    XzDecoder() { init_stream(); }
    ~XzDecoder() override { lzma_end(&stream_); }

    Status decode(std::span<char>& input, std::span<char>& output) override {
        const lzma_ret result = run_stream_step(stream_, input, output, [&] { return lzma_code(&stream_, LZMA_RUN); });
        if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
        if (result == LZMA_MEMLIMIT_ERROR) return Status::window_too_large;
        if (result == LZMA_OK || result == LZMA_BUF_ERROR) return Status::running;
        if (result != LZMA_STREAM_END) return Status::corrupt;
        init_stream();
        return Status::stream_ended;
    }

private:
    void init_stream() {
        constexpr std::uint64_t max_memory = (1U << max_window_bits) + (1U << 20);
        if (lzma_stream_decoder(&stream_, max_memory, 0) != LZMA_OK) throw std::bad_alloc();
    }

    lzma_stream stream_{};
};

void compress_xz(std::string_view text, std::string& stream) {
    constexpr std::uint32_t preset = 1;
    stream.resize(lzma_stream_buffer_bound(text.size()));
    std::size_t size = 0;
    if (lzma_easy_buffer_encode(preset, LZMA_CHECK_CRC64, nullptr, reinterpret_cast<const std::uint8_t*>(text.data()),
                                text.size(), reinterpret_cast<std::uint8_t*>(stream.data()), &size,
                                stream.size()) != LZMA_OK)
        throw Error("xz compression failed");
    stream.resize(size);
}

}  // namespace

const Codec xz = {"xz", ".xz", has_xz_magic, create_decoder<XzDecoder>, compress_xz};

}  // namespace iloo::compression
