#include <ns3/names.h>

#include <cstdlib>
#include <new>

#include "sim/ns3_program.h"
#include "weir/formats/results/result_json.h"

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

TEST(Ns3Module, TraceSourcesAgreeWithTheResult) {
  Ns3Program program(kSmallIncast,
                     {"faults=[{kind: loss, link: [h1, sw0], probability: 0.01, frames: data}]"});
  uint64_t marks_received = 0;
  uint64_t marks_made = 0;
  uint64_t lost = 0;
  Bytes deepest;
  program.trace<const Packet&>(
      "/NodeList/0/DeviceList/0/$weir::FabricDevice/Rx",
      [&](const Packet& packet) { marks_received += packet.ecn == Ecn::congested ? 1 : 0; });
  program.trace<const Packet&, DropReason>("/NodeList/*/DeviceList/*/$weir::FabricDevice/Drop",
                                           [&](auto&&...) { ++lost; });
  const std::string ports = "/NodeList/*/DeviceList/*/$weir::SwitchDevice/";
  program.trace<const Packet&>(ports + "Mark", [&](auto&&...) { ++marks_made; });
  program.trace<Priority, Bytes>(ports + "QueueDepth", [&](Priority /*priority*/, Bytes depth) {
    deepest = std::max(deepest, depth);
  });
  const RunResult result = program.run();
  EXPECT_GT(marks_made * lost, 0);
  EXPECT_EQ(marks_received, result.fabric.ecn_marks);
  EXPECT_EQ(marks_made, result.fabric.ecn_marks);
  EXPECT_EQ(lost, result.fabric.drops);
  EXPECT_LT(deepest, result.fabric.queue_peak);
  EXPECT_GE(deepest + program.scenario.transport.largest_frame(), result.fabric.queue_peak);
}

TEST(Ns3Module, AnObservedRunWithIdleStacksGivesTheNativeEnginesResult) {
  // The second workload's application is on an earlier node than the first's.
  for (const std::string& yaml : {text_of(source_path("tests/data/format-1/scenario.yaml")),
                                  std::string(R"(topology: {kind: star, hosts: 3}
workloads:
  - {name: a, kind: flows, flows: [{src: h2, dst: h0, size: 9KB}, {src: h1, dst: h0, size: 90KB}]}
  - {name: b, kind: flows, flows: [{src: h1, dst: h2, size: 90KB}]})")}) {
    Ns3Program program(yaml);
    program.fabric.install_internet_stack();
    const Scenario& scenario = program.scenario;
    EXPECT_EQ(formats::result_json(scenario, program.run(), "sim"),
              formats::result_json(scenario, sim::simulate_natively(scenario).result, "sim"));
  }
}

TEST(Ns3Module, SetsThresholdsThroughAttributes) {
  Ns3Program program(kSmallIncast);
  const std::string queues = "/NodeList/*/DeviceList/*/$weir::FabricDevice/Queues/3/";
  EXPECT_FALSE(ns3::Config::SetFailSafe(queues + "Kmin", ns3::UintegerValue(9'000'000)));
  ns3::Config::Set(queues + "Kmax", ns3::UintegerValue(10'000'000));
  ns3::Config::Set(queues + "Kmin", ns3::UintegerValue(9'000'000));
  ns3::UintegerValue depth;
  ns3::Simulator::Schedule(ns3::MicroSeconds(100), [&] {
    ns3::Config::LookupMatches("/Names/sw0/DeviceList/0/Queues/3")
        .Get(0)
        ->GetAttribute("Depth", depth);
  });
  EXPECT_EQ(program.run().fabric.ecn_marks, 0);
  EXPECT_NEAR(depth.Get(), 100e-6 * 100e9 / 8, 40'000);  // one link's worth too much has come
}

TEST(Ns3Module, AWorkloadStartsAtTheTimeOfItsApplicationOnItsFirstHost) {
  const Time usual = simulated(kOneFlow).duration;
  Ns3Program program(kOneFlow);
  ns3::Config::Set("/Names/h1/ApplicationList/0/$weir::WorkloadApplication/StartTime",
                   ns3::TimeValue(ns3::MicroSeconds(70)));
  EXPECT_EQ(program.run().duration, usual + 70_us);
}

TEST(Ns3Module, NodesHaveTheScenariosNamesInEachSimulation) {
  for (int round = 0; round < 2; ++round) {
    const Ns3Program program(kIdleStar);
    EXPECT_EQ(ns3::Names::Find<ns3::Node>("h2"), program.fabric.hosts().Get(2));
    EXPECT_EQ(ns3::Names::Find<ns3::Node>("sw0"), program.fabric.switches().Get(0));
  }
}

}  // namespace
}  // namespace weir::test
