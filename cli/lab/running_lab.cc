#include "weir/cli/lab/running_lab.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/units.h"
#include "weir/formats/text/text.h"

namespace weir::cli {
namespace {

std::string time_in(const Json& status, const char* key) {
  return approximately((1_us).scaled(status.at(key)));
}

}  // namespace

po::options_description running_lab_options() {
  po::options_description options("Options", 100);
  options.add_options()("name", text_value("NAME"),
                        "the lab; by default $WEIR_LAB, or the only one");
  return options;
}

std::optional<std::string> named_lab(const Parsed& parsed, bool by_position) {
  if (by_position && !parsed.files.empty()) {
    if (parsed.has("name")) throw InputError("the lab is named twice; leave out --name");
    return parsed.files.front();
  }
  const char* variable = std::getenv("WEIR_LAB");
  return parsed.has("name") || variable == nullptr || *variable == 0 ? parsed.text("name")
                                                                     : variable;
}

lab::LabEntry choose_lab(const std::optional<std::string>& name) {
  std::vector<lab::LabEntry> labs = lab::list_labs();
  if (!name && std::ranges::any_of(labs, &lab::LabEntry::is_alive)) {
    std::erase_if(labs, [](const lab::LabEntry& lab) { return !lab.is_alive(); });
  }
  if (labs.empty()) throw InputError("no lab is up; start one with `weir lab up SCENARIO`");
  std::vector<std::string_view> names;
  for (const lab::LabEntry& lab : labs) {
    if (name ? lab.name == *name : labs.size() == 1) return lab;
    names.push_back(lab.name);
  }
  if (name)
    throw InputError(fmt::format("there is no lab {}; {}", formats::in_quotes(*name),
                                 formats::suggest(*name, names)));
  throw InputError(
      fmt::format("there are several labs; give --name, one of {}", fmt::join(names, ", ")));
}

std::string clock_line(const Json& status) {
  if (!status.contains("slowdown"))
    return fmt::format("at {}, in lockstep", time_in(status, "now_us"));
  return fmt::format("at {}, slowed {:.0f}x; late by up to {}, of {} allowed",
                     time_in(status, "now_us"), status.value("slowdown", 1.0),
                     time_in(status, "worst_lateness_us"), time_in(status, "tolerance_us"));
}

std::string status_text(const Json& status) {
  const std::string failure = status.at("failure");
  std::string text = fmt::format("lab '{}' is up{}\n  {:<10}{}\n", status.value("name", ""),
                                 failure.empty() ? "" : ", and its run is not valid: " + failure,
                                 "clock", clock_line(status));
  if (status.contains("slowdown")) {
    const Rate rate(status.at("nic_rate_bps").get<int64_t>());
    text += fmt::format("  {:<10}to a program, a NIC of {} carries {}\n", "", approximately(rate),
                        approximately(rate.scaled(1 / status.value("slowdown", 1.0))));
  }
  text += fmt::format("  {:<10}process {}, on {}; OVS on {}\n", "engine", status.value("pid", 0),
                      status.value("engine_io", ""), status.value("ovs_ports", ""));
  text += fmt::format("  {:<10}{}\n", "switches",
                      fmt::join(status.at("switches").get<Arguments>(), " "));
  for (const Json& host : status.at("hosts")) {
    text += fmt::format("  {:<9} {:<11} {}\n", host.value("name", ""), host.value("kind", ""),
                        fmt::join(host.at("addresses").get<Arguments>(), " "));
  }
  for (const auto& [key, label] :
       {std::pair("changes", "change"), std::pair("warnings", "warning")}) {
    for (const Json& line : status.at(key))
      text += fmt::format("  {:<10}{}\n", label, line.get<std::string>());
  }
  return text;
}

}  // namespace weir::cli
