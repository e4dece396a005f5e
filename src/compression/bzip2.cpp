#include <bzlib.h>

#include "compression/codec.hpp"
#include "iloo/error.hpp"

namespace iloo::compression {
namespace {

/// A name could start with "BZh9", so the magic number of a block or of the end of the stream must follow.
bool has_bzip2_magic(std::string_view prefix) {
    return prefix.starts_with("BZh") && prefix.size() >= magic_bytes &&
           (prefix.substr(4, 6) == "1AY&SY" || prefix.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

class Bzip2Decoder final : public Decoder {
public:
    Bzip2Decoder() { init_stream(); }
    ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

    Status decode(std::span<char>& input, std::span<char>& output) override {
        const int result = run_stream_step(stream_, input, output, [&] { return BZ2_bzDecompress(&stream_); });
        if (result == BZ_MEM_ERROR) throw std::bad_alloc();
        if (result != BZ_STREAM_END) return result == BZ_OK ? Status::running : Status::corrupt;
        BZ2_bzDecompressEnd(&stream_);
        init_stream();
        return Status::stream_ended;
    }

private:
    void init_stream() {
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    }

    bz_stream stream_{};
};

void compress_bzip2(std::string_view text, std::string& stream) {
    constexpr int block_size_100k = 9;
    stream.resize(text.size() + text.size() / 100 + 600);  // The bzip2 manual gives this upper bound.
    auto size = static_cast<unsigned>(stream.size());
    if (BZ2_bzBuffToBuffCompress(stream.data(), &size, const_cast<char*>(text.empty() ? "" : text.data()),
                                 static_cast<unsigned>(text.size()), block_size_100k, 0, 0) != BZ_OK)
        throw Error("bzip2 compression failed");
    stream.resize(size);
}

}  // namespace

const Codec bzip2 = {"bzip2", ".bz2", has_bzip2_magic, create_decoder<Bzip2Decoder>, compress_bzip2};

}  // namespace iloo::compression
