#include "weir/agent/switch/switch_agent.h"

#include <cstdio>
#include <deque>

#include "weir/agent/switch/pin_table.h"
#include "weir/core/immovable.h"
#include "weir/formats/counters/messages.h"
#include "weir/json/message_reader.h"
#include "weir/os/wait.h"
#include "weir/service/json_rpc.h"
#include "weir/service/net/server.h"
#include "weir/service/switch_calls.h"

namespace weir::agent {
namespace {

using service::json_rpc::only_argument;

// The longest that a pin outlives its next hop, beyond SONiC's own delay.
constexpr std::chrono::milliseconds kSwitchTick{50};
constexpr size_t kLongestSwitchCall = size_t{1} << 20U;
constexpr size_t kComplaintsKept = 16;

void say(std::string_view line) { std::fputs(fmt::format("{}\n", line).c_str(), stderr); }

class SwitchAgent : Immovable {
 public:
  explicit SwitchAgent(const SwitchAgentOptions& options)
      : writes_(options.writes),
        redis_(options.redis),
        reader_(redis_, options.sflow_port),
        thresholds_(redis_, reader_, options.confirm_within, complainer()),
        pins_(redis_, reader_, options.confirm_within, complainer()),
        dispatcher_({method(switch_calls::kDescribe, service::Access::read, &SwitchAgent::describe),
                     method(switch_calls::kRead, service::Access::read, &SwitchAgent::read),
                     method(switch_calls::kWrite, service::Access::write, &SwitchAgent::write)},
                    say),
        server_(options.tls) {
    const auto [address, why_read_only] =
        server_.serve_rpc(options.listen, kLongestSwitchCall, dispatcher_);
    if (!writes_) say("changes are only proposed; --write lets them through");
    if (why_read_only) say(fmt::format("calls can only read: {}", *why_read_only));
    say("listening on " + address);
  }

  [[noreturn]] void run() {
    for (;;) {
      os::throw_if_interrupted();
      tend();
      server_.run_for(kSwitchTick);
    }
  }

 private:
  Complain complainer() {
    return [this](const std::string& text) {
      say(text);
      if (complaints_.size() == kComplaintsKept) complaints_.pop_front();
      complaints_.emplace_back(++complaint_count_, text);
    };
  }

  service::Dispatcher::Method method(const char* name, service::Access access,
                                     Json (SwitchAgent::*handler)(const MessageReader&)) {
    return {name, access, [this, handler](const Json& params, const service::Caller& /*caller*/) {
              return (this->*handler)(MessageReader(only_argument(params)));
            }};
  }

  void tend() {
    reader_.take_samples();
    std::string trouble;
    try {
      reader_.tables();
      if (writes_) pins_.tend();
      thresholds_.tend();
    } catch (const RunError& error) {
      trouble = error.what();
    }
    if (std::exchange(trouble_, trouble).empty() != trouble.empty())
      say(trouble.empty() ? "the switch's databases are back" : trouble);
  }

  Json describe(const MessageReader& /*call*/) {
    return formats::counters::encode(reader_.tables().description());
  }

  Json read(const MessageReader& call) {
    PriorityMask priorities = call.allow_keys({"priorities"}).has("priorities") ? 0 : UINT8_MAX;
    for (const uint32_t priority : call.indices("priorities", kPriorities))
      priorities |= mask_of(static_cast<Priority>(priority));
    Json reading = formats::counters::encode(reader_.read(priorities));
    reading["layout"] = reader_.tables().description().layout();
    reading["complaints"] = complaints_;
    return reading;
  }

  // One change that is refused does not hold up the others.
  Json write(const MessageReader& call) {
    call.allow_keys({"thresholds", "pins"});
    thresholds_.forget_listing();
    Json outcomes{{"thresholds", Json::array()}, {"pins", Json::array()}};
    for (const auto& [list, carry_out] : {std::pair("thresholds", &SwitchAgent::write_thresholds),
                                          std::pair("pins", &SwitchAgent::write_pin)}) {
      for (const Json& change : call.list(list)) {
        std::string outcome = writes_ ? switch_calls::kWritten : switch_calls::kProposed;
        try {
          (this->*carry_out)(MessageReader(change));
        } catch (const Error& error) {
          outcome = error.what();
        }
        constexpr size_t kLongestLogged = 300;
        say(fmt::format("{}: {}", dump(change).substr(0, kLongestLogged), outcome));
        outcomes[list].push_back(outcome);
      }
    }
    return outcomes;
  }

  void write_thresholds(const MessageReader& change) {
    change.allow_keys({"port", "priority", "apart_from", "before", "after"});
    thresholds_.write(
        {change.text("port"), static_cast<Priority>(change.index("priority", kPriorities)),
         static_cast<PriorityMask>(change.index("apart_from", UINT8_MAX + 1)),
         formats::counters::decode_thresholds(change.at("before")),
         formats::counters::decode_thresholds(change.at("after"))},
        !writes_);
  }

  void write_pin(const MessageReader& change) {
    constexpr size_t kAddresses = size_t{1} << 32U;
    change.allow_keys({"source", "destination", "udp_source_port", "port"});
    const FlowKey flow{change.index("source", kAddresses), change.index("destination", kAddresses),
                       static_cast<uint16_t>(change.index("udp_source_port", UINT16_MAX + 1))};
    if (change.has("port")) {
      pins_.pin(flow, change.text("port"), !writes_);
    } else if (writes_) {
      pins_.release(flow);
    }
  }

  bool writes_;
  Redis redis_;
  SwitchReader reader_;
  ThresholdWriter thresholds_;
  PinTable pins_;
  service::Dispatcher dispatcher_;
  service::Server server_;
  std::string trouble_;
  uint64_t complaint_count_ = 0;
  std::deque<std::pair<uint64_t, std::string>> complaints_;
};

}  // namespace

void run_switch_agent(const SwitchAgentOptions& options) {
  try {
    SwitchAgent(options).run();
  } catch (const os::Interrupted&) {
    // A signal is how a daemon is meant to end.
  }
}

}  // namespace weir::agent
