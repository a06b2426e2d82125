// What a controller makes of one round of telemetry.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/telemetry/telemetry.h"

namespace weir {

enum class Outcome : uint8_t {
  applied,
  shadow,   // proposed only: in shadow mode, or outside the canary switches
  refused,  // by a guard
  lost,     // the write did not get through
};
inline constexpr std::array<std::string_view, 4> kOutcomeNames{"applied", "shadow", "refused",
                                                               "lost"};

// Each change carries the sample that it rests on.
struct ThresholdChange {
  QueueSample seen;
  Thresholds after;
  std::string reason;
  Outcome outcome = Outcome::applied;
  Time at{};  // when it takes effect
};

struct FlowChange {
  FlowSample seen;
  Path path{};    // empty: it stays on its own
  Rate limit{};   // a ceiling over rate control; 0: none
  Rate resume{};  // the rate from which rate control goes on; 0: its own
  std::string reason{};
  Outcome outcome = Outcome::applied;
  Time at{};
  bool unpins = false;  // from `path`, so that its hash decides again

  bool moves() const { return !path.empty(); }
  bool paces() const { return limit != seen.limit || resume != Rate(); }
};

// Nothing, for either, is the policy's own.
struct NicChange {
  NodeId host = 0;
  std::optional<DcqcnTuning> before{};
  std::optional<DcqcnTuning> after{};
  std::string reason{};
  Outcome outcome = Outcome::applied;
  Time at{};
};

// What the learning tuner has found or decided, in words.
struct Remark {
  Time at;
  std::string text;
};

struct Alert {
  enum class Kind : uint8_t {
    slow_receiver,
    storm,
    deadlock,
    no_marks,
    stale,
    read_back,
    headroom,
    tuner
  };

  Time at;
  Kind kind;
  bool raised;  // or else cleared
  std::string text;
};
inline constexpr std::array<std::string_view, 8> kAlertNames{
    "slow_receiver", "storm", "deadlock", "no_marks", "stale", "read_back", "headroom", "tuner"};

struct Plan {
  std::vector<ThresholdChange> thresholds;
  std::vector<FlowChange> flows;
  std::vector<Alert> alerts;
  std::vector<NicChange> nics{};
  std::vector<Remark> remarks{};

  bool has_changes() const { return !thresholds.empty() || !flows.empty() || !nics.empty(); }
  // For when none of its writes can get through.
  void lose() {
    for (ThresholdChange& change : thresholds) lose(change.outcome);
    for (FlowChange& change : flows) lose(change.outcome);
    for (NicChange& change : nics) lose(change.outcome);
  }
  static void lose(Outcome& outcome) {
    if (outcome == Outcome::applied) outcome = Outcome::lost;
  }
};

}  // namespace weir
