#include "weir/sdn-controller/tuners/external.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/wait.h"
#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

constexpr int kMostFailuresInARow = 3;
constexpr size_t kQuoted = 60;
// A program closes its output a moment before it has ended, and its status is the better message.
constexpr std::chrono::milliseconds kDying{500};
constexpr std::chrono::seconds kSaving{2};
enum Subject : size_t { kFailedRound, kGivenUp };

std::string find_tuner(const ExternalTunerSettings& settings) {
  const std::string& name = settings.command.front();
  const std::optional<std::filesystem::path> program =
      name.find('/') == std::string::npos ? os::find_program(name)
                                          : std::filesystem::path(settings.folder) / name;
  if (!std::filesystem::is_directory(settings.folder)) {
    throw InputError(fmt::format(
        "the tuner's folder {} does not exist; set policy.controller.folder", settings.folder));
  }
  if (!program || ::access(program->c_str(), X_OK) != 0) {
    throw InputError(
        fmt::format("the tuner '{}' is not a program that can be run; name one on PATH, or by a "
                    "path such as ./tuner from {}",
                    name, settings.folder));
  }
  return *program;
}

}  // namespace

ExternalTuner::ExternalTuner(const FabricView& view, AlertTable& alerts)
    : view_(view), alerts_(alerts) {
  const ExternalTunerSettings& settings = view.settings().external;
  auto [ours, theirs] = os::socket_pair();
  os::Command command{.arguments = settings.command,
                      .folder = settings.folder,
                      .input = theirs.get(),
                      .output = theirs.get()};
  command.arguments.front() = find_tuner(settings);
  process_.emplace(command);
  theirs = os::Fd();
  stream_.emplace(std::move(ours), "the tuner");
  try {
    ask(encode_fabric(view), std::max<std::chrono::milliseconds>(
                                 os::kDefaultTimeout, os::to_milliseconds(settings.reply_within)));
  } catch (const RunError& error) {
    const std::optional<int> status = process_->await_exit(kDying);
    throw RunError(fmt::format(
        "{} did not start: {}", fmt::join(settings.command, " "),
        status ? fmt::format("it ended with status {}", *status)
               : error.what() +
                     std::string(". It must answer each line with one, and flush its output")));
  }
}

ExternalTuner::~ExternalTuner() {
  stream_.reset();
  if (process_) process_->await_exit(kSaving);
}

Json ExternalTuner::ask(Json message, std::chrono::milliseconds bound) {
  message["round"] = round_;
  os::Deadline deadline(bound);
  is_mid_line_ = true;
  stream_->write(dump(message) + '\n', deadline);
  is_mid_line_ = false;
  for (size_t searched = 0;;) {
    const size_t end = received_.find('\n', searched);
    if (end == std::string::npos) {
      if (received_.size() > kLongestMessage)
        throw RunError("the tuner wrote a line that is too long");
      searched = received_.size();
      stream_->read_more(received_, deadline);
      continue;
    }
    const std::string line = received_.substr(0, end);
    received_.erase(0, end + 1);
    searched = 0;
    deadline.check("the tuner to answer");
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    Json reply = parse_message(line);
    if (!reply.is_object() || !reply["round"].is_number_unsigned() || reply["round"] > round_) {
      throw RunError(
          fmt::format("the tuner wrote {}, which is not a JSON object with \"round\": {}",
                      dump(line.substr(0, kQuoted)), round_));
    }
    if (reply["round"] == round_) return reply;
  }
}

void ExternalTuner::propose(const Telemetry& telemetry, Plan& plan) {
  if (!stream_) return;
  ++round_;
  const auto bound = os::to_milliseconds(view_.settings().external.reply_within);
  Telemetry tunable = telemetry;
  std::erase_if(tunable.queues, [](const QueueSample& queue) {
    return !queue.knows(needs::kAnyChangeOfThresholds);
  });
  try {
    plan = decode_proposals(view_, ask(encode_telemetry(view_, tunable), bound), tunable);
    failures_in_a_row_ = 0;
    alerts_.clear(telemetry.at, Alert::Kind::tuner, kFailedRound);
  } catch (const RunError& error) {
    fail_round(telemetry.at, error.what());
  }
}

void ExternalTuner::fail_round(Time now, const std::string& why) {
  const std::optional<int> status = process_->await_exit(kDying);
  if (!status)
    alerts_.raise(now, Alert::Kind::tuner, kFailedRound,
                  fmt::format("round {} changed nothing: {}", round_, why));
  if (!status && !is_mid_line_ && ++failures_in_a_row_ < kMostFailuresInARow) return;
  const std::string fate =
      status ? fmt::format("ended with status {}", *status) : "kept failing and was stopped";
  alerts_.raise(now, Alert::Kind::tuner, kGivenUp,
                fmt::format("the tuner {}; the last thresholds stay", fate));
  stream_.reset();
  process_.reset();
}

}  // namespace weir::sdn
