// Whether a setting on trial is to stay.
#pragma once

#include "weir/sdn-controller/learning/measurement.h"

namespace weir::sdn {

struct Judgement {
  bool keeps;
  std::string why;
};

// Whether more steps would make it little better to compare with.
bool is_precise(const Measurement& measurement);

// Nothing while it takes more steps to tell.
std::optional<Judgement> judge(const Measurement& trial, const Measurement& base);

// How the job differs, if it is no longer the one that `base` measured under the same setting.
std::optional<std::string> find_change(const Measurement& latest, const Measurement& base);
// The same under another setting, which may well change its speed.
std::optional<std::string> find_other_hosts(const Measurement& latest, const Measurement& base);

}  // namespace weir::sdn
