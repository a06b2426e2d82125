// Marking and load balancing of a program's own.
#include <ns3/string.h>

#include "sim/ns3_program.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

class EveryNth final : public sim::MarkingScheme {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id =
        ns3::TypeId("EveryNth")
            .SetParent<MarkingScheme>()
            .AddConstructor<EveryNth>()
            .AddAttribute("N", "", ns3::UintegerValue(1), ns3::MakeUintegerAccessor(&EveryNth::n_),
                          ns3::MakeUintegerChecker<uint32_t>());
    return id;
  }
  bool should_mark(Time /*now*/, const Packet& /*packet*/, const QueueState& /*queue*/,
                   RandomStream& /*draws*/) override {
    return ++seen_ % n_ == 0;
  }

 private:
  uint32_t n_ = 1;
  uint32_t seen_ = 0;
};
NS_OBJECT_ENSURE_REGISTERED(EveryNth);

class FixedHop final : public sim::LoadBalancingScheme {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id = ns3::TypeId("FixedHop")
                                      .SetParent<LoadBalancingScheme>()
                                      .AddConstructor<FixedHop>()
                                      .AddAttribute("Hop", "", ns3::UintegerValue(0),
                                                    ns3::MakeUintegerAccessor(&FixedHop::hop_),
                                                    ns3::MakeUintegerChecker<uint32_t>());
    return id;
  }
  size_t choose(Time /*now*/, const Packet& /*packet*/,
                std::span<const sim::NextHop> /*hops*/) override {
    return hop_;
  }

 private:
  uint32_t hop_ = 0;
};
NS_OBJECT_ENSURE_REGISTERED(FixedHop);

constexpr const char* kAcrossThreeSpines = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 3, hosts_per_leaf: 3}
workloads: [{kind: all-to-all, size: 120KB}])";

TEST(Ns3Schemes, AMarkingSchemeDecidesEvenAtAnEmptyQueue) {
  for (const bool by_attribute : {false, true}) {
    Ns3Program program(kOneFlow);
    by_attribute
        ? ns3::Config::Set("/NodeList/*/DeviceList/*/$weir::SwitchDevice/Marking",
                           ns3::StringValue("EveryNth[N=50]"))
        : program.fabric.set_marking(ns3::ObjectFactory("EveryNth", "N", ns3::UintegerValue(50)));
    const uint64_t packets = (1'000'000 + 4095) / 4096;
    EXPECT_EQ(program.run().fabric.ecn_marks, packets / 50);
  }
}

TEST(Ns3Schemes, ALoadBalancerPicksTheSpine) {
  for (const bool by_attribute : {false, true}) {
    Ns3Program program(kAcrossThreeSpines);
    by_attribute ? ns3::Config::Set("/NodeList/*/$weir::FabricSwitch/LoadBalancer",
                                    ns3::StringValue("FixedHop[Hop=2]"))
                 : program.fabric.set_load_balancer(
                       ns3::ObjectFactory("FixedHop", "Hop", ns3::UintegerValue(2)));
    std::array<int, 3> frames{};
    for (size_t spine = 0; spine < frames.size(); ++spine) {
      program.trace<const Packet&>("/Names/spine" + std::to_string(spine) + "/DeviceList/*/Rx",
                                   [&, spine](const Packet& /*packet*/) { ++frames[spine]; });
    }
    EXPECT_EQ(program.run().failure, "");
    EXPECT_THAT(frames, testing::ElementsAre(0, 0, testing::Gt(0)));
  }
}

TEST(Ns3Schemes, ALoadBalancersBadAnswerIsNamed) {
  const Ns3LosesAnEvent excused;
  Ns3Program program(kAcrossThreeSpines);
  program.fabric.set_load_balancer(ns3::ObjectFactory("FixedHop", "Hop", ns3::UintegerValue(3)));
  EXPECT_THAT(input_error_of([&] { program.run(); }),
              testing::ContainsRegex("FixedHop chose hop 3 at leaf.*from 0 to 2"));
}

TEST(Ns3Schemes, OneThatCouldHaveNoEffectIsRefused) {
  Ns3Program program(kAcrossThreeSpines, {"switching=scheduled", "transport.kind=tcp"});
  sim::FabricHelper& fabric = program.fabric;
  EXPECT_THAT(input_error_of([&] { fabric.set_marking(ns3::ObjectFactory("EveryNth")); }),
              HasSubstr("no class of the scenario uses ECN"));
  EXPECT_THAT(input_error_of([&] { fabric.set_load_balancer(ns3::ObjectFactory("FixedHop")); }),
              HasSubstr("a scheduled fabric"));
  EXPECT_THAT(input_error_of([&] { fabric.set_marking(ns3::ObjectFactory("FixedHop")); }),
              HasSubstr("makes no weir::MarkingScheme"));
}

}  // namespace
}  // namespace weir::test
