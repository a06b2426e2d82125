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

class Daemon : Pinned {
 public:
  Daemon(const FabricConfig& fabric, const DaemonOptions& options)
      : options_(options),
        agents_(fabric.topology, options.agents, options.tls,
                [this](std::string_view text) { say(text); }),
        controller_(
            fabric, options.ovs_folder, [this](const Json& entry) { record(entry); }, &agents_),
        calls_(declare_calls(), [this](std::string_view line) { say(line); }),
        server_(options.tls) {
    if (options.log) append_to_log(*options.log, "");
    if (options.metrics) {
      const auto page = [this] { return service::Server::Page{metrics_page(controller_)}; };
      say("metrics on " + server_.serve_pages(*options.metrics, {{"/metrics", page}}));
    }
    const auto [address, why_only_reading] =
        server_.serve_calls(options.listen, kLongestMessage, calls_);
    say("listening on " + address);
    if (why_only_reading)
      complain(fmt::format("no telemetry is taken there: {}", *why_only_reading));
  }

  [[noreturn]] void run() {
    for (std::optional<bool> was_connected;;) {
      os::throw_if_interrupted();
      controller_.tend();
      agents_.tend();
      const bool is_connected = controller_.queues().is_connected();
      if (std::exchange(was_connected, is_connected) != is_connected) {
        say(fmt::format("{} OVSDB at {}", is_connected ? "connected to" : "waiting for",
                        (options_.ovs_folder / Ovsdb::kSocket).string()));
      }
      server_.run_for(kTick);
    }
  }

 private:
  static void complain(std::string_view text) {
    std::fputs(fmt::format("{}\n", text).c_str(), stderr);
  }

  void say(std::string_view text) const {
    if (!options_.quiet) complain(text);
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
      if (std::exchange(log_is_failing_, false)) say("writing again to " + options_.log->string());
    } catch (const Error& error) {
      if (!std::exchange(log_is_failing_, true)) complain(error.what());
    }
  }

  void tell_of_unknown_figures() {
    for (size_t figure = 0; figure < kFigureCount; ++figure) {
      if (controller_.statistics().rounds_without[figure] == 0 ||
          std::exchange(has_told_of_[figure], true))
        continue;
      say(fmt::format(
          "a sample has no {}, so the rules that need it leave that queue or flow alone",
          kFigureKeys[figure]));
    }
  }

  void record(const Json& entry) {
    if (options_.log) unwritten_.push_back(entry);
    if (entry["log"] == "alarms")
      say(fmt::format("alarm {}: {}", entry["raised"] ? "raised" : "cleared",
                      entry["text"].get<std::string>()));
  }

  std::vector<service::Calls::Call> declare_calls() {
    std::vector<service::Calls::Call> calls = controller_.calls();
    for (service::Calls::Call& call : calls) {
      call.answer = [this, answer = std::move(call.answer)](const Json& params,
                                                            const service::Caller& caller) {
        Json result = answer(params, caller);
        write_log(caller);
        tell_of_unknown_figures();
        agents_.tend();
        return result;
      };
    }
    return calls;
  }

  const DaemonOptions& options_;
  AgentLinks agents_;
  Controller controller_;
  service::Calls calls_;
  service::Server server_;
  std::vector<Json> unwritten_;
  std::array<bool, kFigureCount> has_told_of_{};
  bool log_is_failing_ = false;
};

}  // namespace

void run_daemon(const FabricConfig& fabric, const DaemonOptions& options) {
  os::require_unplanted(options.ovs_folder / Ovsdb::kSocket);
  try {
    Daemon(fabric, options).run();
  } catch (const os::Interrupted&) {
    // A signal is how a daemon is meant to end.
  }
}

}  // namespace weir::sdn
