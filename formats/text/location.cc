#include "weir/formats/text/location.h"

#include <fmt/format.h>

#include "weir/core/error.h"

namespace weir::formats {

Location Location::start_of(const std::string& file) {
  return {std::make_shared<std::string>(file), 1};
}

Location Location::of_argument(const std::string& name) {
  return {std::make_shared<std::string>(name), 0};
}

std::string Location::text() const {
  return on_command_line() ? *source : fmt::format("{}:{}", *source, line);
}

void Location::fail(std::string_view problem_and_remedy) const {
  throw InputError(fmt::format("{}: {}", text(), problem_and_remedy));
}

}  // namespace weir::formats
