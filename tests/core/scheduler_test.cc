#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <deque>
#include <tuple>

#include "weir/core/engine/channel.h"
#include "weir/core/engine/native_engine.h"
#include "weir/core/error.h"
#include "weir/core/random.h"

namespace weir {
namespace {

// When, from which source, and that source's how-manyth.
using Seen = std::tuple<int64_t, uint32_t, uint32_t>;

// Answers each event with packets and timers at random. Times are coarse, so that many coincide.
class Chatterer {
 public:
  static constexpr uint32_t kNodes = 5;

  Chatterer(Engine& engine, uint64_t seed, std::vector<Seen>& reports)
      : node(engine.add_node(kNodes)), draws_(seed, Draw::loss, node.index()), reports_(reports) {
    for (uint32_t port = 0; port < kNodes; ++port) {
      Source& source = sources_.emplace_back(*this, 1 + port);
      node.add_port(source, source);
      channels.emplace_back(node);
    }
  }

  void act(Time now) {
    for (uint64_t more = 1 + draws_.below(2); more > 0 && made_ < 400; --more) {
      const Time wait = 100_ns * static_cast<int64_t>(draws_.below(30));
      if (draws_.chance(0.01)) {
        node.schedule(now + 1_s * static_cast<int64_t>(draws_.below(100'000)),
                      sources_.emplace_back(*this, 0, made_++));
      } else if (draws_.chance(0.3)) {
        node.schedule(now + 100_ns + wait, sources_.emplace_back(*this, 0, made_++));
      } else {
        const size_t to = draws_.below(kNodes);
        last_arrivals_[to] = std::max(last_arrivals_[to], now + 1_us + wait);
        channels[to].send(last_arrivals_[to], {.handle = made_++});
      }
    }
    if (!draws_.chance(0.1)) return;
    node.report(now, [this, number = made_](Time at) {
      reports_.emplace_back(at.count(), node.index(), number);
    });
  }
  uint32_t made() const { return made_; }

  Scheduler& node;
  std::deque<Channel> channels;
  std::vector<Seen> seen;

 private:
  struct Source final : PacketSink, Event {
    Source(Chatterer& own, uint32_t number, uint32_t place = 0)
        : owner(own), id(number), sequence(place) {}
    void arrive(Time now, const Packet& packet) override { see(now, packet.handle); }
    void fire(Time now) override { see(now, sequence); }
    void see(Time now, uint32_t place) {
      owner.seen.emplace_back(now.count(), id, place);
      owner.act(now);
    }

    Chatterer& owner;
    uint32_t id;
    uint32_t sequence;
  };

  RandomStream draws_;
  std::vector<Seen>& reports_;
  std::deque<Source> sources_;
  std::array<Time, kNodes> last_arrivals_{};
  uint32_t made_ = 0;
};

// What each node saw, and then what the coordinator did.
std::vector<std::vector<Seen>> chatter(uint64_t seed, unsigned threads, bool has_windows) {
  NativeEngine engine(Threads::exactly(threads));
  if (!has_windows) engine.run_instant_by_instant();
  std::vector<Seen> reports;
  std::deque<Chatterer> nodes;
  for (uint32_t i = 0; i < Chatterer::kNodes; ++i) nodes.emplace_back(engine, seed, reports);
  for (Chatterer& from : nodes) {
    for (Chatterer& to : nodes)
      from.channels[to.node.index()].connect(to.node, from.node.index(), 1_us);
  }
  for (Chatterer& each : nodes) each.act(Time());
  engine.run_until(kNever);
  std::vector<std::vector<Seen>> all;
  int64_t unseen = 0;
  for (const Chatterer& each : nodes)
    unseen += each.made() - std::ssize(all.emplace_back(each.seen));
  RC_ASSERT(unseen == 0);
  all.push_back(reports);
  return all;
}

RC_GTEST_PROP(Scheduler, KeepsTheOrderOfTimeSourceAndSequenceHoweverItIsRun, (uint64_t seed)) {
  const std::vector<std::vector<Seen>> by_instants = chatter(seed, 1, false);
  for (const std::vector<Seen>& seen : by_instants) RC_ASSERT(std::ranges::is_sorted(seen));
  for (const unsigned threads : {1, 3}) RC_ASSERT(chatter(seed, threads, true) == by_instants);
}

struct Action final : Event {
  explicit Action(std::function<void(Time)> what) : act(std::move(what)) {}
  void fire(Time now) override { act(now); }

  std::function<void(Time)> act;
};

void expect_assertion(NativeEngine& engine, const std::string& condition) {
  EXPECT_THAT([&] { engine.run_until(kNever); },
              ::testing::ThrowsMessage<RunError>(::testing::HasSubstr(condition)));
}

TEST(Scheduler, RefusesAnEventInThePast) {
  NativeEngine engine;
  Scheduler& node = engine.add_node(0);
  Action back([&](Time now) { node.schedule(now - 1_ns, back); });
  node.schedule(1_us, back);
  expect_assertion(engine, "at >= now_");
}

TEST(Scheduler, RefusesACallFromAnotherNode) {
  NativeEngine engine;
  Scheduler& node = engine.add_node(0);
  Scheduler& other = engine.add_node(0);
  Action nothing([](Time /*now*/) {});
  Action reach([&](Time now) { other.schedule(now + 1_ms, nothing); });
  node.schedule(1_us, reach);
  expect_assertion(engine, "!are_nodes_running_");
}

TEST(NativeEngine, ReportsTheEarliestErrorOfAWindow) {
  for (const unsigned threads : {1, 2}) {
    NativeEngine engine(Threads::exactly(threads));
    Action failure([](Time now) { throw RunError("at " + to_string(now)); });
    for (const Time at : {3_us, 1_us, 2_us}) engine.add_node(0).schedule(at, failure);
    expect_assertion(engine, "at 1us");
  }
}

}  // namespace
}  // namespace weir
