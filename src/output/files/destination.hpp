#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "iloo/error.hpp"

namespace iloo::output {

/// Returns a unique path of a hidden file in `directory`.
std::string make_temporary_path(const std::string& directory);

/// Owns a temporary file, which is removed on destruction or when a signal such as SIGTERM terminates the program.
class TemporaryPath {
public:
    explicit TemporaryPath(std::string path);
    ~TemporaryPath();
    TemporaryPath(const TemporaryPath&) = delete;
    TemporaryPath& operator=(const TemporaryPath&) = delete;

    const char* path() const { return path_.c_str(); }

private:
    std::string path_;
};

/// A hidden lock file in the directory of `target`, which prevents other jobs from replacing `target`. After a timeout
/// of 5 seconds, an existing lock counts as stale and is acquired.
class LockFile {
public:
    explicit LockFile(const std::filesystem::path& target);

private:
    std::optional<TemporaryPath> path_;
};

/// Installs handlers that remove the temporary files on a terminating signal. Ignores SIGPIPE and SIGXFSZ, so that a
/// closed pipe or a file-size limit becomes a write error.
void install_signal_handlers();

/// The reader has closed the pipe, as `head` does. The program exits without a message.
class ClosedPipe : public Error {
public:
    ClosedPipe() : Error("the pipe is closed") {}
};

/// Owns a file descriptor.
struct Descriptor {
    int number = -1;

    Descriptor() = default;
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
};

/// Distinguishes a file from a later one at the same path, even if that reuses the inode number.
struct FileVersion {
    std::uint64_t inode;
    std::int64_t size;
    std::int64_t modified_seconds;
    std::int64_t modified_nanoseconds;

    bool operator==(const FileVersion&) const = default;
};

/// The byte sink of an output. A regular file is written to a temporary file in the same directory and renamed
/// atomically. "-", devices, pipes and the paths of open descriptors are written directly.
class Destination {
public:
    explicit Destination(std::string path);

    bool is_terminal() const;
    /// Returns whether standard error refers to the same file.
    bool shares_stderr() const;
    void write(std::string_view bytes);
    [[noreturn]] void throw_error(const std::string& reason) const;

    /// Renames all temporary files to their targets, or none if another job has written one of the targets meanwhile.
    static void commit(std::span<Destination*> destinations);

private:
    void duplicate_descriptor(int number);
    void open_temporary();
    void finish();
    void check_unchanged();

    std::string path_;
    Descriptor file_;
    std::string target_;                      ///< `path_` with its symbolic links resolved.
    std::optional<FileVersion> old_version_;  ///< The old file stays closed, or SMB would reject the rename.
    std::optional<TemporaryPath> temporary_;
    std::size_t written_bytes_ = 0;
    std::size_t flushed_bytes_ = 0;
};

/// Returns a key that is equal for all paths of one file, or "" for a character device or socket, which outputs may
/// share. The path "-" denotes `standard_stream`.
std::string get_file_identity(const std::string& path, int standard_stream);

/// Reopens any closed descriptor from 0 to 2 on /dev/null, so that `open` cannot reuse it. I/O on it still fails.
void reserve_standard_streams();

}  // namespace iloo::output
