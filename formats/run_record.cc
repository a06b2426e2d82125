#include "weir/formats/run_record.h"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <optional>

#include "weir/formats/run_folder.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/checksum.h"
#include "weir/os/files.h"

namespace weir::formats {
namespace fs = std::filesystem;
namespace {

constexpr const char* kChecksumsKey = "checksums";
constexpr const char* kMissingLabKey = "missing_lab";

bool is_plain_file(const fs::path& file) { return os::type_of(file) == fs::file_type::regular; }

// A record may have come from elsewhere, and must name nothing outside its folder.
bool is_there(const fs::path& folder, const fs::path& name) {
  const auto leaves = [](const fs::path& part) {
    return part == ".." || part == "." || part.empty();
  };
  return !name.empty() && name.is_relative() && std::ranges::none_of(name, leaves) &&
         !os::obstacle_above(folder, name) &&
         os::type_of(folder / name) != fs::file_type::not_found;
}

std::string text_or_nothing(const fs::path& file) try {
  return is_plain_file(file) ? os::read_file(file, kLargestResultFile) : "";
} catch (const InputError&) {
  return "";
}

std::pair<time_t, long> last_written(const fs::path& file) {
  struct stat status {};
  ::stat(file.c_str(), &status);
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

// A copy or a checkout gives the files new times, which say nothing of edits.
bool has_original_times(const fs::path& folder, const nlohmann::json& notes) {
  std::tm started{};
  if (!notes["started"].is_string() || !notes["wall_seconds"].is_number() ||
      ::strptime(notes["started"].get<std::string>().c_str(), "%FT%TZ", &started) == nullptr)
    return false;
  const auto [seconds, nanoseconds] = last_written(folder / kRunFile);
  const double after_the_end = static_cast<double>(seconds - ::timegm(&started)) +
                               static_cast<double>(nanoseconds) / 1e9 -
                               notes["wall_seconds"].get<double>();
  return after_the_end > -0.1 && after_the_end < 1.1;  // `started` is in whole seconds
}

std::vector<fs::path> possible_run_files(const fs::path& folder) {
  std::vector<fs::path> names;
  try {
    if (fs::exists(folder / kCaptureFolder))
      names = capture_files(load_fabric(folder / kScenarioFile).scenario.topology);
  } catch (const InputError&) {
    names.clear();  // the captures cannot be told from the user's, and stay
  }
  names.insert(names.end(), kRunFolderFiles.begin(), kRunFolderFiles.end());
  return names;
}

// The first release kept no checksums. It wrote run.json last, so any later file is an edited one.
os::FileOrigins unrecorded_run_files(const fs::path& folder, const nlohmann::json& notes) {
  const bool has_notes = notes.contains("started") && notes.contains("wall_seconds");
  // A resolved scenario by itself is one that the user has copied.
  if (!has_notes && (!fs::exists(folder / kResultFile) ||
                     !text_or_nothing(folder / kScenarioFile).starts_with(kResolvedMarker)))
    return {};
  const bool are_times_telling = has_notes && has_original_times(folder, notes);
  const auto origin = [&](const fs::path& file) {
    if (!is_plain_file(file) || (!has_notes && file.filename() == kRunFile))
      return os::Origin::changed;
    if (!is_plain_file(folder / kRunFile)) return os::Origin::foreign;
    if (!are_times_telling) return os::Origin::unproven;
    return last_written(file) <= last_written(folder / kRunFile) ? os::Origin::weir
                                                                 : os::Origin::changed;
  };
  os::FileOrigins files;
  for (const fs::path& name : possible_run_files(folder)) {
    if (is_there(folder, name)) files[name] = origin(folder / name);
  }
  return files;
}

}  // namespace

std::vector<fs::path> capture_files(const Topology& topology) {
  std::vector<fs::path> files;
  for (PortId port = 0; port < topology.port_count(); port += 2)
    files.push_back(fs::path(kCaptureFolder) / (topology.port_name(port) + ".pcap"));
  return files;
}

void write_run_record(const fs::path& folder, nlohmann::ordered_json notes,
                      std::span<const fs::path> files) {
  nlohmann::ordered_json& checksums = notes[kChecksumsKey];
  for (const fs::path& name : files) {
    if (name != kRunFile && fs::exists(folder / name))
      checksums[name.string()] = os::checksum_of_file(folder / name);
  }
  checksums[std::string(kRunFile)] = os::kChecksumLabel;
  os::write_file(folder / kRunFile,
                 os::with_checksum(
                     notes.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'));
}

void note_missing_lab(const fs::path& folder, const std::string& why) {
  auto notes = nlohmann::ordered_json::parse(text_or_nothing(folder / kRunFile));
  notes.erase(kChecksumsKey);
  notes[kMissingLabKey] = why;
  write_run_record(folder, std::move(notes), possible_files_of_run());
}

std::string why_lab_is_missing(const fs::path& folder) {
  const auto notes = nlohmann::json::parse(text_or_nothing(folder / kRunFile), nullptr, false);
  return notes.contains(kMissingLabKey) && notes[kMissingLabKey].is_string()
             ? notes[kMissingLabKey].get<std::string>()
             : "";
}

std::optional<EngineKind> recorded_engine(const fs::path& folder) {
  const auto notes = nlohmann::json::parse(text_or_nothing(folder / kRunFile), nullptr, false);
  for (size_t i = 0; i < kEngineNames.size(); ++i) {
    if (notes.contains("engine") && notes["engine"] == std::string(kEngineNames[i]))
      return static_cast<EngineKind>(i);
  }
  return std::nullopt;
}

os::FileOrigins recorded_run_files(const fs::path& folder) {
  const std::string text = text_or_nothing(folder / kRunFile);
  const nlohmann::json notes = nlohmann::json::parse(text, nullptr, false);
  if (!notes.contains(kChecksumsKey) || text.find(os::kChecksumLabel) == std::string::npos)
    return unrecorded_run_files(folder, notes);
  os::FileOrigins files;
  for (const auto& item : notes[kChecksumsKey].items()) {
    const fs::path name = item.key();
    if (!is_there(folder, name)) continue;
    const bool is_unchanged =
        name == kRunFile
            ? os::has_valid_checksum(text)
            : is_plain_file(folder / name) && item.value() == os::checksum_of_file(folder / name);
    files[name] = is_unchanged ? os::Origin::weir : os::Origin::changed;
  }
  files.emplace(kRunFile, os::Origin::changed);  // if it does not list itself
  return files;
}

}  // namespace weir::formats
