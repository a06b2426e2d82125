// A list of links in CSV, as sonic-mgmt keeps one.
#pragma once

#include <string>
#include <vector>

#include "weir/formats/text/text.h"

namespace weir::formats {

struct Cable {
  std::string device;
  std::string port;
  std::string far_device;
  std::string far_port;
  Rate speed;  // 0 if the list has none
  Location where;
};

bool is_cable_list(const SourceFile& file);
// Throws InputError.
std::vector<Cable> read_cables(const SourceFile& file);

}  // namespace weir::formats
