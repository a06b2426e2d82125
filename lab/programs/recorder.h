#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "weir/core/results/result.h"
#include "weir/lab/programs/frame_log.h"
#include "weir/verbs/device/observer.h"

namespace weir::lab {

// Notes what the programs of each workload post, and what they had learnt by then.
class Recorder final : public verbs::Observer {
 public:
  explicit Recorder(const Scenario& scenario) : scenario_(scenario) {}

  void begin(Time now, size_t workload) { workloads_[workload].began = now; }
  void end(Time now, size_t workload) { workloads_.at(workload).ended = now; }

  void opened(const verbs::Route& route, const QueuePairSpec& spec) override;
  uint64_t posted(Time now, verbs::ProgramId program, const verbs::Route& route,
                  const Message& message) override;
  uint64_t arrived(Time now, const verbs::Route& route, uint32_t message) override;
  void completed(Time now, uint64_t request) override;
  void failed(const verbs::Route& route, ibv_wc_status status) override;
  void polled(verbs::ProgramId program, verbs::Outcome outcome) override;
  void written(verbs::ProgramId program, uint64_t request) override;
  // A frame counts for the first of the workloads that are running.
  void frame_sent(Time now, const GuestFrame& frame);
  void frame_forwarded(const Packet& packet, PortId egress);

  std::vector<FlowResult> flows_of(size_t workload) const;
  // Up to `now`. Nothing if it has too many requests.
  std::optional<Recording> recording_of(size_t index, Time now) const;
  // What its recording lacks.
  std::vector<std::string> warnings_of(size_t index) const;
  // Empty if none of its requests has failed.
  std::string first_error_of(size_t workload) const { return workloads_.at(workload).first_error; }
  // Whether a workload that is running has posted anything.
  bool has_running_traffic() const;
  // Of any workload's messages.
  uint64_t posts_and_arrivals() const { return posts_and_arrivals_; }

 private:
  struct Noted {
    Recording::Request request;
    Time posted;
    Time arrived = kNever;
    Time done = kNever;
  };
  struct Poster {
    uint32_t number;
    // A queue pair's events come in order, so the latest of each kind stands for the rest.
    std::map<std::pair<QpId, bool>, uint32_t> learnt{};
    std::optional<uint32_t> last_write{};
  };
  struct Workload {
    Time began;
    Time ended = kNever;
    std::vector<Recording::Connection> connections;
    std::vector<Noted> requests;
    uint64_t posts = 0;
    std::map<verbs::ProgramId, Poster> programs;
    std::map<std::pair<QpId, bool>, FlowResult> flows;  // a queue pair's READs have their own
    std::map<NodeId, FrameLog::Anchor> last_events;     // by host
    FrameLog frames;
    bool has_outside_peers = false;
    std::string first_error;
  };
  // The messages from one queue pair to another.
  struct Stream {
    size_t workload;
    QpId qp;
    uint32_t posted = 0;
    std::deque<std::pair<uint32_t, uint64_t>> under_way{};  // its number for each, and the request
  };
  using StreamKey = std::array<uint32_t, 4>;  // the sender's address and number, and the receiver's
  // What a request adds to its flow when it ends.
  struct Load {
    FlowResult* flow;
    Bytes size;
    bool is_datagram;
  };

  Noted* find(uint64_t request);
  Poster* poster_of(verbs::ProgramId program, uint64_t request);
  void note(Time now, uint64_t request, bool is_arrival);
  void unload(Time now, uint64_t request, bool is_arrival);

  const Scenario& scenario_;
  std::map<size_t, Workload> workloads_;
  std::map<StreamKey, Stream> streams_;
  std::unordered_map<uint64_t, Load> loads_;
  uint64_t posts_and_arrivals_ = 0;
};

}  // namespace weir::lab
