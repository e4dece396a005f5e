#include <zstd.h>
#include <zstd_errors.h>

#include "compression/codec.hpp"
#include "iloo/error.hpp"

namespace iloo::compression {
namespace {

/// Also accepts a skippable frame, which pzstd writes first.
bool has_zstd_magic(std::string_view prefix) {
    return prefix.starts_with("\x28\xB5\x2F\xFD") ||
           (prefix.size() >= 4 && (prefix[0] & 0xF0) == 0x50 && prefix.substr(1, 3) == "\x2A\x4D\x18");
}

class ZstdDecoder final : public Decoder {
public:
    ZstdDecoder() {
        if (!context_) throw std::bad_alloc();
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, max_window_bits);
    }

    Status decode(std::span<char>& input, std::span<char>& output) override {
        ZSTD_inBuffer source{input.data(), input.size(), 0};
        ZSTD_outBuffer target{output.data(), output.size(), 0};
        const std::size_t result = ZSTD_decompressStream(context_.get(), &target, &source);
        input = input.subspan(source.pos);
        output = output.subspan(target.pos);
        if (ZSTD_isError(result) == 0) return result == 0 ? Status::stream_ended : Status::running;
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
        return ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge ? Status::window_too_large
                                                                                     : Status::corrupt;
    }

private:
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

void compress_zstd(std::string_view text, std::string& frame) {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    frame.resize(ZSTD_compressBound(text.size()));
    const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
    if (ZSTD_isError(size) != 0) throw Error("zstd compression failed");
    frame.resize(size);
}

}  // namespace

const Codec zstd = {"zstd", ".zst", has_zstd_magic, create_decoder<ZstdDecoder>, compress_zstd};

}  // namespace iloo::compression
