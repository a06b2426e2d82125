// One target for each parser of Weir's own. libFuzzer drives them, and so does a unit test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string name;
  // It may refuse its input with a weir::Error. Anything else that it throws is a defect.
  void (*read)(std::string_view name, std::string_view input);
  Inputs (*seeds)(std::string_view name);

  // False if the input was refused.
  bool accepts(std::string_view input) const;
};

std::vector<Target> all_targets();
std::vector<Target> file_targets();
std::vector<Target> message_targets();
std::vector<Target> counter_targets();
Target chakra_target();
Target verbs_target();

// Several files or arguments in one input, with a NUL between them.
Inputs parts_of(std::string_view input);
// Of a folder of the source tree, by name.
Inputs files_in(const std::string& folder);

}  // namespace weir::fuzz
