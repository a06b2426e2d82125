#pragma once

#include <utility>

#include "weir/core/workload/pattern.h"

namespace weir {

class CommandPattern final : public Pattern {
 public:
  explicit CommandPattern(Commands commands) : commands_(std::move(commands)) {}

  WorkloadGraph build() const override { return {}; }
  PatternSize bounds() const override { return {}; }
  PatternTraits traits() const override { return {.only_writes = false, .is_of_programs = true}; }
  const Commands* commands() const override { return &commands_; }

 private:
  Commands commands_;
};

}  // namespace weir
