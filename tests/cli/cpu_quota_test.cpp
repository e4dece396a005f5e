#include "cli/process/thread_count.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace iloo::cli {
namespace {

/// Returns the CPU quota of a mock file system. `memberships` is the text of proc/self/cgroup, and `files` maps paths
/// relative to sys/fs/cgroup to their text.
std::optional<unsigned> read_mock_quota(const std::string& memberships,
                                        const std::map<std::string, std::string>& files) {
    const std::filesystem::path root = testing::TempDir() + "iloo_cgroup_" + std::to_string(getpid());
    const auto write_file = [](const std::filesystem::path& path, const std::string& text) {
        create_directories(path.parent_path());
        std::ofstream(path) << text << '\n';
    };
    write_file(root / "proc/self/cgroup", memberships);
    for (const auto& [name, text] : files) write_file(root / "sys/fs/cgroup" / name, text);
    const auto quota = read_cpu_quota(root);
    remove_all(root);
    return quota;
}

TEST(CpuQuota, IsMinimumOverAncestorCgroupsRoundedUp) {
    EXPECT_EQ(read_mock_quota("0::/", {{"cpu.max", "150000 100000"}}), 2U);
    EXPECT_EQ(read_mock_quota("0::/", {{"cpu.max", "1000 100000"}}), 1U);
    EXPECT_EQ(read_mock_quota("0::/pod/job/step", {{"pod/cpu.max", "800000 100000"},
                                                   {"pod/job/cpu.max", "150000 50000"},
                                                   {"pod/job/step/cpu.max", "max 100000"},
                                                   {"other/cpu.max", "100000 100000"}}),
              3U);
}

TEST(CpuQuota, ReadsCgroupV1InContainer) {
    EXPECT_EQ(
        read_mock_quota("5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n0::/",
                        {{"cpu,cpuacct/cpu.cfs_quota_us", "400000"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
        4U);
}

TEST(CpuQuota, IgnoresControllerOrderInMountName) {
    EXPECT_EQ(read_mock_quota("3:cpuacct,cpu:/slurm/job", {{"cpuset/slurm/job/cpu.cfs_quota_us", "100000"},
                                                           {"cpu,cpuacct/slurm/job/cpu.cfs_quota_us", "200000"},
                                                           {"cpu,cpuacct/slurm/job/cpu.cfs_period_us", "100000"}}),
              2U);
}

TEST(CpuQuota, IsEmptyWithoutLimit) {
    EXPECT_FALSE(read_mock_quota("0::/", {{"cpu.max", "max 100000"}}));
    EXPECT_FALSE(read_mock_quota("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}));
    EXPECT_FALSE(read_mock_quota("", {}));
}

}  // namespace
}  // namespace iloo::cli
