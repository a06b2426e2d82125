#include "weir/sdn-controller/daemon/daemon.h"

#include <fmt/format.h>

#include <fstream>

#include "weir/core/error.h"
#include "weir/sdn-controller/daemon/metrics.h"

namespace weir::sdn {
namespace {

// How often it looks for a signal, and for an OVSDB server that has come back.
constexpr std::chrono::milliseconds kTick{25};

class Daemon : Pinned {
 public:
  Daemon(const Scenario& fabric, const DaemonOptions& options)
      : options_(options),
        server_(options.tls),
        controller_(fabric, options.ovs_folder, [this](const Json& entry) { record(entry); }) {
    if (options.log && !std::ofstream(*options.log, std::ios::app)) {
      throw InputError(
          fmt::format("cannot write to {}; choose another file for --log", options.log->string()));
    }
    if (options.metrics)
      say("metrics on " +
          server_.serve_metrics(*options.metrics, [this] { return metrics_page(controller_); }));
    say("listening on " + server_.serve_lines(options.listen, [this](std::string_view line) {
      return answer(line);
    }));
  }

  [[noreturn]] void run() {
    for (std::optional<bool> was_connected;;) {
      os::throw_if_interrupted();
      controller_.tend();
      const bool is_connected = controller_.queues().is_connected();
      if (std::exchange(was_connected, is_connected) != is_connected) {
        say(fmt::format("{} OVSDB at {}", is_connected ? "connected to" : "waiting for",
                        (options_.ovs_folder / Ovsdb::kSocket).string()));
      }
      server_.run_for(kTick);
    }
  }

 private:
  void say(std::string_view text) const {
    if (!options_.quiet) std::fputs(fmt::format("{}\n", text).c_str(), stderr);
  }

  // The file is opened for each round, so that it can be rotated.
  void write_log() {
    const std::string lines = std::exchange(unwritten_, {});
    if (lines.empty()) return;
    const bool failed = !(std::ofstream(*options_.log, std::ios::app) << lines << std::flush);
    if (std::exchange(log_is_failing_, failed) != failed) {
      say(fmt::format("{} {}", failed ? "cannot write to" : "writing again to",
                      options_.log->string()));
    }
  }

  void record(const Json& entry) {
    if (options_.log) unwritten_ += dump(entry) + '\n';
    if (entry["log"] == "alarms")
      say(fmt::format("alarm {}: {}", entry["raised"] ? "raised" : "cleared",
                      entry["text"].get<std::string>()));
  }

  Server::Reply answer(std::string_view line) {
    if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
    Json request = parse_message(line);
    // It may be another protocol's, and nothing that follows should pass for a call.
    if (!request.is_object())
      return {R"({"error":"the line is not a JSON object","id":null,"result":null})"
              "\n",
              true};
    Json reply{{"id", request["id"]}, {"result", nullptr}, {"error", nullptr}};
    try {
      reply["result"] = controller_.handle(request["method"].is_string() ? request["method"] : "",
                                           request["params"]);
    } catch (const Error& error) {
      reply["error"] = error.what();
    }
    write_log();
    return {dump(reply) + '\n'};
  }

  const DaemonOptions& options_;
  Server server_;
  Controller controller_;
  std::string unwritten_;
  bool log_is_failing_ = false;
};

}  // namespace

void run_daemon(const Scenario& fabric, const DaemonOptions& options) {
  try {
    Daemon(fabric, options).run();
  } catch (const os::Interrupted&) {
    // A signal is how a daemon is meant to end.
  }
}

}  // namespace weir::sdn
