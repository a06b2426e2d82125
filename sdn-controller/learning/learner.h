#pragma once

#include <deque>

#include "weir/sdn-controller/learning/judge.h"
#include "weir/sdn-controller/learning/path_pins.h"
#include "weir/sdn-controller/learning/settings_writer.h"
#include "weir/sdn-controller/tuners/tuner.h"

namespace weir::sdn {

// A training job repeats itself for hours. So this tuner measures it, tries one change, measures
// again, and keeps the change or takes it back. docs/reference/controller.md gives the rules.
class Learner final : public Tuner {
 public:
  explicit Learner(const FabricView& view);

  void propose(const Telemetry& telemetry, Plan& plan) override;

 private:
  enum class Phase : uint8_t {
    measuring,    // the job as it is
    remeasuring,  // between two trials
    applying,     // a trial's change
    trying,
    resting,
  };
  struct Candidate {
    enum class Lever : uint8_t { paths, dcqcn, alpha, ecn };

    Lever lever;
    double factor = 1;                   // of alpha or the ECN thresholds
    std::optional<NamedTuning> dcqcn{};  // nothing: the policy's own
  };

  void end_step(Plan& plan);
  void measure_anew(Phase phase, size_t steps_to_settle);
  void take_as_base();
  void begin_trials(Plan& plan);
  void begin_next_trial(Plan& plan);
  // What it has put on trial; nothing if the candidate cannot help.
  std::optional<std::string> put_on_trial(const Candidate& candidate, Plan& plan);
  void await_change(Plan& plan);
  void judge_trial(Plan& plan);
  void keep(const std::string& why, Plan& plan);
  void take_back(const std::string& why, Plan& plan);
  void abandon_trial(const std::string& why, Plan& plan);
  void watch_for_change(Plan& plan);
  void say(Plan& plan, std::string text) const { plan.remarks.push_back({now_, std::move(text)}); }
  bool is_on_trial() const { return phase_ == Phase::applying || phase_ == Phase::trying; }

  const FabricView& view_;
  Cadence cadence_;
  SettingsWriter writer_;
  PathPins pins_;
  Time now_;
  Phase phase_ = Phase::measuring;
  size_t steps_to_settle_ = 1;
  int blind_rounds_ = 0;
  bool knows_nics_ = false;
  Measurement latest_;
  std::optional<Measurement> base_;  // under what is kept
  Settings kept_;
  Settings tried_;
  std::deque<Candidate> agenda_;
  Candidate candidate_{};
  Time tried_at_;
  SettingsWriter::Progress progress_;  // of the lever on trial
  Time rests_since_;
  bool was_healthy_ = false;
  bool is_base_rough_ = false;
  // It was taken while flows that had been moved were regaining their rates.
  bool is_base_low_ = false;
};

}  // namespace weir::sdn
