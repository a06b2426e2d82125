#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "weir/core/units.h"

struct pcap_dumper;

namespace weir::lab {

// A pcap file of one link, both ways. A frame is stamped with the virtual time of its first bit.
class Capture {
 public:
  explicit Capture(std::filesystem::path path);

  void record(Time now, std::span<const uint8_t> frame);
  // Throws RunError if anything could not be written.
  void finish();

 private:
  std::filesystem::path path_;
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> file_;
};

}  // namespace weir::lab
