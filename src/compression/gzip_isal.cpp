#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <vector>

#include "compression/gzip.hpp"
#include "iloo/error.hpp"

namespace iloo::compression {
namespace {

std::uint8_t* to_byte_pointer(std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

/// zlib parses each member's header, because ISA-L misparses optional fields that are split across two buffers.
class GzipDecoder final : public Decoder {
public:
    Status decode(std::span<char>& input, std::span<char>& output) override {
        if (is_in_header_) return read_header(input, output);
        if (run_stream_step(body_, input, output, [&] { return isal_inflate(&body_); }) != ISAL_DECOMP_OK)
            return Status::corrupt;
        if (body_.block_state != ISAL_BLOCK_FINISH) return Status::running;
        inflateReset(&header_);
        is_in_header_ = true;
        return Status::stream_ended;
    }

private:
    Status read_header(std::span<char>& input, std::span<char>& output) {
        constexpr int block_boundary_flag = 128;
        const Status status = header_.inflate_step(input, output, Z_BLOCK);
        if (status == Status::running && (header_.data_type & block_boundary_flag) != 0) {
            isal_inflate_init(&body_);
            body_.crc_flag = ISAL_GZIP_NO_HDR_VER;
            is_in_header_ = false;
        }
        return status;
    }

    ZlibInflater header_;
    inflate_state body_{};
    bool is_in_header_ = true;
};

void compress_gzip(std::string_view text, std::string& member) {
    thread_local std::vector<std::uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
    member.resize(text.size() + text.size() / 8 + 1024);  // Incompressible text is stored with some overhead.
    // ISA-L reads parts of `workspace` and `stream` before writing them, so zero both for deterministic output.
    std::ranges::fill(workspace, 0);
    isal_zstream stream{};
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.end_of_stream = 1;
    stream.level = 1;
    stream.level_buf = workspace.data();
    stream.level_buf_size = static_cast<std::uint32_t>(workspace.size());
    stream.next_in = to_byte_pointer(text);
    stream.avail_in = static_cast<std::uint32_t>(text.size());
    stream.next_out = to_byte_pointer(member);
    stream.avail_out = static_cast<std::uint32_t>(member.size());
    if (isal_deflate_stateless(&stream) != COMP_OK) throw Error("gzip compression failed");
    member.resize(stream.total_out);
}

}  // namespace

const Codec gzip = {"gzip", ".gz", has_gzip_magic, create_decoder<GzipDecoder>, compress_gzip};

std::uint32_t compute_crc32(std::string_view bytes) {
    return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace iloo::compression
