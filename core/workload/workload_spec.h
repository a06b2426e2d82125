#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "weir/core/workload/pattern.h"

namespace weir {

struct WorkloadSpec {
  std::string name;
  std::shared_ptr<const Pattern> pattern;
  ClassId traffic_class = 0;
  Time start{};                   // from 0, or from the end of `after`
  uint32_t iterations = 1;        // each begins when all of the one before is acknowledged
  std::optional<size_t> after{};  // an earlier workload
  bool pxn = true;  // a message to another rail crosses the fast domain, and not the spines
  // The workloads of a size sweep share its name, and their paths.
  std::string sweep{};
  // On a real cluster, in GB/s by size. Of a sweep, the first workload has them all.
  std::map<Bytes, double> measured_busbw{};
};

}  // namespace weir
