#include <fmt/format.h>

#include "weir/agent/switch/switch_reader.h"
#include "weir/cli/commands.h"
#include "weir/cli/common/agent_addresses.h"
#include "weir/cli/common/force_option.h"
#include "weir/cli/common/printable.h"
#include "weir/cli/common/tls_options.h"
#include "weir/experiments/wording.h"
#include "weir/formats/counters/recording.h"
#include "weir/os/files.h"
#include "weir/os/wait.h"
#include "weir/sdn-controller/drivers/sonic/nic_client.h"
#include "weir/sdn-controller/drivers/sonic/switch_client.h"

namespace weir::cli {
namespace {

using std::chrono::milliseconds;

// Makes only calls that read.
class Observer {
 public:
  explicit Observer(const Parsed& parsed) {
    const auto switches = named_addresses(parsed, "switch");
    const auto hosts = named_addresses(parsed, "agent");
    Arguments addresses;
    for (const auto* all : {&switches, &hosts}) {
      for (const auto& [name, address] : *all) addresses.push_back(address);
    }
    const std::optional<service::TlsFiles> tls = tls_files_of(parsed, addresses);
    for (const auto& [name, address] : switches)
      switches_.try_emplace(name, name, address, tls, complain);
    for (const auto& [name, address] : hosts)
      hosts_.try_emplace(name, name, address, tls, complain);
    if (parsed.has("redis") || addresses.empty())
      own_switch_.emplace(redis_.emplace(parsed.text("redis").value_or(kSonicRedis)), std::nullopt);
  }

  void read(Time now, milliseconds patience) {
    for (auto& [name, client] : switches_) client.start_reading(now, UINT8_MAX);
    for (auto& [name, client] : hosts_) client.start_reading();
    if (own_switch_) read_own_switch(now);
    const auto is_busy = [](const auto& agent) { return agent.second.is_busy(); };
    service::Client::run_until(
        [&] {
          return std::ranges::none_of(switches_, is_busy) && std::ranges::none_of(hosts_, is_busy);
        },
        patience);
    for (auto& [name, client] : switches_) {
      if (std::optional<SwitchReading> reading = client.take_reading())
        record(name, *client.description(), std::move(*reading));
    }
    for (auto& [name, client] : hosts_) {
      const std::optional<sdn::NicClient::Reading> reading = client.take_reading();
      if (!reading) continue;
      for (const auto& [device, counters] : reading->counters) {
        writer_.add(fmt::format("{} {}", name, device), now, counters);
        ++readings_;
      }
    }
  }

  size_t readings() const { return readings_; }
  size_t switches_read() const { return layouts_.size(); }
  const std::string& text() const { return writer_.text(); }
  // So that the recording shows them as missing.
  std::vector<std::string> add_silent_switches() {
    std::vector<std::string> names;
    for (const auto& [name, client] : switches_) {
      if (layouts_.contains(name)) continue;
      writer_.add(formats::counters::SwitchDescription{name});
      names.push_back(name);
    }
    return names;
  }

 private:
  static void complain(std::string_view text) {
    fmt::print(stderr, "{}\n", printable(std::string(text)));
  }

  void read_own_switch(Time now) {
    std::string trouble;
    try {
      SwitchReading reading = own_switch_->read(UINT8_MAX);
      reading.at = now;
      const formats::counters::SwitchDescription& description = own_switch_->tables().description();
      record(description.name.empty() ? "switch" : description.name, description,
             std::move(reading));
    } catch (const RunError& error) {
      trouble = error.what();
    }
    if (std::exchange(trouble_, trouble) != trouble && !trouble.empty()) complain(trouble);
  }

  void record(const std::string& name, formats::counters::SwitchDescription description,
              SwitchReading reading) {
    const auto [layout, is_new] = layouts_.try_emplace(name, description.layout());
    description.name = name;
    if (is_new) writer_.add(description);
    if (layout->second != description.layout()) {
      if (std::exchange(layout->second, 0) != 0)
        complain(fmt::format("the ports of {} have changed, so its recording ends here", name));
      return;
    }
    writer_.add(name, std::move(reading));
    ++readings_;
  }

  std::map<std::string, sdn::SwitchClient> switches_;
  std::map<std::string, sdn::NicClient> hosts_;
  std::optional<agent::Redis> redis_;
  std::optional<agent::SwitchReader> own_switch_;
  std::string trouble_;
  formats::counters::RecordingWriter writer_;
  std::map<std::string, uint64_t> layouts_;
  size_t readings_ = 0;
};

// Returns for how long it went on. Ctrl-C ends it, and keeps what it has.
Time observe(Observer& observer, Time length, Time interval) {
  constexpr double kNearlyFull = 0.9;
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return 1_ms * std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start)
                      .count();
  };
  try {
    for (Time due; due <= length; due = interval * (elapsed().count() / interval.count() + 1)) {
      os::sleep_for(os::to_milliseconds(std::max(Time(), due - elapsed())));
      // The first has connections to make.
      observer.read(
          due, due == Time() ? milliseconds(os::kDefaultTimeout) : os::to_milliseconds(interval));
      if (observer.readings() == 0) break;
      if (std::ssize(observer.text()) >
          formats::counters::kLargestRecording.scaled(kNearlyFull).count()) {
        fmt::print(stderr, "A recording holds {} at most, so this one ends here.\n",
                   to_string(formats::counters::kLargestRecording));
        break;
      }
    }
  } catch (const os::Interrupted&) {
    os::clear_interrupt();
  }
  return std::min(length, elapsed());
}

}  // namespace

ExitStatus observe_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("output,o", text_value("FILE")->required(), "write the recording here")(
      "switch", po::value<Arguments>()->value_name("NAME=ADDRESS"),
      "read this switch through its agent; may be repeated")(
      "agent", po::value<Arguments>()->value_name("HOST=ADDRESS"),
      "read this host's NICs through its agent; may be repeated")(
      "redis", text_value("ADDRESS"),
      "read the SONiC databases at this address; without --switch or --agent, the default is this "
      "machine's")("for", text_value("TIME")->default_value("60s"),
                   "how long to record; Ctrl-C ends it sooner")(
      "interval", text_value("TIME")->default_value("1s"), "between readings");
  add_tls_options(options);
  add_force_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const Time interval = *parsed->quantity("interval", kQuickestCounterPoll, 3600_s);
  const Time length = *parsed->quantity("for", interval, 86'400_s);
  const std::filesystem::path file = *parsed->text("output");
  const os::OutputFile output(file, {"counters", "a recording"}, force_of(*parsed));
  os::require_writable_folder(std::filesystem::absolute(file).parent_path());

  Observer observer(*parsed);
  const Time recorded = observe(observer, length, interval);
  if (observer.readings() == 0)
    throw RunError(
        "nothing answered, so there is no recording; give each switch's agent with "
        "--switch, or run this on a SONiC switch");
  const std::vector<std::string> silent = observer.add_silent_switches();
  output.write(observer.text());
  fmt::print("Recorded {} for {}. `weir explain {}` says what it shows.\n",
             experiments::counted(observer.switches_read(), "switch", "es"),
             approximately(recorded), file.string());
  if (silent.empty()) return ExitStatus::done;
  throw Error(ExitStatus::check_failed, experiments::in_a_list(silent) + " never answered");
}

}  // namespace weir::cli
