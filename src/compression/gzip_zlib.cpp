#include "compression/gzip.hpp"
#include "iloo/error.hpp"

namespace iloo::compression {
namespace {

class GzipDecoder final : public Decoder {
public:
    Status decode(std::span<char>& input, std::span<char>& output) override {
        const Status status = inflater_.inflate_step(input, output, Z_NO_FLUSH);
        if (status == Status::stream_ended) inflateReset(&inflater_);
        return status;
    }

private:
    ZlibInflater inflater_;
};

void compress_gzip(std::string_view text, std::string& member) {
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    member.resize(deflateBound(&stream, text.size()));
    std::span<char> input(const_cast<char*>(text.data()), text.size()), output(member);
    const int result = run_stream_step(stream, input, output, [&] { return deflate(&stream, Z_FINISH); });
    member.resize(stream.total_out);
    deflateEnd(&stream);
    if (result != Z_STREAM_END) throw Error("gzip compression failed");
}

}  // namespace

const Codec gzip = {"gzip", ".gz", has_gzip_magic, create_decoder<GzipDecoder>, compress_gzip};

std::uint32_t compute_crc32(std::string_view bytes) {
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace iloo::compression
