#include <ns3/config.h>
#include <ns3/simulator.h>
#include <ns3/uinteger.h>

#include <cstdlib>
#include <new>

#include "sim/simulated.h"
#include "weir/formats/results/result_json.h"
#include "weir/ns3-scenarios/helper/fabric_helper.h"

namespace {
size_t allocations = 0;
}

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new(size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace weir::test {
namespace {

TEST(Ns3Module, TenTimesThePacketsTakeHardlyAnyMoreAllocations) {
  const auto cost_of = [](const std::string& size) {
    // A round of telemetry does allocate, so both runs have only one.
    const Scenario scenario = scenario_of(
        shipped("incast"), {"workloads.incast.size=" + size, "policy.controller.interval=1s"});
    const size_t before = allocations;
    const uint64_t hops = sim::simulate(scenario).data_packet_hops;
    return std::pair<double, double>(allocations - before, hops);
  };
  cost_of("1KB");  // ns-3 sets itself up
  const auto [few_allocations, few_hops] = cost_of("10MB");
  const auto [more_allocations, more_hops] = cost_of("100MB");
  EXPECT_GT(more_hops - few_hops, 300'000);
  EXPECT_LT(more_allocations - few_allocations, 50);
}

class PlainNs3Program : public ::testing::Test {
 protected:
  ~PlainNs3Program() override { ns3::Simulator::Destroy(); }
  void count_mark(const Packet& packet) { marks += packet.ecn == Ecn::congested ? 1 : 0; }
  void count_drop(const Packet& /*packet*/, DropReason /*reason*/) { ++lost; }
  void trace() {
    ns3::Config::ConnectWithoutContext("/NodeList/0/DeviceList/0/$weir::FabricDevice/Rx",
                                       ns3::MakeCallback(&PlainNs3Program::count_mark, this));
    ns3::Config::ConnectWithoutContext("/NodeList/*/DeviceList/*/$weir::FabricDevice/Drop",
                                       ns3::MakeCallback(&PlainNs3Program::count_drop, this));
  }

  uint64_t marks = 0;
  uint64_t lost = 0;
};

TEST_F(PlainNs3Program, SeesMarksAndDropsThroughTraceSources) {
  const Scenario scenario = scenario_of(
      kSmallIncast, {"faults=[{kind: loss, link: [h1, sw0], probability: 0.01, frames: data}]"});
  sim::FabricHelper fabric(scenario);
  trace();
  ns3::Simulator::Run();
  const RunResult result = fabric.result();
  EXPECT_GT(marks * lost, 0);
  EXPECT_EQ(marks, result.fabric.ecn_marks);
  EXPECT_EQ(lost, result.fabric.drops);
}

TEST_F(PlainNs3Program, GetsTheSameResultEventByEventAsInBatches) {
  const Scenario scenario = scenario_of(text_of(source_path("tests/data/format-1/scenario.yaml")));
  const std::string fast = formats::result_json(scenario, sim::simulate(scenario), "sim");
  sim::FabricHelper fabric(scenario);
  ns3::Simulator::Run();
  EXPECT_EQ(formats::result_json(scenario, fabric.result(), "sim"), fast);
}

TEST_F(PlainNs3Program, SetsThresholdsThroughAttributes) {
  const Scenario scenario = scenario_of(kSmallIncast);
  sim::FabricHelper fabric(scenario);
  const std::string queues = "/NodeList/*/DeviceList/*/$weir::FabricDevice/Queues/3/";
  EXPECT_FALSE(ns3::Config::SetFailSafe(queues + "Kmin", ns3::UintegerValue(9'000'000)));
  ns3::Config::Set(queues + "Kmax", ns3::UintegerValue(10'000'000));
  ns3::Config::Set(queues + "Kmin", ns3::UintegerValue(9'000'000));
  ns3::Simulator::Run();
  EXPECT_EQ(fabric.result().fabric.ecn_marks, 0);
}

}  // namespace
}  // namespace weir::test
