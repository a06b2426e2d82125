#pragma once

#include "weir/core/error.h"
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
  std::string switch_name{};  // if it is of a fabric
};

// What is found in its switches is here, and not with their files.
struct CheckedFabric {
  size_t switches = 0;
  size_t hosts = 0;
  size_t links = 0;
  std::vector<formats::Finding> findings{};
};

void print_as_text(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric);
std::string as_page(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric,
                    ExitStatus status);
void print_as_json(const std::vector<Checked>& all, const std::optional<CheckedFabric>& fabric,
                   bool has_passed);

}  // namespace weir::cli
