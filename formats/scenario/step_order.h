#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "weir/core/workload/script.h"
#include "weir/formats/keys/setting.h"

namespace weir::formats {

// Gives the steps of one list of a `program` their streams, labels and what they wait for.
class StepOrder {
 public:
  explicit StepOrder(Script& script) : script_(script) {}

  // `usual_stream` is for a call that names none. `overlap` is null for compute.
  void add(const Setting& item, Task task, const std::string& usual_stream,
           const keys::Key<bool>* overlap);

 private:
  struct Name {
    uint32_t label;
    uint32_t last_step;
  };

  StreamId stream_called(const std::string& name);
  uint32_t step_called(const Setting& name) const;
  void wait_for(uint32_t earlier, Task& task) const;

  Script& script_;
  std::optional<uint32_t> awaited_;  // the last step that holds up those after it
  std::unordered_map<std::string, StreamId> streams_;
  std::unordered_map<std::string, Name> names_;
};

}  // namespace weir::formats
