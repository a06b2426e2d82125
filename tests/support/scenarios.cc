#include "support/scenarios.h"

#include "weir/formats/scenario_file.h"
#include "weir/os/files.h"

namespace weir::test {

Scenario scenario_of(const std::string& yaml, const Overrides& overrides) {
  return formats::parse_scenario(yaml, "s.yaml", overrides).scenario;
}

std::filesystem::path source_path(const std::string& relative) {
  return std::filesystem::path(WEIR_SOURCE_DIR) / relative;
}

std::filesystem::path binary_path(const std::string& relative) {
  return std::filesystem::path(WEIR_BINARY_DIR) / relative;
}

std::string text_of(const std::filesystem::path& file) { return os::read_file(file, 1_GB); }

Scenario from_suite(const std::string& name, const Overrides& overrides) {
  return formats::load_scenario(source_path("experiments/suite/" + name + ".yaml"), overrides)
      .scenario;
}

std::string shipped(const std::string& name) {
  return text_of(source_path("experiments/scenarios/" + name + ".yaml"));
}

}  // namespace weir::test
