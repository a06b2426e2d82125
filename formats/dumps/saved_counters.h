// Counters that were saved from switches and NICs, in whatever form.
#pragma once

#include <filesystem>
#include <functional>

#include "weir/formats/convert/cable_list.h"
#include "weir/formats/counters/description.h"
#include "weir/formats/counters/nic_counters.h"
#include "weir/formats/text/text.h"

namespace weir::formats::dumps {

struct SavedSwitch {
  // A dump and `show` give one reading, of totals since the counters were last cleared.
  enum class Form : uint8_t { recording, dump, show };

  Form form;
  counters::SwitchDescription description;
  std::vector<SwitchReading> readings{};
  std::vector<std::filesystem::path> files{};
};

struct SavedNic {
  std::string name;
  counters::NicCounters counts{};  // in a recording, what each gained
};

struct SavedCounters {
  std::vector<SavedSwitch> switches;
  std::vector<SavedNic> nics;
  std::vector<Cable> cables;
  std::vector<std::filesystem::path> unread;  // that hold none of these

  bool is_empty() const { return switches.empty() && nics.empty() && cables.empty(); }
};

// Files, or folders of them. Each switch has a name of its own, and the cables have filled in its
// neighbours. Throws InputError for a file that is of a known form and damaged.
SavedCounters read_saved_counters(std::span<const std::filesystem::path> paths);
SavedCounters parse_saved_counters(std::span<const SourceFile> files);

// The readers of each form.
void read_recording(const SourceFile& file, SavedCounters& saved);
// Nothing if it has no table that Weir knows.
std::optional<SavedSwitch> read_show_output(const SourceFile& file);
// Lines of a path or a name, and a number. None if it has no counter that Weir knows.
std::vector<SavedNic> read_nic_listing(const SourceFile& file);

}  // namespace weir::formats::dumps
