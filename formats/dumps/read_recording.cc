#include <fmt/format.h>

#include "weir/formats/counters/messages.h"
#include "weir/formats/counters/recording.h"
#include "weir/formats/dumps/saved_counters.h"
#include "weir/json/message_reader.h"

namespace weir::formats::dumps {
namespace {

class RecordingReader {
 public:
  RecordingReader(const SourceFile& file, SavedCounters& saved) : file_(file), saved_(saved) {}

  // Throws RunError.
  void add(const Json& line) {
    const MessageReader entry(line);
    if (entry.has("description")) {
      const SavedSwitch& added = saved_.switches.emplace_back(
          SavedSwitch{SavedSwitch::Form::recording,
                      counters::decode_description(entry.at("description")),
                      {},
                      {file_.path}});
      switches_[added.description.name] = saved_.switches.size() - 1;
    } else if (entry.has("reading")) {
      add_reading(entry);
    } else if (entry.has("nic")) {
      add_nic(entry);
    }
  }

 private:
  void add_reading(const MessageReader& entry) {
    const auto found = switches_.find(entry.text("switch"));
    if (found == switches_.end()) throw RunError("this switch has no description before it");
    saved_.switches[found->second].readings.push_back(
        counters::decode_reading(entry.at("reading"), entry.microseconds("time_us")));
  }

  void add_nic(const MessageReader& entry) {
    const auto [known, is_new] =
        nics_.try_emplace(entry.text("nic"), saved_.nics.size(), counters::NicCounters());
    if (is_new) saved_.nics.push_back({known->first});
    auto& [place, last] = known->second;
    for (const auto& [name, value] : entry.at("counters").items()) {
      if (!value.is_number_unsigned()) throw RunError("a NIC's counter is not a whole number");
      const auto now = value.get<uint64_t>();
      saved_.nics[place].counts[name] += counters::growth_of_nic_counter(
          std::exchange(last.try_emplace(name, now).first->second, now), now);
    }
  }

  const SourceFile& file_;
  SavedCounters& saved_;
  std::map<std::string, size_t> switches_;
  std::map<std::string, std::pair<size_t, counters::NicCounters>> nics_;  // as last read
};

}  // namespace

void read_recording(const SourceFile& file, SavedCounters& saved) {
  RecordingReader reader(file, saved);
  for_each_line(file, [&](std::string_view text, const Location& where) {
    if (text.find_first_not_of(" \t") == std::string_view::npos) return;
    const Json line = parse_message(text);
    if (!line.is_object())
      where.fail("this line is not a whole object of JSON; remove it, or record again");
    if (line.contains("format") && line["format"] != counters::kRecordingFormat) {
      where.fail(line["format"].is_number() ? "a later release made this recording; upgrade Weir"
                                            : "its format is not a number; record again");
    }
    try {
      reader.add(line);
    } catch (const RunError& error) {
      where.fail(fmt::format("{}; remove this line, or record again", error.what()));
    }
  });
}

}  // namespace weir::formats::dumps
