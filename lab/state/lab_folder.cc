#include "weir/lab/state/lab_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "weir/core/error.h"
#include "weir/json/message_reader.h"
#include "weir/lab/hosts/containers.h"
#include "weir/os/files.h"
#include "weir/os/staged_folder.h"
#include "weir/os/trust.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr const char* kRecordFile = "lab.json";
constexpr size_t kLongestLabName = 32;

os::Fd open_folder(const fs::path& folder) {
  return os::Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// A lab's record names a folder to remove, and its status the namespaces to enter.
void check_state_folder() { os::require_private_folder(state_folder(), "WEIR_STATE_DIR"); }

// A lab's folder is removed with all that it holds, so a user's own lab.json must not make it one.
bool has_lab_record(const fs::path& folder) try {
  if (std::error_code absent; !fs::is_regular_file(folder / kRecordFile, absent)) return false;
  const std::string text = os::read_file(folder / kRecordFile, 1_MB);
  const Json json = Json::parse(text, nullptr, false);
  // A power cut leaves it empty.
  return text.empty() || (json.contains("format") && json["format"].is_number_integer() &&
                          (json.contains("staging") || json["format"] > kLabRecordFormat));
} catch (const InputError&) {
  return false;
}

// Held while a name is claimed or freed, so that nobody takes a new lab for a dead one.
os::Fd lock_state_folder() {
  os::Fd folder = open_folder(state_folder());
  if (!folder && errno != ENOENT) {
    throw MissingFeature(fmt::format("cannot open {} ({}); labs need root, so run it with sudo",
                                     state_folder().string(),
                                     std::generic_category().message(errno)));
  }
  check_state_folder();
  os::Deadline(std::chrono::minutes(1))
      .wait_until([&] { return !folder || ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0; },
                  "the lock on " + state_folder().string());
  return folder;
}

}  // namespace

fs::path state_folder() {
  const char* chosen = std::getenv("WEIR_STATE_DIR");
  return chosen != nullptr && *chosen != 0 ? fs::absolute(chosen) : "/run/weir";
}

void check_lab_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > kLongestLabName || name[0] == '-' ||
      !std::ranges::all_of(name, is_plain)) {
    throw InputError(fmt::format(
        "'{}' will not do as a lab's name; give --name up to {} letters, digits, '_' and '-'", name,
        kLongestLabName));
  }
}

bool LabEntry::is_alive() const {
  const os::Fd lock = open_folder(folder);
  return lock && ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0;
}

void LabEntry::signal(int number) const {
  const pid_t pid = record().pid;
  // Only if that process holds the lock, since the id may be from another PID namespace.
  std::error_code gone;
  for (const fs::directory_entry& descriptor :
       fs::directory_iterator(fmt::format("/proc/{}/fd", pid), gone)) {
    if (fs::equivalent(descriptor, folder, gone)) ::kill(pid, number);
  }
}

LabRecord LabEntry::record() const {
  try {
    const Json json = parse_message(os::read_file(folder / kRecordFile, 1_MB));
    const MessageReader in(json);
    if (in.count("format") <= kLabRecordFormat) {
      return {static_cast<pid_t>(in.index("pid", INT32_MAX)), in.flag("stays_up"),
              in.text("staging"), in.text("results"), in.text("failure")};
    }
  } catch (const Error&) {
    return {};
  }
  throw InputError(fmt::format("lab '{}' was started by a later release; use that one", name));
}

std::vector<LabEntry> list_labs() {
  const os::Fd lock = lock_state_folder();
  std::vector<LabEntry> labs;
  if (!lock) return labs;  // a folder that has appeared since is unchecked
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(state_folder(), gone)) {
    if (has_lab_record(entry.path())) labs.push_back({entry.path().filename(), entry.path()});
  }
  std::ranges::sort(labs, {}, &LabEntry::name);
  return labs;
}

void remove_leftovers(const LabEntry& lab) {
  const os::Fd lock = lock_state_folder();
  if (!has_lab_record(lab.folder) || lab.is_alive()) return;
  const fs::path staging = lab.record().staging;
  remove_containers(lab.folder);
  if (!staging.empty()) os::remove_abandoned_staging(staging);
  fs::remove_all(lab.folder);
}

LabFolder::LabFolder(const std::string& name, bool stays_up)
    : record{.pid = ::getpid(), .stays_up = stays_up}, entry_{name, state_folder() / name} {
  check_lab_name(name);
  check_state_folder();
  if (fs::create_directories(state_folder())) fs::permissions(state_folder(), fs::perms::owner_all);
  const os::Fd state_lock = lock_state_folder();
  // If nothing else is there, its lab was killed right here.
  os::TemporaryFolder::remove_abandoned(os::kStagedFilePrefix, path());
  ::rmdir(path().c_str());
  if (::mkdir(path().c_str(), 0700) != 0) {
    if (errno != EEXIST) os::throw_errno("create " + path().string());
    if (!entry_.is_alive() && !has_lab_record(path())) {
      throw InputError(path().string() +
                       " is there already, and is no lab's; remove it, or give another --name");
    }
    throw InputError(
        fmt::format("lab '{0}' {1}; run `weir lab down --name {0}`, or give another --name", name,
                    entry_.is_alive() ? "is up already" : "has ended, and is yet to be removed"));
  }
  lock_ = open_folder(path());
  os::check(::flock(lock_.get(), LOCK_EX | LOCK_NB), "lock " + path().string());
  save_record();
}

LabFolder::~LabFolder() {
  std::error_code ignored;
  if (!is_left_) fs::remove_all(path(), ignored);
}

void LabFolder::save_record() const {
  os::replace_file(path() / kRecordFile, dump({{"format", kLabRecordFormat},
                                               {"pid", record.pid},
                                               {"stays_up", record.stays_up},
                                               {"staging", record.staging},
                                               {"results", record.results},
                                               {"failure", record.failure}}));
}

}  // namespace weir::lab
