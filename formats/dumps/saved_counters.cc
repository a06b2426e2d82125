#include "weir/formats/dumps/saved_counters.h"

#include <zlib.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <memory>
#include <set>

#include "weir/core/error.h"
#include "weir/formats/counters/recording.h"
#include "weir/formats/dumps/redis_dump.h"
#include "weir/formats/dumps/sonic_names.h"
#include "weir/formats/dumps/switch_tables.h"

namespace weir::formats::dumps {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostSavedFiles = 4096;
constexpr size_t kOpening = 4096;

// zlib passes on what is not compressed.
std::string read_unpacked(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return read_text_file(path);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) return read_text_file(path);  // which says why
  std::string bytes;
  std::vector<char> chunk(size_t{1} << 16U);
  for (int count = 0;
       (count = gzread(file.get(), chunk.data(), static_cast<unsigned>(chunk.size()))) > 0;) {
    bytes.append(chunk.data(), static_cast<size_t>(count));
    if (std::ssize(bytes) > counters::kLargestRecording.count()) {
      throw InputError(fmt::format("{} holds over {}, which is the limit; give a part of it",
                                   path.string(), to_string(counters::kLargestRecording)));
    }
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) throw InputError(path.string() + " is cut short or damaged; copy it again");
  return plain_text(std::move(bytes), path);
}

// A NIC's folder has a file for each counter, and reads as their listing.
void add_folder(const fs::path& folder, std::vector<SourceFile>& files) {
  std::string listing;
  std::set<fs::path> paths;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    const fs::path& path = entry->path();
    const std::string name = path.filename();
    if (!entry->is_regular_file(unreadable) || name.starts_with('.')) continue;
    if (std::ranges::count(counters::kNicCounters, name, &counters::NicCounter::name) != 0) {
      listing += fmt::format("{} {}\n", path.string(), read_text_file(path));
    } else if (!fs::exists(folder / "out_of_sequence", unreadable)) {
      paths.insert(path);
    }
    if (paths.size() > kMostSavedFiles)
      throw InputError(fmt::format("{} has over {} files; name those that hold counters",
                                   folder.string(), kMostSavedFiles));
  }
  if (!listing.empty()) files.push_back({folder, listing});
  for (const fs::path& path : paths) {
    // A folder holds other things too, such as pictures.
    const bool may_be_text =
        std::set<fs::path>{"", ".txt", ".log", ".json", ".jsonl", ".gz", ".csv", ".tsv", ".out"}
            .contains(path.extension());
    files.push_back({path, may_be_text ? read_unpacked(path) : ""});
  }
}

// The outputs of several commands on one switch fill in each other's counters.
bool absorb_show(SavedSwitch& into, const SavedSwitch& more) {
  if (into.form != SavedSwitch::Form::show || into.description.name != more.description.name ||
      into.files.front().parent_path() != more.files.front().parent_path())
    return false;
  SavedSwitch merged = into;
  std::vector<counters::PortDescription>& ports = merged.description.ports;
  std::vector<QueueReading>& queues = merged.readings.front().queues;
  std::map<std::pair<std::string, Priority>, size_t> places;
  for (size_t i = 0; i < queues.size(); ++i)
    places[{ports[queues[i].port].name, queues[i].priority}] = i;
  for (const QueueReading& added : more.readings.front().queues) {
    const std::string& name = more.description.ports[added.port].name;
    const auto [place, is_new] = places.try_emplace({name, added.priority}, queues.size());
    if (is_new) {
      auto port = std::ranges::find(ports, name, &counters::PortDescription::name);
      if (port == ports.end()) port = ports.insert(port, {name});
      queues.push_back({static_cast<uint32_t>(port - ports.begin()), added.priority});
    }
    for (size_t i = 0; i < kSwitchCounters; ++i) {
      const auto counter = static_cast<SwitchCounter>(i);
      if (!added.counters[counter]) continue;
      if (queues[place->second].counters[counter]) return false;
      queues[place->second].counters.set(counter, added.counters[counter]);
    }
  }
  merged.files.push_back(more.files.front());
  into = std::move(merged);
  return true;
}

class SavedReader {
 public:
  void add(const SourceFile& file) {
    const std::string_view opening = std::string_view(file.text).substr(0, kOpening);
    const size_t start = opening.find_first_not_of(" \t\n");
    const bool is_json =
        start != std::string::npos && (opening[start] == '{' || opening[start] == '[');
    const auto mentions = [&](std::string_view text) {
      return file.text.find(text) != std::string::npos;
    };
    if (is_json && opening.find(counters::kRecordingKind) != std::string::npos) {
      read_recording(file, saved_);
    } else if (is_json && (mentions("\"COUNTERS") || mentions("\"DEVICE_") ||
                           mentions("\"ASIC_STATE:") || mentions("\"PORT_TABLE"))) {
      add_dump(file);
    } else if (is_cable_list(file)) {
      std::ranges::move(read_cables(file), std::back_inserter(saved_.cables));
    } else {
      add_text(file);
    }
  }

  SavedCounters finish() {
    for (auto& [databases, files] : dumps_) {
      const SwitchTables tables(databases);
      if (tables.description().ports.empty()) {
        saved_.unread.insert(saved_.unread.end(), files.begin(), files.end());
        continue;
      }
      saved_.switches.push_back(
          {SavedSwitch::Form::dump, tables.description(), {tables.read(UINT8_MAX)}, files});
    }
    std::map<std::string, int> namesakes;
    for (SavedSwitch& each : saved_.switches) {
      std::string& name = each.description.name;
      if (name.empty()) name = "switch";
      lay_cables(each.description);
      while (++namesakes[name] > 1) name += fmt::format("-{}", namesakes[name]);
    }
    return std::move(saved_);
  }

 private:
  void add_dump(const SourceFile& file) {
    RedisDump dump(file);
    const bool is_of_last_switch =
        !dumps_.empty() && dumps_.back().second.front().parent_path() == file.path.parent_path() &&
        dumps_.back().first.absorb(dump);
    if (!is_of_last_switch) dumps_.emplace_back(std::move(dump), std::vector<fs::path>());
    dumps_.back().second.push_back(file.path);
  }

  void add_text(const SourceFile& file) {
    const std::vector<SavedNic> nics = read_nic_listing(file);
    saved_.nics.insert(saved_.nics.end(), nics.begin(), nics.end());
    if (std::optional<SavedSwitch> shown = read_show_output(file)) {
      if (saved_.switches.empty() || !absorb_show(saved_.switches.back(), *shown))
        saved_.switches.push_back(std::move(*shown));
    } else if (nics.empty()) {
      saved_.unread.push_back(file.path);
    }
  }

  void lay_cables(counters::SwitchDescription& description) const {
    const auto lay = [&](const std::string& name, const Cable& cable, bool is_start) {
      const auto port =
          std::ranges::find(description.ports, name, &counters::PortDescription::name);
      if (port == description.ports.end()) return;
      port->neighbour = is_start ? cable.far_device : cable.device;
      port->neighbour_port = is_start ? cable.far_port : cable.port;
      port->leads_to_switch |= port->neighbour_port.starts_with("Ethernet");
      if (port->speed == Rate()) port->speed = cable.speed;
    };
    for (const Cable& cable : saved_.cables) {
      if (cable.device == description.name) lay(cable.port, cable, true);
      if (cable.far_device == description.name) lay(cable.far_port, cable, false);
    }
  }

  SavedCounters saved_;
  std::vector<std::pair<RedisDump, std::vector<fs::path>>> dumps_;
};

}  // namespace

SavedCounters parse_saved_counters(std::span<const SourceFile> files) {
  SavedReader reader;
  for (const SourceFile& file : files) reader.add(file);
  return reader.finish();
}

SavedCounters read_saved_counters(std::span<const fs::path> paths) {
  SavedReader reader;
  for (const fs::path& path : paths) {
    std::vector<SourceFile> files;
    std::error_code absent;
    fs::is_directory(path, absent) ? add_folder(path, files)
                                   : files.push_back({path, read_unpacked(path)});
    for (const SourceFile& file : files) reader.add(file);
  }
  return reader.finish();
}

}  // namespace weir::formats::dumps
