#pragma once

#include <filesystem>
#include <optional>

namespace iloo::cli {

/// Returns the CPU quota of this process's cgroup and its ancestors, in CPUs and rounded up, as set by a container's
/// --cpus or a pod's limit. `root` is the directory that contains proc and sys.
std::optional<unsigned> read_cpu_quota(const std::filesystem::path& root = "/");

inline constexpr unsigned max_threads = 1024;

/// SLURM_CPUS_PER_TASK, else OMP_NUM_THREADS, else the number of CPUs that this process may run on; never more than
/// the quota of its control group.
unsigned get_default_thread_count();

}  // namespace iloo::cli
