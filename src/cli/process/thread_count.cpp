#include "cli/process/thread_count.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <string>

#include "core/characters.hpp"

namespace iloo::cli {
namespace {

unsigned get_allocated_cpu_count() {
    for (const char* variable : {"SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"}) {
        const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no thread has started
        unsigned threads = 0;
        if (value != nullptr) std::from_chars(value, value + std::strlen(value), threads);
        if (threads > 0) return threads;
    }
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed)) : 1;
}

constexpr double no_quota = std::numeric_limits<unsigned>::max();

/// Returns ceil(quota / period). For no quota, cgroup v2 has "max" and cgroup v1 has -1.
double read_quota(const std::filesystem::path& cgroup, bool is_version_2) {
    double quota = 0;
    double period = 0;
    if (is_version_2) {
        std::ifstream(cgroup / "cpu.max") >> quota >> period;
    } else if (std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota; quota > 0) {
        std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? std::ceil(quota / period) : no_quota;
}

bool has_cpu_controller(const std::string& controllers) { return is_listed("cpu", controllers, ","); }

/// Version 1 mounts a hierarchy under its controllers' names, in an order that may differ from /proc/self/cgroup's.
std::filesystem::path find_cpu_hierarchy(const std::filesystem::path& mounts) {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(mounts, error)) {
        if (has_cpu_controller(entry.path().filename())) return entry.path();
    }
    return mounts;
}

}  // namespace

unsigned get_default_thread_count() {
    return std::min({get_allocated_cpu_count(), read_cpu_quota().value_or(max_threads), max_threads});
}

std::optional<unsigned> read_cpu_quota(const std::filesystem::path& root) {
    double min_quota = no_quota;
    std::ifstream memberships(root / "proc/self/cgroup");
    for (std::string number, controllers, cgroup; std::getline(memberships, number, ':') &&
                                                  std::getline(memberships, controllers, ':') &&
                                                  std::getline(memberships, cgroup);) {
        const bool is_version_2 = controllers.empty();
        if (!is_version_2 && !has_cpu_controller(controllers)) continue;
        // A container may have its cgroup mounted at the root, although `cgroup` is the host's path.
        std::filesystem::path directory = root / "sys/fs/cgroup";
        if (!is_version_2) directory = find_cpu_hierarchy(directory);
        min_quota = std::min(min_quota, read_quota(directory, is_version_2));
        for (const auto& component : std::filesystem::path(cgroup).relative_path())
            min_quota = std::min(min_quota, read_quota(directory /= component, is_version_2));
    }
    return min_quota < no_quota ? std::optional(static_cast<unsigned>(min_quota)) : std::nullopt;
}

}  // namespace iloo::cli
