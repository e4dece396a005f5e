#include "input/containers/zip_archive.hpp"

#include <boost/endian/conversion.hpp>

#include "compression/zip_in_memory.hpp"
#include "core/characters.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t max_archive_bytes = std::size_t{4} << 30;
constexpr std::size_t max_members = 100'000;

[[noreturn]] void reject_corrupt_zip(const std::string& path) {
    reject_file(path, "the zip archive or workbook is truncated or corrupt; copy or download it again");
}

/// Owns a minizip handle, which has an independent read position in the archive `bytes`.
class UnzipHandle {
public:
    UnzipHandle(std::shared_ptr<std::string> bytes, const std::string& path)
        : bytes_(std::move(bytes)), memory_{bytes_.get()} {
        zlib_filefunc64_def functions = memory_.make_callbacks();
        handle_ = unzOpen2_64("", &functions);
        if (handle_ == nullptr) reject_corrupt_zip(path);
    }
    ~UnzipHandle() { unzClose(handle_); }
    UnzipHandle(const UnzipHandle&) = delete;
    UnzipHandle& operator=(const UnzipHandle&) = delete;

    unzFile get() const { return handle_; }

private:
    std::shared_ptr<std::string> bytes_;
    compression::ZipInMemory memory_;
    unzFile handle_;
};

/// A zip64 central directory `entry` has 0xFFFFFFFF as a size or offset, and the value in an extra field (APPNOTE.TXT
/// 4.5.3). minizip 1.1 ignores that field on 64-bit systems, so this copies each value into its 32-bit field. Returns
/// false if a value does not fit.
bool narrow_zip64_fields(std::span<char> entry, const unz_file_info64& info) {
    using namespace boost::endian;
    constexpr std::size_t fixed_bytes = 46;
    constexpr std::uint32_t zip64_sentinel = 0xFFFFFFFF;
    auto* const bytes = reinterpret_cast<unsigned char*>(entry.data());
    const std::size_t end = std::min(entry.size(), fixed_bytes + info.size_filename + info.size_file_extra);
    std::size_t offset = fixed_bytes + info.size_filename;
    while (offset + 4 <= end && load_little_u16(bytes + offset) != 1) offset += 4 + load_little_u16(bytes + offset + 2);
    offset += 4;
    // These are the offsets of the uncompressed size, the compressed size and the local header offset.
    for (const std::size_t field : {24, 20, 42}) {
        if (offset + 8 > end || load_little_u32(bytes + field) != zip64_sentinel) continue;
        const std::uint64_t value = load_little_u64(bytes + std::exchange(offset, offset + 8));
        if (value >= zip64_sentinel) return false;
        store_little_u32(bytes + field, static_cast<std::uint32_t>(value));
    }
    return true;
}

class MemberSource final : public ByteSource {
public:
    MemberSource(std::shared_ptr<std::string> archive, const ZipMember& member, std::string path)
        : zip_(std::move(archive), path), path_(std::move(path)), remaining_bytes_(member.size) {
        unz_file_info64 info{};
        if (unzSetOffset64(zip_.get(), member.directory_offset) != UNZ_OK ||
            unzGetCurrentFileInfo64(zip_.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK)
            throw_error();
        if (info.compression_method != 0 && info.compression_method != Z_DEFLATED)
            reject_file(path_, quote_text(member.name) + " has an unsupported zip compression method; unpack it first");
        if (unzOpenCurrentFile(zip_.get()) != UNZ_OK) throw_error();
    }

    void check_integrity() override {
        if (!is_corrupt_) read_toward_checksum();
    }

private:
    std::size_t read_some(std::span<char> buffer) override {
        const int size = unzReadCurrentFile(zip_.get(), buffer.data(),
                                            static_cast<unsigned>(std::min<std::size_t>(buffer.size(), 1 << 30)));
        if (size < 0 || static_cast<std::uint64_t>(size) > remaining_bytes_) throw_error();
        remaining_bytes_ -= static_cast<std::uint64_t>(size);
        // minizip verifies the CRC only if the member has its declared size.
        if (size == 0 && (remaining_bytes_ > 0 || unzCloseCurrentFile(zip_.get()) != UNZ_OK)) throw_error();
        return static_cast<std::size_t>(size);
    }

    [[noreturn]] void throw_error() {
        is_corrupt_ = true;
        reject_corrupt_zip(path_);
    }

    UnzipHandle zip_;
    std::string path_;
    std::uint64_t remaining_bytes_;
    bool is_corrupt_ = false;
};

}  // namespace

bool ZipArchive::has_zip_magic(ByteSource& source) {
    const std::string_view magic = source.peek(4);
    return magic == "PK\x03\x04" || magic == "PK\x05\x06";
}

ZipArchive::ZipArchive(OpenFile file, std::string path) : path_(std::move(path)), limit_(std::move(file.limit)) {
    if (!file.bytes->read_all(*bytes_, max_archive_bytes))
        reject_file(path_, "it is over the limit of 4 GiB for a zip archive; unpack it first");
    const UnzipHandle zip(bytes_, path_);
    const auto check_status = [&](int status) {
        if (status != UNZ_OK) reject_corrupt_zip(path_);
    };
    unz_global_info64 directory{};
    check_status(unzGetGlobalInfo64(zip.get(), &directory));
    if (directory.number_entry > max_members) reject_file(path_, "it holds more than the limit of 100,000 files");
    std::uint64_t expanded_bytes = 0;
    std::string name(std::size_t{1} << 16, '\0');
    for (std::size_t entry = 0; entry < directory.number_entry; ++entry) {
        unz_file_info64 info{};
        const auto read_info = [&] {
            check_status(
                unzGetCurrentFileInfo64(zip.get(), &info, name.data(), name.size() - 1, nullptr, 0, nullptr, 0));
        };
        check_status(entry == 0 ? unzGoToFirstFile(zip.get()) : unzGoToNextFile(zip.get()));
        read_info();
        const auto offset = std::min<std::size_t>(unzGetOffset64(zip.get()), bytes_->size());
        if (!narrow_zip64_fields(std::span(*bytes_).subspan(offset), info))
            reject_file(path_, "it holds a file over the limit of 4 GiB; unpack it first");
        read_info();
        limit_->check_size(info.uncompressed_size);
        limit_->check_size(expanded_bytes += info.uncompressed_size);
        ZipMember member{name.substr(0, info.size_filename), info.uncompressed_size, offset, (info.flag & 1) != 0};
        std::ranges::replace(member.name, '\\', '/');  // Some Windows tools write backslashes.
        if (!member.name.ends_with('/')) members_.push_back(std::move(member));
    }
}

const ZipMember* ZipArchive::find(std::string_view name) const {
    const auto match = std::ranges::find_if(
        members_, [&](const ZipMember& member) { return is_equal_ignoring_case(member.name, name); });
    return match == members_.end() ? nullptr : &*match;
}

OpenFile ZipArchive::open(const ZipMember& member) const {
    if (member.is_encrypted) reject_file(path_, "the zip archive has a password; unpack it first");
    return {std::make_unique<MemberSource>(bytes_, member, path_), limit_};
}

}  // namespace iloo::input
