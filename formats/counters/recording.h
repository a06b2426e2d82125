// A fabric's counters over time, as lines of JSON.
#pragma once

#include <map>
#include <span>

#include "weir/core/topology/fabric_config.h"
#include "weir/formats/counters/description.h"
#include "weir/formats/counters/nic_counters.h"

namespace weir::formats::counters {

inline constexpr std::string_view kRecordingKind = "weir counters";
inline constexpr int kRecordingFormat = 1;
inline constexpr Bytes kLargestRecording = 512_MB;

class RecordingWriter {
 public:
  RecordingWriter();

  // Before its first reading.
  void add(const SwitchDescription& description);
  // It leaves out the queues and flows that have been idle since that switch's last reading.
  void add(const std::string& switch_name, SwitchReading reading);
  void add(const std::string& nic_name, Time at, const NicCounters& counters);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::map<std::string, SwitchReading> last_;
};

std::string recording_of_run(const FabricConfig& fabric, std::span<const FabricReading> readings);

}  // namespace weir::formats::counters
