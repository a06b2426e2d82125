#include "weir/os/cores.h"

#include <gtest/gtest.h>

#include "weir/os/files.h"

namespace weir::test {
namespace {

class UsableCores : public ::testing::Test {
 protected:
  void SetUp() override {
    if (unlimited_ < 2) GTEST_SKIP() << "one core is the least, whatever the quota";
  }

  void put(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = root_.path() / name;
    std::filesystem::create_directories(file.parent_path());
    os::write_file(file, text);
  }
  int cores() const { return os::usable_cores(root_.path()); }

  os::TemporaryFolder root_{"weir-test-"};
  int unlimited_ = cores();
};

TEST_F(UsableCores, TheLeastQuotaOfACgroupAndThoseAboveItCounts) {
  put("proc/self/cgroup", "0::/jobs/a:b\n");
  put("sys/fs/cgroup/jobs/a:b/cpu.max", "max 100000\n");
  EXPECT_EQ(cores(), unlimited_);
  put("sys/fs/cgroup/jobs/a:b/cpu.max", "100000 50000\n");
  EXPECT_EQ(cores(), 2);
  put("sys/fs/cgroup/jobs/cpu.max", "190000 100000\n");
  EXPECT_EQ(cores(), 1);
  put("sys/fs/cgroup/jobs/cpu.max", "1000 100000\n");
  EXPECT_EQ(cores(), 1);
}

TEST_F(UsableCores, AContainerUnderVersionOneHasItsQuotaAtTheTop) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n");
  put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores(), unlimited_);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(cores(), 1);
}

}  // namespace
}  // namespace weir::test
