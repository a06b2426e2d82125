#pragma once

#include <chrono>

#include "weir/agent/host_programs.h"
#include "weir/agent/trace/bcc_program.h"
#include "weir/core/immovable.h"

struct ring_buffer;

namespace weir::agent {

struct TraceRequest {
  enum class Output : uint8_t { counts, events, histogram };

  HostPrograms::MapIds maps;
  std::map<std::string, Priority> classes;
  uint32_t kinds = 0;  // a bit for each weir_event_kind
  std::string filter;
  Output output = Output::events;
  std::string value;  // of a histogram
};

// Of one kind of event. They are counted in the kernel, so none is missing even if the ring
// overflows.
struct Tally {
  uint64_t count = 0;
  uint64_t not_shown = 0;
  std::array<uint64_t, 65> by_bit_width{};
};

// Puts a program of the user's behind a running agent's. It has a short lease, so that it stops
// costing anything even if this process is killed.
class Tracer : Immovable {
 public:
  using Listener = std::function<void(const weir_event&)>;

  Tracer(const TraceRequest& request, Listener listener);
  ~Tracer() { stop(); }

  // Hands the listener what has come, for about this long.
  void run_for(std::chrono::milliseconds time);
  // The listener then gets the rest.
  std::array<Tally, WEIR_EVENT_KINDS> finish();
  // Whether the lease ever ran out, as when nothing read the output.
  bool has_gaps() const { return has_gaps_; }

 private:
  void renew();
  void stop();

  Listener listener_;
  os::Fd slot_;
  Mapping<weir_shared> shared_;
  BccProgram program_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  uint64_t lease_ = 0;
  uint32_t events_left_ = 0;  // before the lease is looked at again
  bool has_gaps_ = false;
};

}  // namespace weir::agent
