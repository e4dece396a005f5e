#include "output/files/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <deque>
#include <filesystem>
#include <utility>
#include <vector>

#include "core/wording.hpp"

namespace iloo::output {
namespace {

namespace fs = std::filesystem;

constexpr auto conflict_message =
    "another job wrote it during this run, and its result is kept; give each job its own output";

/// Resolves the symbolic links in `path`, including a dangling one. It stops in /proc, whose links denote open files.
fs::path follow_links(fs::path path) {
    constexpr int max_links = 40;
    std::error_code error;
    for (int i = 0; i < max_links; ++i) {
        path = absolute(path);
        if (const fs::path directory = weakly_canonical(path.parent_path(), error); !error)
            path = directory / path.filename();
        if (path.native().starts_with("/proc/") || !is_symlink(path, error)) break;
        path = path.parent_path() / read_symlink(path, error);
    }
    return path;
}

/// Returns the descriptor number if `target` is in /proc/self/fd, as the resolved /dev/stderr and /dev/fd/3 are.
std::optional<int> find_descriptor_number(const fs::path& target) {
    std::error_code error;
    if (target.parent_path() != weakly_canonical(fs::path("/proc/self/fd"), error)) return std::nullopt;
    const std::string name = target.filename();
    int number = -1;
    std::from_chars(name.data(), name.data() + name.size(), number);
    return number;
}

std::optional<FileVersion> read_version(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return FileVersion{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

/// Copies the owner, group, mode and ACL between two descriptors. Returns false if `fstat` fails on `source`.
bool copy_access(int source, int target) {
    constexpr auto acl_attribute = "system.posix_acl_access";
    struct stat status{};
    if (fstat(source, &status) != 0) return false;
    const bool is_group_copied =
        fchown(target, status.st_uid, status.st_gid) == 0 || fchown(target, static_cast<uid_t>(-1), status.st_gid) == 0;
    std::vector<char> entries(std::size_t{1} << 16);
    const ssize_t size = fgetxattr(source, acl_attribute, entries.data(), entries.size());
    size > 0 ? fsetxattr(target, acl_attribute, entries.data(), static_cast<std::size_t>(size), 0)
             : fremovexattr(target, acl_attribute);
    // If the group could not be copied, the new group gets only the permissions that other users had.
    const mode_t other_bits = status.st_mode & S_IRWXO;
    fchmod(target, status.st_mode & (is_group_copied ? 0777 : 0707 | other_bits << 3));
    return true;
}

/// Fails with EEXIST if `target` exists. NFS supports only the `link` fallback, and a few file systems support neither.
bool try_rename_no_replace(const char* source, const char* target) {
    if (renameat2(AT_FDCWD, source, AT_FDCWD, target, RENAME_NOREPLACE) == 0) return true;
    if (errno != EEXIST && link(source, target) == 0) return true;
    return errno != EEXIST && rename(source, target) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
    if (number >= 0) close(number);
}

Destination::Destination(std::string path) : path_(std::move(path)), target_(path_ == "-" ? "" : follow_links(path_)) {
    struct stat status{};
    if (const auto number = path_ == "-" ? STDOUT_FILENO : find_descriptor_number(target_)) {
        duplicate_descriptor(*number);
    } else if (target_.starts_with("/proc/") || (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) {
        file_.number = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        open_temporary();
    }
    if (file_.number < 0) throw_error(get_errno_message());
}

/// Reopening the file would create a second file offset, and the two writers would overwrite each other.
void Destination::duplicate_descriptor(int number) {
    // Descriptors that iloo opened have FD_CLOEXEC set; inherited ones do not.
    if (fcntl(number, F_GETFD) != 0 || (fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw_error("it is not open for writing");
    file_.number = fcntl(number, F_DUPFD_CLOEXEC, 0);
}

void Destination::open_temporary() {
    Descriptor old_file;
    old_file.number = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    const bool exists = old_file.number >= 0;
    if (!exists && errno != ENOENT) throw_error(get_errno_message());
    if (exists) old_version_ = read_version(target_);
    temporary_.emplace(make_temporary_path(fs::path(target_).parent_path()));
    file_.number = open(temporary_->path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (file_.number < 0 || (exists && !copy_access(old_file.number, file_.number))) throw_error(get_errno_message());
}

bool Destination::is_terminal() const { return isatty(file_.number) != 0; }

bool Destination::shares_stderr() const {
    struct stat status{}, stderr_status{};
    return fstat(file_.number, &status) == 0 && fstat(STDERR_FILENO, &stderr_status) == 0 &&
           status.st_dev == stderr_status.st_dev && status.st_ino == stderr_status.st_ino;
}

void Destination::throw_error(const std::string& reason) const {
    throw Error(fmt::format("cannot write {}: {}", path_ == "-" ? "standard output" : path_, reason));
}

void Destination::write(std::string_view bytes) {
    // Starting the writeback of earlier bytes now shortens the final `fdatasync`.
    constexpr std::size_t writeback_bytes = 1 << 19;
    if (temporary_ && written_bytes_ - flushed_bytes_ >= writeback_bytes) {
        const std::size_t end = written_bytes_ / writeback_bytes * writeback_bytes;
        sync_file_range(file_.number, static_cast<off_t>(flushed_bytes_), static_cast<off_t>(end - flushed_bytes_),
                        SYNC_FILE_RANGE_WRITE);
        flushed_bytes_ = end;
    }
    written_bytes_ += bytes.size();
    while (!bytes.empty()) {
        const ssize_t written = ::write(file_.number, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {  // The inherited pipe is non-blocking.
            pollfd request{file_.number, POLLOUT, 0};
            poll(&request, 1, -1);
        } else if (errno == EPIPE) {
            throw ClosedPipe();
        } else if (errno != EINTR) {
            throw_error(get_errno_message());
        }
    }
}

/// Syncs and closes the file, so that only the rename can still fail.
void Destination::finish() {
    // Without the sync, a system crash soon after the rename could leave an empty file.
    if (temporary_ && fdatasync(file_.number) != 0 && errno != EINVAL) throw_error(get_errno_message());
    if (close(std::exchange(file_.number, -1)) != 0) throw_error(get_errno_message());
}

/// Among concurrent jobs that replace one file, only the first to acquire its lock passes this check.
void Destination::check_unchanged() {
    const std::optional<FileVersion> current = read_version(target_);
    if (current && current != old_version_) throw_error(conflict_message);
    old_version_ = current;
}

void Destination::commit(std::span<Destination*> destinations) {
    std::vector<Destination*> files;
    for (Destination* destination : destinations) {
        destination->finish();
        if (destination->temporary_) files.push_back(destination);
    }
    // All jobs process the paths in the same order, so that one job acquires all of them.
    std::ranges::sort(files, {}, &Destination::target_);
    std::deque<LockFile> locks;
    for (Destination* file : files) {
        if (file->old_version_) locks.emplace_back(file->target_);
        file->check_unchanged();
    }
    const auto first_existing =
        std::stable_partition(files.begin(), files.end(), [](auto* file) { return !file->old_version_; });
    for (auto file = files.begin(); file != files.end(); ++file) {
        const char* temporary_path = (*file)->temporary_.value().path();
        const char* target = (*file)->target_.c_str();
        if (file < first_existing ? try_rename_no_replace(temporary_path, target) : rename(temporary_path, target) == 0)
            continue;
        const std::string reason = errno == EEXIST ? conflict_message : get_errno_message();
        std::for_each(files.begin(), std::min(file, first_existing),
                      [](auto* created) { unlink(created->target_.c_str()); });
        (*file)->throw_error(reason);
    }
    for (Destination* file : files) file->temporary_.reset();
}

std::string get_file_identity(const std::string& path, int standard_stream) {
    struct stat status{};
    if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0) return follow_links(path);
    if (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) return "";
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

void reserve_standard_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

}  // namespace iloo::output
