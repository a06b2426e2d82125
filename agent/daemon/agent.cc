#include "weir/agent/daemon/agent.h"

#include <systemd/sd-daemon.h>

#include <algorithm>
#include <set>

#include "weir/agent/daemon/api/metrics.h"
#include "weir/agent/daemon/api/pair_calls.h"
#include "weir/agent/daemon/api/status.h"
#include "weir/agent/daemon/nic/attach.h"
#include "weir/agent/daemon/nic/counter_watch.h"
#include "weir/agent/daemon/nic/detach.h"
#include "weir/agent/daemon/policy/rate_limits.h"
#include "weir/agent/daemon/process/command_name.h"
#include "weir/agent/daemon/process/log.h"
#include "weir/agent/daemon/process/signals.h"
#include "weir/agent/hardware/dcqcn_files.h"
#include "weir/agent/hardware/rdma_counters.h"
#include "weir/json/dcqcn_tuning.h"
#include "weir/service/agent_calls.h"
#include "weir/service/dispatcher.h"
#include "weir/service/json_rpc.h"
#include "weir/service/net/server.h"

namespace weir::agent {
namespace {

using service::json_rpc::only_argument;

// The longest that a new Soft-RoCE queue pair goes without rate control.
constexpr std::chrono::milliseconds kPairingTick{10};
constexpr std::chrono::seconds kRepairTick{1};
constexpr size_t kLongestCall = size_t{4} << 20U;

class Agent : Immovable {
 public:
  explicit Agent(const Options& options)
      : sysfs_(options.sysfs),
        folder_(options.state_folder),
        policies_(options, folder_.state().policy),
        in_force_(policies_.policy()),
        dispatcher_(methods(), [](std::string_view line) { log_line("{}", line); }),
        server_(options.tls) {
    // First, so that a bad address leaves the interfaces alone.
    const std::vector<std::string> addresses = listen(options);
    nics_ = attach_all(in_force_, options, folder_, [this] { save(); });
    limits_.clear(nics_);
    save_policy();
    for (const ManagedNic& nic : nics_) {
      counter_watches_.emplace_back(nic);
      log_line("{}: enforcing {}, with the pacer {}", nic.name(), policies_.text().name,
               kPacerNames.at(static_cast<size_t>(nic.pacer_in_use())));
    }
    log_problems();
    for (const std::string& address : addresses) log_line("{}", address);
  }

  void run() {
    ::sd_notify(0, "READY=1");
    for (auto next_repair = std::chrono::steady_clock::now() + kRepairTick; !is_detached_;) {
      const SignalAction action = poll_signals();
      if (action == SignalAction::stop) break;
      if (action == SignalAction::reload) reload();
      if (limits_.has_expired()) clear_limits("were not renewed");
      for (ManagedNic& nic : nics_) nic.pair_new_queue_pairs();
      if (std::chrono::steady_clock::now() >= next_repair) {
        repair();
        next_repair = std::chrono::steady_clock::now() + kRepairTick;
      }
      server_.run_for(kPairingTick);
    }
    if (is_detached_) return server_.run_for(kPairingTick);  // for the answer to go out
    clear_limits("end with the agent");
    log_line("stopping; the policy stays in force until `{} detach`", command_name());
  }

 private:
  using Caller = service::Caller;

  std::vector<std::string> listen(const Options& options) {
    std::vector<std::string> messages;
    if (options.metrics) {
      const service::HttpRoutes routes{{"/metrics", [this] { return metrics(); }},
                                       {"/healthz", [this] { return health(); }}};
      messages.push_back("metrics on " + server_.serve_http(*options.metrics, routes));
    }
    const auto serve = [&](const std::string& address, bool is_own_socket) {
      const auto [bound, why_read_only] =
          server_.serve_rpc(address, kLongestCall, dispatcher_, is_own_socket);
      messages.push_back("listening on " + bound);
      if (why_read_only)
        messages.push_back(fmt::format("calls there can only read: {}", *why_read_only));
    };
    if (options.listen) serve(*options.listen, false);
    serve(socket_address(options.state_folder), true);
    return messages;
  }

  std::vector<service::Dispatcher::Method> methods() {
    using service::Access;
    const auto call = [this](const char* method, Access access,
                             Json (Agent::*handler)(const Json&, const Caller&)) {
      return service::Dispatcher::Method{method, access,
                                         [this, handler](const Json& params, const Caller& caller) {
                                           if (is_detached_)
                                             throw RunError("the agent has detached");
                                           return (this->*handler)(params, caller);
                                         }};
    };
    return {call(agent_calls::kStatus, Access::read, &Agent::handle_status),
            call(agent_calls::kTelemetry, Access::read, &Agent::handle_telemetry),
            call(agent_calls::kNic, Access::read, &Agent::handle_nic),
            call(agent_calls::kDcqcn, Access::write, &Agent::handle_dcqcn),
            call(agent_calls::kPolicy, Access::write, &Agent::handle_policy),
            call(agent_calls::kPace, Access::write, &Agent::handle_pace),
            call(agent_calls::kPair, Access::write, &Agent::handle_pair),
            call(agent_calls::kUnpair, Access::write, &Agent::handle_unpair),
            call(agent_calls::kDetach, Access::shutdown, &Agent::handle_detach)};
  }

  Json handle_status(const Json& /*params*/, const Caller& /*caller*/) { return status(); }

  Json handle_telemetry(const Json& /*params*/, const Caller& /*caller*/) {
    return telemetry_of(policies_, in_force_, nics_);
  }

  Json handle_nic(const Json& /*params*/, const Caller& /*caller*/) {
    Json counters = Json::object();
    for (const ManagedNic& nic : nics_)
      counters[nic.name()] = read_rdma_counters(sysfs_, nic.name());
    return {{"dcqcn", encode_tuning(tuning_)}, {"hw_counters", counters}};
  }

  Json handle_dcqcn(const Json& params, const Caller& caller) {
    const std::optional<DcqcnTuning> before = tuning_;
    tune(decode_tuning(MessageReader(only_argument(params)).allow_keys({"dcqcn"}), "dcqcn"));
    for (const ManagedNic& nic : nics_) {
      const auto drift = std::ranges::find_if(
          nic.hardware().drift(), [](const std::string& text) { return is_file_setting(text); });
      if (drift == nic.hardware().drift().end() || !tuning_) continue;
      const std::string refusal = fmt::format("{} did not take it: {}", nic.name(), *drift);
      tune(before);
      throw RunError(refusal);
    }
    log_line("DCQCN now has {}, from {}",
             tuning_ ? describe(*tuning_) : "the policy's own parameters", caller.name);
    return Json::object();
  }

  void tune(const std::optional<DcqcnTuning>& tuning) {
    tuning_ = tuning;
    enforce();
    for (ManagedNic& nic : nics_) nic.set_hardware();
  }

  Json handle_pair(const Json& params, const Caller& /*caller*/) {
    pair_queue_pair(only_argument(params), nics_);
    return Json::object();
  }

  Json handle_unpair(const Json& params, const Caller& /*caller*/) {
    unpair_queue_pair(only_argument(params), nics_);
    return Json::object();
  }

  Json handle_policy(const Json& params, const Caller& caller) {
    const MessageReader call(only_argument(params));
    call.allow_keys({"text", "name"}).at("text");
    std::string name = call.text("name", "a call's policy").substr(0, 200);
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
    const bool has_changed = policies_.push(call.text("text"), name);
    if (has_changed) adopt_policy(", from " + caller.name);
    save_policy();
    return {{"has_changed", has_changed}, {"problems", status()["problems"]}};
  }

  Json handle_pace(const Json& params, const Caller& /*caller*/) {
    const std::map<std::string, Rate> before = limits_.of_classes();
    const size_t unknown = limits_.replace(only_argument(params), policies_.policy(), nics_);
    if (limits_.of_classes() != before) enforce();
    return {{"unknown_queue_pairs", unknown}};
  }

  Json handle_detach(const Json& params, const Caller& /*caller*/) {
    const bool has_consent =
        !params.empty() && MessageReader(only_argument(params)).flag("allow_link_reset");
    is_detached_ = true;
    counter_watches_.clear();
    nics_.clear();
    const Detached detached =
        detach_all(folder_, has_consent ? LinkConsent::given : LinkConsent::withheld);
    log_line("detached from {}", fmt::join(detached.interfaces, ", "));
    for (const std::string& held : detached.held) log_line("{}", held);
    return {{"interfaces", detached.interfaces}, {"held", detached.held}};
  }

  void reload() {
    policies_.read_file();
    if (!policies_.file_error()) {
      adopt_policy("");
      save_policy();
    }
    log_problems();
  }

  void adopt_policy(std::string_view source) {
    tune(std::nullopt);
    log_line("enforcing {}{}", policies_.text().name, source);
  }

  void enforce() {
    in_force_ = limits_.applied_to(with_tuning(policies_.policy(), tuning_));
    for (ManagedNic& nic : nics_) nic.apply_policy();
  }

  void clear_limits(std::string_view why) {
    if (!limits_.is_active()) return;
    limits_.clear(nics_);
    enforce();
    log_line("lifted the controller's limits, which {}", why);
  }

  void repair() {
    for (ManagedNic& nic : nics_) nic.repair();
    if (save_error_) save();
    log_problems();
    ::sd_notify(0, "WATCHDOG=1");
  }

  void save_policy() {
    folder_.state().policy = policies_.text();
    save();
  }

  // A full disk is no reason to stop enforcing.
  void save() {
    try {
      folder_.save();
      save_error_.reset();
    } catch (const std::exception& error) {
      save_error_ = error.what();
    }
  }

  std::vector<Problem> problems() {
    std::vector<Problem> all;
    if (policies_.file_error())
      all.push_back(
          {Problem::policy_refused, "", *policies_.file_error() + " (the last good policy stays)"});
    if (std::optional<std::string> difference = policies_.difference_from_file())
      all.push_back({Problem::policy_differs, "", std::move(*difference)});
    if (save_error_) all.push_back({Problem::state_unsaved, "", *save_error_});
    for (const ManagedNic& nic : nics_) std::ranges::move(nic.problems(), std::back_inserter(all));
    for (CounterWatch& watch : counter_watches_)
      std::ranges::move(watch.check(), std::back_inserter(all));
    return all;
  }

  void log_problems() {
    std::set<std::string> lines;
    for (const Problem& problem : problems()) lines.insert(problem.message());
    for (const std::string& line : lines) {
      if (logged_.erase(line) == 0) log_line("problem: {}", line);
    }
    for (const std::string& line : std::exchange(logged_, lines)) log_line("over: {}", line);
  }

  Json status() { return status_of(policies_, in_force_, nics_, problems()); }

  service::HttpResponse metrics() {
    return is_detached_ ? health() : service::HttpResponse{metrics_text(status())};
  }

  service::HttpResponse health() {
    std::string faults = is_detached_ ? "detached\n" : "";
    for (const Problem& problem : problems())
      faults += problem.is_fault() ? problem.message() + '\n' : "";
    return faults.empty() ? service::HttpResponse{"ok\n"} : service::HttpResponse{faults, 503};
  }

  std::filesystem::path sysfs_;
  StateFolder folder_;
  PolicyStore policies_;
  RateLimits limits_;
  std::optional<DcqcnTuning> tuning_;  // a controller's, in place of the policy's own
  Policy in_force_;
  std::list<ManagedNic> nics_;
  std::list<CounterWatch> counter_watches_;
  service::Dispatcher dispatcher_;
  service::Server server_;
  std::optional<std::string> save_error_;
  std::set<std::string> logged_;
  bool is_detached_ = false;
};

}  // namespace

void run_agent(const Options& options) {
  block_signals();
  Agent(options).run();
}

}  // namespace weir::agent
