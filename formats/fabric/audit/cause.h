// One thing that is set wrong, and all that follows from it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

// What a setting bears on.
enum class Aspect : uint8_t { link, maps, pfc, ecn, scheduling, buffer, pool, watchdog };
using Aspects = std::set<Aspect>;

struct Cause {
  size_t device;
  Aspects aspects;
  std::string_view link_field;   // if it is one of those
  std::vector<Location> places;  // of what is wrong
  Finding finding;               // with no ports, if it is of the whole switch
  std::string evidence{};        // how it differs from its peers
  bool has_symptom = false;
};

class Causes {
 public:
  explicit Causes(size_t switches) : by_device_(switches) {}

  Cause& add(Cause cause) { return by_device_[cause.device].emplace_back(std::move(cause)); }
  std::vector<Cause>& of(size_t device) { return by_device_[device]; }
  // Null if none of these aspects is at the port. An empty port stands for any.
  Cause* find(size_t device, const std::string& port, const Aspects& aspects,
              std::string_view link_field = "");
  // One whose rows have this place.
  Cause* find_at(size_t device, const Location& where);

 private:
  std::vector<std::vector<Cause>> by_device_;
};

// A cause is told by its worst symptom, and keeps its own place and fix.
void explain(Cause& cause, const Finding& symptom);

// Each switch's findings stay apart, unless many switches have one alike.
std::vector<Finding> join_like_findings(std::vector<Finding> findings, size_t switches);

}  // namespace weir::formats::fabric
