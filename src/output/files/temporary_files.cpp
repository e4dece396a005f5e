#include "output/files/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace iloo::output {
namespace {

/// A signal handler must not lock or allocate, so the table has a fixed size, enough for all outputs and lock files.
std::array<std::atomic<const char*>, 32> temporary_paths;

void replace_entry(const char* old_entry, const char* new_entry) {
    for (auto& entry : temporary_paths) {
        if (const char* expected = old_entry; entry.compare_exchange_strong(expected, new_entry)) return;
    }
}

void remove_temporary_files() {
    for (const auto& entry : temporary_paths) {
        if (const char* path = entry.load()) unlink(path);
    }
}

void handle_fatal_signal(int signal) {
    remove_temporary_files();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

std::string make_temporary_path(const std::string& directory) {
    // Jobs on other nodes may share both the directory and the process id.
    const auto timestamp = std::chrono::system_clock::now().time_since_epoch().count();
    return fmt::format("{}/.iloo-{}-{:x}.tmp", directory, getpid(), timestamp);
}

TemporaryPath::TemporaryPath(std::string path) : path_(std::move(path)) { replace_entry(nullptr, path_.c_str()); }

TemporaryPath::~TemporaryPath() {
    unlink(path());
    replace_entry(path(), nullptr);
}

LockFile::LockFile(const std::filesystem::path& target) {
    constexpr int max_attempts = 500;
    // A hash keeps the name within the file system's limit.
    std::string path = fmt::format("{}/.iloo-{:x}.lock", target.parent_path().native(),
                                   std::hash<std::string>()(target.filename().native()));
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno == EEXIST) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
            continue;
        }
        if (descriptor >= 0) close(descriptor);
        break;
    }
    path_.emplace(std::move(path));
}

void install_signal_handlers() {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGUSR1, SIGUSR2}) {
        if (std::signal(signal, handle_fatal_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // This preserves nohup.
    }
    std::atexit(remove_temporary_files);  // libgomp calls exit() if it cannot start a thread.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace iloo::output
