// A NIC's tuning, as controllers and agents tell each other of it. Null is the policy's own.
#pragma once

#include "weir/core/config/dcqcn_tuning.h"
#include "weir/json/message_reader.h"

namespace weir {

inline Json encode_tuning(const std::optional<DcqcnTuning>& tuning) {
  if (!tuning) return nullptr;
  return {{"additive_step_bps", tuning->additive_step.count()},
          {"hyper_step_bps", tuning->hyper_step.count()},
          {"increase_period_us", to_us(tuning->increase_period)},
          {"gain", tuning->gain},
          {"alpha_period_us", to_us(tuning->alpha_period)}};
}

// Of the member `key`. Throws RunError.
inline std::optional<DcqcnTuning> decode_tuning(const MessageReader& message, const char* key) {
  if (!message.has(key)) return std::nullopt;
  const MessageReader in(message.at(key));
  in.allow_keys(
      {"additive_step_bps", "hyper_step_bps", "increase_period_us", "gain", "alpha_period_us"});
  const auto within = [&](const char* name, double least, double most) {
    return MessageReader::checked(name, in.at(name), least, most);
  };
  const auto step = [&](const char* name) { return Rate(std::llround(within(name, 0, 1.6e12))); };
  const auto period = [&](const char* name) {
    return Time(std::llround(1e6 * within(name, 0.1, 1e6)));
  };
  return DcqcnTuning{step("additive_step_bps"), step("hyper_step_bps"),
                     period("increase_period_us"), within("gain", 0.0001, 1),
                     period("alpha_period_us")};
}

}  // namespace weir
