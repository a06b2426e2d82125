// The key `calibration`, and a workload's keys for NCCL.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "support/scenarios.h"
#include "weir/core/error.h"
#include "weir/formats/calibration_file.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/files.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

const std::string kTwoServers =
    "topology: {kind: rail-optimised, hosts: 2, rails: 4, rate: 400G}\n"
    "workloads: [{name: job, kind: all-reduce, size: 1MB}]\n";

std::string complaint_of_servers(const Overrides& overrides) try {
  scenario_of(kTwoServers, overrides);
  return "";
} catch (const InputError& error) {
  return error.what();
}

TEST(CalibrationKey, AFileReadsBackAsItWasWritten) {
  Calibration written = with_gpu(calibration_presets().front().calibration, Gpu::b200);
  written.cpu = Cpu::amd;
  written.has_ll128 = false;
  written.proxy = 1234_ns;
  written.nic_efficiency = 0.625;
  written.fitted = {{"all-reduce", "all-to-all"}, 2, 4, 400_Gbps, 8_B, 64_MiB, 0.031};
  const os::TemporaryFolder folder("weir-");
  const std::string text = formats::calibration_file_of(written);
  os::write_file(folder.path() / "cluster.yaml", text);
  const formats::LoadedScenario loaded =
      formats::parse_scenario(kTwoServers + "calibration: cluster.yaml", folder.path() / "s.yaml");
  EXPECT_EQ(formats::calibration_file_of(loaded.scenario.calibration.value()), text);
  EXPECT_EQ(loaded.scenario.topology.fast_link(0, 1).rate, written.nvlink_rate);
  // So that a stored run does not need the file.
  EXPECT_THAT(loaded.resolved, HasSubstr("proxy: 1234ns"));
}

TEST(CalibrationKey, AnOverrideOfOneCostKeepsThePreset) {
  const Calibration changed =
      scenario_of(kTwoServers + "calibration: a100", {"calibration.launch=1us"})
          .calibration.value();
  EXPECT_EQ(changed.gpu, Gpu::a100);
  EXPECT_EQ(changed.launch, 1_us);
}

TEST(CalibrationKey, AGivenFastDomainHolds) {
  EXPECT_EQ(
      scenario_of(kTwoServers, {"topology.fast_domain.rate=500G"}).topology.fast_link(0, 1).rate,
      500_Gbps);
  EXPECT_EQ(scenario_of(kTwoServers, {kIdealCalibration}).topology.fast_link(0, 1).rate, 3600_Gbps);
}

TEST(CalibrationKey, ARunOfTheFirstReleaseStaysIdeal) {
  const std::string stored = text_of(source_path("tests/data/format-1/run/scenario.yaml"));
  EXPECT_FALSE(scenario_of(stored).calibration.has_value());
  EXPECT_TRUE(scenario_of(stored, {"calibration=h100"}).calibration.has_value());
  EXPECT_TRUE(
      scenario_of(formats::parse_scenario(kTwoServers, "s.yaml").resolved).calibration.has_value());
}

TEST(CalibrationKey, WhatHasNoEffectOrCannotRunIsRefused) {
  const std::vector<std::pair<Overrides, std::string>> cases{
      {{"calibration=h10"}, "did you mean 'h100'?"},
      {{"calibration={preset: ideal, launch: 1us}"}, "where nothing has a cost"},
      {{"calibration={gpu: a100, nvls: on}"}, "NVLS needs an H100"},
      {{kIdealCalibration, "workloads.0.protocol=ll"}, "when the calibration is ideal"},
      {{kIdealCalibration, "workloads.0.algorithm=nvls"}, "no NVSwitch"},
      {{"calibration=a100", "workloads.0.algorithm=nvls"}, "no NVSwitch"},
      {{"workloads.0.algorithm=nvls", "workloads.0.ranks=7"}, "as many on every host"},
      {{"workloads.0.algorithm=nvls", "workloads.0.protocol=ll"}, "only under the protocol simple"},
      {{"workloads.0.algorithm=[ring, hierarchical]"}, "hierarchical"},
      {{"workloads.0.algorithm=[]"}, "the list is empty"},
      {{"workloads.0.kind=all-to-all", "workloads.0.protocol=ll"}, "ring, tree or nvls"},
      {{"workloads.0.protocol=ll", "workloads.0.window=1MB"}, "whose buffers are fixed"},
      {{"transport.kind=uec", "workloads.0.ib_timeout=18"}, "roce and infiniband"},
      {{"topology={kind: star, hosts: 2}", "workloads.0.pxn=off"}, "each host has one GPU"},
  };
  for (const auto& [overrides, remedy] : cases)
    EXPECT_THAT(complaint_of_servers(overrides), HasSubstr(remedy)) << overrides.back();
}

TEST(CalibrationKey, AJobFarBeyondTheLogsSaysHow) {
  const std::string fitted =
      kTwoServers +
      "calibration: {fitted: {collectives: [all-gather], hosts: 2, gpus_per_host: 4, rate: 400G, "
      "smallest: 1MiB, largest: 16MiB, median_error: 2%}}";
  EXPECT_THAT(scenario_of(fitted, {"topology.hosts=8"}).warnings, ::testing::IsEmpty());
  for (const auto& [change, way] : std::map<std::string, std::string>{
           {"topology.hosts=9", "9 hosts where they had 2"},
           {"calibration.fitted.hosts=1", "2 hosts where they had 1"},
           {"calibration.fitted.gpus_per_host=1", "4 GPUs a host where they had one"},
           {"topology.rate=800G", "800Gbps a GPU where they had 400Gbps"},
           {"workloads.0.size=1KB", "where they began at 1MiB"},
           {"workloads.0.size=1GB", "where they ended at 16MiB"},
           {"workloads.0.kind=all-to-all", "all-to-all where they had only all-gather"}}) {
    EXPECT_THAT(
        scenario_of(fitted, {change}).warnings,
        ::testing::ElementsAre(::testing::AllOf(HasSubstr("workload 'job'"), HasSubstr(way))));
  }
}

}  // namespace
}  // namespace weir::test
