#include "input/bytes/byte_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "compression/codec.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

using compression::Codec;
using Status = compression::Decoder::Status;

class DecodedSource final : public ByteSource {
public:
    DecodedSource(OpenFile archive, const Codec& codec, std::string path)
        : archive_(std::move(archive)), format_(codec.name), path_(std::move(path)), decoder_(codec.make_decoder()) {}

    void check_integrity() override {
        if (!is_corrupt_) read_toward_checksum();
    }

private:
    std::size_t read_some(std::span<char> buffer) override {
        auto output = buffer;
        while (output.size() == buffer.size()) {
            // Some tools pad an archive with zeros.
            while (is_between_streams_ && !input_.empty() && input_.front() == 0) input_ = input_.subspan(1);
            if (input_.empty()) {
                input_ = {compressed_.data(), archive_.bytes->read(compressed_)};
                if (is_between_streams_ && input_.empty()) break;
                if (is_between_streams_) continue;
            }
            const bool is_input_exhausted = input_.empty();
            const Status status = decoder_->decode(input_, output);
            if (status == Status::corrupt) throw_error("is corrupt; copy or download it again");
            if (status == Status::window_too_large)
                throw_error("needs a window over the limit of 512 MiB; unpack it first");
            is_between_streams_ = status == Status::stream_ended;
            if (is_input_exhausted && !is_between_streams_ && output.size() == buffer.size())
                throw_error("is truncated; copy or download it again");
        }
        archive_.limit->check_size(decoded_bytes_ += buffer.size() - output.size());
        return buffer.size() - output.size();
    }

    [[noreturn]] void throw_error(std::string_view reason) {
        is_corrupt_ = true;
        reject_file(path_, fmt::format("the {} archive {}", format_, reason));
    }

    OpenFile archive_;
    std::string_view format_;
    std::string path_;
    std::unique_ptr<compression::Decoder> decoder_;
    std::vector<char> compressed_ = std::vector<char>(std::size_t{1} << 17);
    std::span<char> input_;
    std::uint64_t decoded_bytes_ = 0;
    bool is_between_streams_ = false;
    bool is_corrupt_ = false;
};

}  // namespace

OpenFile decompress(OpenFile file, const std::string& path) {
    constexpr int max_layers = 3;
    for (int layer_count = 0;; ++layer_count) {
        const std::string_view prefix = file.bytes->peek(compression::magic_bytes);
        const auto is_match = [&](const Codec* candidate) { return candidate->has_magic(prefix); };
        const auto* codec = std::ranges::find_if(compression::codecs, is_match);
        if (codec == compression::codecs.end()) return file;
        if (layer_count == max_layers) reject_file(path, "it has more than the limit of 3 layers of compression");
        const auto limit = file.limit;
        file = {std::make_unique<DecodedSource>(std::move(file), **codec, path), limit};
    }
}

}  // namespace iloo::input
