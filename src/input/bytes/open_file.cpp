#include "input/bytes/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/wording.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

/// Uses read() instead of mmap(), because mapped pages count as resident memory and fault if the file is truncated.
class FileSource final : public ByteSource {
public:
    FileSource(const std::string& path, std::shared_ptr<ExpansionLimit> limit)
        : path_(path),
          limit_(std::move(limit)),
          descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (descriptor_ < 0 || fstat(descriptor_, &initial_stat_) != 0)
            reject_file(path, "cannot open it: " + get_errno_message());
        // The default pipe buffer of 64 kB would make the reader and the writer block thousands of times.
        if (S_ISFIFO(initial_stat_.st_mode)) fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
    }
    ~FileSource() override { close(descriptor_); }

    void check_integrity() override {
        struct stat current{};
        if (!S_ISREG(initial_stat_.st_mode) || fstat(descriptor_, &current) != 0) return;
        if (current.st_size != initial_stat_.st_size || current.st_mtim.tv_sec != initial_stat_.st_mtim.tv_sec ||
            current.st_mtim.tv_nsec != initial_stat_.st_mtim.tv_nsec) {
            reject_file(path_, "the file changed while it was read; wait until it is complete, and run again");
        }
    }

private:
    std::size_t read_some(std::span<char> buffer) override {
        ssize_t size = 0;
        do {
            size = ::read(descriptor_, buffer.data(), buffer.size());
        } while (size < 0 && errno == EINTR);
        if (size < 0) reject_file(path_, "cannot read it: " + get_errno_message());
        if (size == 0) check_integrity();
        limit_->update_stored_bytes(bytes_read_ += static_cast<std::size_t>(size));
        return static_cast<std::size_t>(size);
    }

    std::string path_;
    std::shared_ptr<ExpansionLimit> limit_;
    std::uint64_t bytes_read_ = 0;
    int descriptor_;
    struct stat initial_stat_{};
};

}  // namespace

void ExpansionLimit::throw_error() const {
    reject_file(path_,
                "it expands past the limit of 64 MiB plus 400 times its size; if it is a table, unpack it first");
}

OpenFile open_file(const std::string& path) {
    auto limit = std::make_shared<ExpansionLimit>(path);
    return {std::make_unique<FileSource>(path, limit), limit};
}

}  // namespace iloo::input
