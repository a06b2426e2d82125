#pragma once

#include "weir/agent/trace/tracer.h"

namespace weir::cli {

// What `weir trace` prints: text, or a JSON object a line.
class TraceView {
 public:
  TraceView(const agent::TraceRequest& request, bool is_json);

  void print_heading() const;
  void print_event(const weir_event& event) const;
  void print_counts(const std::array<agent::Tally, WEIR_EVENT_KINDS>& tallies) const;

 private:
  std::string class_of(const weir_event& event) const;

  const agent::TraceRequest& request_;
  bool is_json_;
  std::chrono::nanoseconds boot_time_;  // since 1970
};

}  // namespace weir::cli
