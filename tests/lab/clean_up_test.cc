#include <bpf/bpf.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

class CleanUp : public LabTest {
 protected:
  // Notes the lab's processes, and the programs of its hosts; which go only with their namespaces.
  std::unique_ptr<os::Process> start_lab(const std::string& then) {
    const std::string note =
        "10us { cat $OVS_RUNDIR/*.pid; echo $WEIR_CONTROLLER_PID $$; } > $SCRATCH/processes; "
        "for ns in $WEIR_NETNS/h*; do nsenter --net=$ns tc filter show dev eth0 egress; done | "
        "grep -o ' id [0-9]*' | cut -c5- > $SCRATCH/programs; touch $SCRATCH/noted; ";
    return start(command_line({"run"}, kSmallIncast, {"--exec", note + then}));
  }

  void await_note() {
    os::Deadline(std::chrono::minutes(1))
        .wait_until([&] { return fs::exists(path("noted")); }, "the lab");
  }

  std::vector<uint32_t> noted(const std::string& file) {
    std::ifstream numbers(path(file));
    return {std::istream_iterator<uint32_t>(numbers), {}};
  }

  static bool is_running(uint32_t pid) {
    std::ifstream stat("/proc/" + std::to_string(pid) + "/stat");
    std::string line;
    return std::getline(stat, line) && line.find(") Z ") == std::string::npos;
  }

  void expect_no_process_or_namespace() {
    ASSERT_EQ(noted("processes").size(), 4);
    ASSERT_EQ(noted("programs").size(), 3);
    // The kernel takes namespaces down in the background.
    for (const uint32_t pid : noted("processes")) {
      os::Deadline().wait_until([&] { return !is_running(pid); }, "a process of the lab to end");
    }
    for (const uint32_t id : noted("programs")) {
      os::Deadline().wait_until([&] { return !os::Fd(bpf_prog_get_fd_by_id(id)); },
                                "an eBPF program of the lab to go");
    }
  }

  void expect_nothing_left() {
    expect_no_process_or_namespace();
    EXPECT_EQ(shell("find tmp out -mindepth 1 -path '*weir-*'").output, "");
    EXPECT_EQ(shell(kMachineState).output, machine_before_);
  }

  void SetUp() override {
    LabTest::SetUp();
    machine_before_ = shell(kMachineState).output;
  }

 private:
  static constexpr const char* kMachineState =
      "ls /sys/class/net; find /run/netns /sys/fs/bpf 2>/dev/null";
  std::string machine_before_;
};

TEST_F(CleanUp, AfterSuccess) {
  EXPECT_EQ(finish(*start_lab("true")).status, 0);
  expect_nothing_left();
}

TEST_F(CleanUp, AfterOvsDies) {
  const Outcome outcome = finish(*start_lab("kill -KILL $(cat $OVS_RUNDIR/ovs-vswitchd.pid)"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("ovs-vswitchd"));
  expect_nothing_left();
}

TEST_F(CleanUp, AfterCtrlCWhichLeavesEarlierResultsWhole) {
  write("out/report.html", "earlier");
  const auto lab = start_lab("exec sleep 60");
  await_note();
  ::kill(-lab->pid(), SIGINT);
  EXPECT_EQ(finish(*lab).status, 128 + SIGINT);
  expect_nothing_left();
  EXPECT_EQ(shell("ls -A out; cat out/report.html").output, "report.html\nearlier");
}

TEST_F(CleanUp, AfterSigkillOnlyFilesRemain) {
  const auto lab = start_lab("exec sleep 60");
  await_note();
  ::kill(lab->pid(), SIGKILL);
  finish(*lab);
  expect_no_process_or_namespace();
}

}  // namespace
}  // namespace weir::test
