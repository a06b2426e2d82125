#include "weir/sdn-controller/daemon/daemon.h"

#include <fmt/format.h>

#include <cstdio>

#include "weir/core/error.h"
#include "weir/os/wait.h"
#include "weir/sdn-controller/daemon/decision_log.h"
#include "weir/sdn-controller/daemon/metrics.h"
#include "weir/sdn-controller/drivers/ovs/ovs_driver.h"
#include "weir/sdn-controller/drivers/sonic/sonic_driver.h"

namespace weir::sdn {
namespace {

// How often it looks for a signal, and for an OVSDB server that has come back.
constexpr std::chrono::milliseconds kTick{25};

using WallClock = std::chrono::steady_clock;

std::chrono::milliseconds interval_of(const FabricConfig& fabric) {
  return os::to_milliseconds(fabric.policy.controller.interval);
}

std::unique_ptr<SwitchDriver> make_driver(const FabricConfig& fabric, const DaemonOptions& options,
                                          const DriverLog& log) {
  if (!fabric.policy.controller.reads_switches())
    return std::make_unique<OvsDriver>(fabric, options.ovs_folder, log);
  // A caller has a clock of its own, which waits.
  const std::chrono::milliseconds patience =
      options.listen ? std::chrono::milliseconds(os::kDefaultTimeout) / 2 : interval_of(fabric) / 2;
  return std::make_unique<SonicDriver>(
      fabric, SonicOptions{options.switches, options.agents.addresses, options.tls, patience}, log);
}

class Daemon : Immovable {
 public:
  Daemon(const FabricConfig& fabric, const DaemonOptions& options)
      : fabric_(fabric),
        options_(options),
        driver_(make_driver(fabric, options, logger())),
        agents_(fabric.topology,
                fabric.policy.controller.reads_switches() ? AgentOptions() : options.agents,
                options.tls, logger()),
        controller_(
            fabric, *driver_, [this](const Plan& plan) { record(plan); }, agents_),
        dispatcher_(methods(), logger()),
        server_(options.tls) {
    if (options.log) append_to_log(*options.log, "");
    if (options.metrics) {
      const auto metrics = [this] { return service::HttpResponse{metrics_text(controller_)}; };
      log("metrics on " + server_.serve_http(*options.metrics, {{"/metrics", metrics}}));
    }
    if (fabric.policy.controller.reads_switches() && fabric.policy.controller.shadow)
      log("changes are only proposed, until it has --write and the policy's mode lets them "
          "through");
    if (!options.listen) return;
    const auto [address, why_read_only] =
        server_.serve_rpc(*options.listen, kLongestMessage, dispatcher_);
    log("listening on " + address);
    if (why_read_only) log_error(fmt::format("no telemetry is taken there: {}", *why_read_only));
  }

  [[noreturn]] void run() {
    const WallClock::time_point start = WallClock::now();
    for (WallClock::duration due{};;) {
      os::throw_if_interrupted();
      driver_->poll();
      agents_.poll();
      const WallClock::duration wait = start + due - WallClock::now();
      if (options_.listen || wait > WallClock::duration()) {
        server_.run_for(options_.listen
                            ? kTick
                            : std::min(kTick, std::chrono::ceil<std::chrono::milliseconds>(wait)));
        continue;
      }
      // The planner's clock holds 100 days. When it goes back, the tuner starts afresh.
      controller_.run_round(1_ms * (std::chrono::duration_cast<std::chrono::milliseconds>(
                                        due % std::chrono::days(90)))
                                       .count());
      write_log("its own clock");
      const std::chrono::milliseconds interval = interval_of(fabric_);
      due = interval * ((WallClock::now() - start) / interval + 1);
    }
  }

 private:
  DriverLog logger() const {
    return [this](std::string_view text) { log(text); };
  }

  static void log_error(std::string_view text) {
    std::fputs(fmt::format("{}\n", text).c_str(), stderr);
  }

  void log(std::string_view text) const {
    if (!options_.quiet) log_error(text);
  }

  void write_log(const std::string& caller) {
    if (unwritten_.empty()) return;
    std::string lines;
    for (Json& entry : std::exchange(unwritten_, {})) {
      entry["caller"] = caller;
      lines += dump(entry) + '\n';
    }
    try {
      append_to_log(*options_.log, lines);
      if (std::exchange(log_is_failing_, false)) log("writing again to " + options_.log->string());
    } catch (const Error& error) {
      if (!std::exchange(log_is_failing_, true)) log_error(error.what());
    }
  }

  void log_unknown_figures() {
    for (size_t figure = 0; figure < kFigureCount; ++figure) {
      if (controller_.statistics().rounds_without[figure] == 0 ||
          std::exchange(has_logged_[figure], true))
        continue;
      log(fmt::format(
          "a sample has no {}, so the rules that need it leave that queue or flow alone",
          kFigureKeys[figure]));
    }
  }

  void record(const Plan& plan) {
    for (const Alert& alert : plan.alerts)
      log(fmt::format("alarm {}: {}", alert.raised ? "raised" : "cleared", alert.text));
    for (const Remark& remark : plan.remarks) log(remark.text);
    if (!options_.log) return;
    const Json encoded = encode_plan(controller_.planner().view(), plan);
    for (const auto& [list, entries] : encoded.items()) {
      for (const Json& entry : entries)
        unwritten_.emplace_back(entry).update({{"log", list}, {"version", kProtocolVersion}});
    }
  }

  std::vector<service::Dispatcher::Method> methods() {
    std::vector<service::Dispatcher::Method> all = controller_.methods();
    for (service::Dispatcher::Method& method : all) {
      method.handler = [this, handler = std::move(method.handler)](const Json& params,
                                                                   const service::Caller& caller) {
        Json result = handler(params, caller);
        write_log(caller.name);
        // What switches lack, their driver says better.
        if (!fabric_.policy.controller.reads_switches()) log_unknown_figures();
        agents_.poll();
        return result;
      };
    }
    return all;
  }

  const FabricConfig& fabric_;
  const DaemonOptions& options_;
  std::unique_ptr<SwitchDriver> driver_;
  AgentClients agents_;
  Controller controller_;
  service::Dispatcher dispatcher_;
  service::Server server_;
  std::vector<Json> unwritten_;
  std::array<bool, kFigureCount> has_logged_{};
  bool log_is_failing_ = false;
};

}  // namespace

void run_daemon(const FabricConfig& fabric, const DaemonOptions& options) {
  try {
    Daemon(fabric, options).run();
  } catch (const os::Interrupted&) {
    // A signal is how a daemon is meant to end.
  }
}

}  // namespace weir::sdn
