#pragma once

#include <cstdint>
#include <vector>

#include "input/bytes/byte_source.hpp"

namespace iloo::input {

struct ZipMember {
    std::string name;
    std::uint64_t size = 0;
    std::uint64_t directory_offset = 0;
    bool is_encrypted = false;
};

/// A zip archive in memory. Open members can be read from several threads, and can outlive the archive.
class ZipArchive {
public:
    static bool has_zip_magic(ByteSource& source);

    /// `path` is used in error messages.
    ZipArchive(OpenFile file, std::string path);

    const std::string& get_path() const { return path_; }
    const ExpansionLimit& get_limit() const { return *limit_; }
    /// Directory entries are omitted.
    const std::vector<ZipMember>& get_members() const { return members_; }
    /// Returns the member called `name`, ignoring case, or null if there is none.
    const ZipMember* find(std::string_view name) const;
    OpenFile open(const ZipMember& member) const;

private:
    std::string path_;
    std::shared_ptr<std::string> bytes_ = std::make_shared<std::string>();
    std::shared_ptr<ExpansionLimit> limit_;
    std::vector<ZipMember> members_;
};

}  // namespace iloo::input
