#include "weir/agent/daemon/config/state_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>

#include "weir/agent/hardware/dcb.h"
#include "weir/agent/hardware/dcqcn_files.h"
#include "weir/agent/net/link.h"
#include "weir/json/message_reader.h"
#include "weir/os/files.h"
#include "weir/os/trust.h"

namespace weir::agent {
namespace fs = std::filesystem;
namespace {

constexpr const char* kStateFile = "state.json";

std::string boot_id() {
  return os::read_file("/proc/sys/kernel/random/boot_id", 1_KB).substr(0, 36);
}

NicRecord read_record(const Json& json) {
  NicRecord record{json.at("index"), json.at("pins").get<std::string>(), json.at("made_clsact"),
                   json.at("original_hardware").get<NicSettings>(),
                   json.value("programs", std::vector<uint32_t>())};
  for (const auto& [name, values] : record.original_hardware) {
    const size_t size = is_file_setting(name) ? 1 : name == kDscpMap ? kDscps : kPriorities;
    if (values.size() != size) throw RunError(fmt::format("{} needs {} values", dump(name), size));
  }
  return record;
}

SavedState read_saved_state(const Json& json) {
  const MessageReader in(json);
  SavedState state{{}, in.text("boot"), json.at("network_namespace"), {}};
  if (in.has("policy")) {
    const MessageReader policy(in.at("policy"));
    state.policy = {policy.text("name"), policy.text("text")};
    if (policy.has("overridden_file"))
      state.policy->overridden_file = policy.text("overridden_file");
  }
  for (const auto& nic : json.at("interfaces").items())
    state.nics[nic.key()] = read_record(nic.value());
  return state;
}

}  // namespace

bool SavedState::is_of_this_boot() const { return boot == boot_id(); }

bool SavedState::is_of_this_namespace() const {
  return is_of_this_boot() && network_namespace == network_namespace_id();
}

void SavedState::claim_for_here() {
  boot = boot_id();
  network_namespace = network_namespace_id();
}

std::string socket_address(const fs::path& state_folder) {
  return "unix:" + (state_folder / kSocketFile).string();
}

SavedState read_state(const fs::path& state_folder) {
  // The state names files to write and pins to remove.
  os::require_private_folder(state_folder, "--state");
  const fs::path file = state_folder / kStateFile;
  if (::access(file.c_str(), F_OK) != 0 && errno == ENOENT) return {};
  const Json json = parse_message(os::read_file(file, 16_MB));
  if (json.is_object() && json.contains("format") && json["format"].is_number() &&
      json["format"] > kStateFormat) {
    throw InputError(
        fmt::format("{} is of format {}, and this release reads {} and no later; upgrade Weir",
                    file.string(), dump(json["format"]), kStateFormat));
  }
  try {
    if (json.is_discarded()) throw RunError("it is not JSON");
    return read_saved_state(json);
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{} is damaged ({}); remove it, and the agent starts from its policy file",
                    file.string(), error.what()));
  }
}

StateFolder::StateFolder(fs::path folder) : folder_(std::move(folder)) {
  os::require_private_folder(folder_, "--state");
  std::error_code reported_below;
  if (fs::create_directories(folder_, reported_below)) ::chmod(folder_.c_str(), S_IRWXU);
  lock_ = os::Fd(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) {
    throw InputError(fmt::format("cannot keep state in {}; run as root, or give another --state",
                                 folder_.string()));
  }
  // One that has just detached takes a moment to end.
  for (int tries = 0; ::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (tries < 100) continue;
    throw RunError(fmt::format("an agent is running with the state folder {}; stop that one first",
                               folder_.string()));
  }
  state_ = read_state(folder_);
}

void StateFolder::save() const {
  Json json{{"format", kStateFormat},
            {"boot", state_.boot},
            {"network_namespace", state_.network_namespace},
            {"interfaces", Json::object()}};
  if (const std::optional<PolicyText>& policy = state_.policy) {
    json["policy"] = {{"name", policy->name}, {"text", policy->text}};
    if (policy->overridden_file) json["policy"]["overridden_file"] = *policy->overridden_file;
  }
  for (const auto& [name, record] : state_.nics) {
    json["interfaces"][name] = {{"index", record.index},
                                {"pins", record.pins.string()},
                                {"made_clsact", record.made_clsact},
                                {"original_hardware", record.original_hardware},
                                {"programs", record.programs}};
  }
  os::replace_file_durably(folder_ / kStateFile, dump(json) + '\n');
}

void StateFolder::erase() const { fs::remove(folder_ / kStateFile); }

}  // namespace weir::agent
