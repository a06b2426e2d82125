#include "weir/sdn-controller/daemon/daemon.h"

#include <fmt/format.h>

#include <cstdio>

#include "weir/core/error.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/daemon/decision_log.h"
#include "weir/sdn-controller/daemon/metrics.h"

namespace weir::sdn {
namespace {

// How often it looks for a signal, and for an OVSDB server that has come back.
constexpr std::chrono::milliseconds kTick{25};

class Daemon : Immovable {
 public:
  Daemon(const FabricConfig& fabric, const DaemonOptions& options)
      : options_(options),
        agents_(fabric.topology, options.agents, options.tls,
                [this](std::string_view text) { log(text); }),
        controller_(
            fabric, options.ovs_folder, [this](const Json& entry) { record(entry); }, agents_),
        dispatcher_(methods(), [this](std::string_view line) { log(line); }),
        server_(options.tls) {
    if (options.log) append_to_log(*options.log, "");
    if (options.metrics) {
      const auto metrics = [this] { return service::HttpResponse{metrics_text(controller_)}; };
      log("metrics on " + server_.serve_http(*options.metrics, {{"/metrics", metrics}}));
    }
    const auto [address, why_read_only] =
        server_.serve_rpc(options.listen, kLongestMessage, dispatcher_);
    log("listening on " + address);
    if (why_read_only) log_error(fmt::format("no telemetry is taken there: {}", *why_read_only));
  }

  [[noreturn]] void run() {
    for (std::optional<bool> was_connected;;) {
      os::throw_if_interrupted();
      controller_.poll();
      agents_.poll();
      const bool is_connected = controller_.queues().is_connected();
      if (std::exchange(was_connected, is_connected) != is_connected) {
        log(fmt::format("{} OVSDB at {}", is_connected ? "connected to" : "waiting for",
                        (options_.ovs_folder / Ovsdb::kSocket).string()));
      }
      server_.run_for(kTick);
    }
  }

 private:
  static void log_error(std::string_view text) {
    std::fputs(fmt::format("{}\n", text).c_str(), stderr);
  }

  void log(std::string_view text) const {
    if (!options_.quiet) log_error(text);
  }

  void write_log(const service::Caller& caller) {
    if (unwritten_.empty()) return;
    std::string lines;
    for (Json& entry : std::exchange(unwritten_, {})) {
      entry["caller"] = caller.name;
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

  void record(const Json& entry) {
    if (options_.log) unwritten_.push_back(entry);
    if (entry["log"] == "alarms")
      log(fmt::format("alarm {}: {}", entry["raised"] ? "raised" : "cleared",
                      entry["text"].get<std::string>()));
  }

  std::vector<service::Dispatcher::Method> methods() {
    std::vector<service::Dispatcher::Method> all = controller_.methods();
    for (service::Dispatcher::Method& method : all) {
      method.handler = [this, handler = std::move(method.handler)](const Json& params,
                                                                   const service::Caller& caller) {
        Json result = handler(params, caller);
        write_log(caller);
        log_unknown_figures();
        agents_.poll();
        return result;
      };
    }
    return all;
  }

  const DaemonOptions& options_;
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
  os::require_not_squatted(options.ovs_folder / Ovsdb::kSocket);
  try {
    Daemon(fabric, options).run();
  } catch (const os::Interrupted&) {
    // A signal is how a daemon is meant to end.
  }
}

}  // namespace weir::sdn
