#pragma once

#include "weir/formats/audit/finding.h"
#include "weir/formats/convert/conversion.h"

namespace weir::cli {

// One of Weir's files, or the files of one switch.
struct Checked {
  std::vector<std::string> files;
  std::string summary{};  // or why it could not be read
  bool is_valid = true;
  std::vector<formats::Finding> findings{};
  std::vector<std::string> warnings{};  // of the reader
  formats::Draft notes{};
};

void print_as_text(const Checked& checked);
void print_as_json(const std::vector<Checked>& all, bool has_passed);

}  // namespace weir::cli
