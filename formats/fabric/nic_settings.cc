#include "weir/formats/fabric/nic_settings.h"

#include <algorithm>

#include "weir/formats/convert/rows.h"

namespace weir::formats::fabric {
namespace {

constexpr std::string_view kTrustLine = "Priority trust state:";
// As the shell, sudo and the command itself start their complaints.
constexpr std::string_view kComplaint = "mlnx_qos: ";

bool has_only_spaces(std::string_view text) {
  return text.find_first_not_of(" \t\n") == std::string_view::npos;
}

// "prio:3 dscp:31,30,29,"
void read_dscps(const Row& row, NicSettings& out) {
  const auto priority = static_cast<Priority>(row.at(1, "the priority").count(0, kPriorities - 1));
  for (size_t i = 3; i < row.size(); ++i)
    out.priority_of[row.at(i, "a DSCP").count(0, kHighestDscp)] = {priority, row.where()};
}

// "enabled 0 0 0 1 0 0 0 0"
void read_pfc(const Row& row, NicSettings& out) {
  out.pfc_enabled = {0, row.where()};
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if (row.at(priority + 1U, "each of the eight priorities' 0 or 1").count(0, 1) == 1)
      out.pfc_enabled.value |= mask_of(priority);
  }
}

[[noreturn]] void refuse_failed_output(const SourceFile& file) {
  const std::string remedy =
      "; save what `mlnx_qos -i NIC` prints on that host, or remove the file";
  for_each_line(file, [&](std::string_view line, const Location& where) {
    if (line.find(kComplaint) != std::string_view::npos)
      where.fail("the command failed with " + in_quotes(line) + remedy);
  });
  start_of(file).fail("this file is empty" + remedy);
}

}  // namespace

bool is_nic_output(const SourceFile& file) {
  if (file.text.find(kTrustLine) != std::string::npos) return file.path.extension() != ".yaml";
  return file.path.extension() == ".txt" &&
         (has_only_spaces(file.text) || file.text.find(kComplaint) != std::string::npos);
}

std::vector<NicSettings> read_nic_settings(const SourceFile& file) {
  if (file.text.find(kTrustLine) == std::string::npos) refuse_failed_output(file);
  const std::string stem = file.path.stem();
  const size_t dot = std::min(stem.find('.'), stem.size());
  std::string nic = stem.substr(std::min(dot + 1, stem.size()));
  if (nic.find('.') != std::string::npos) nic.clear();  // a domain
  std::vector<NicSettings> all;
  for_each_line(file, [&](std::string_view line, const Location& where) {
    const Row row(where, line, " \t:,=");
    if (line.find("mlnx_qos") != std::string_view::npos) {
      const size_t option = std::min(row.find("-i"), row.find("--interface"));
      if (option + 1 < row.size()) nic = row.word(option + 1);
    } else if (line.find(kTrustLine) != std::string_view::npos) {
      if (std::ranges::count(all, nic, &NicSettings::nic) != 0)
        where.fail(
            "this is a second output for one NIC; put `mlnx_qos -i NIC` on a line above each");
      const bool trusts_dscp =
          row.at(row.size() - 1, "the trust state").choice({"dscp", "pcp"}) == 0;
      all.push_back({stem.substr(0, dot), nic, {trusts_dscp, where}});
      all.back().priority_of.fill({0, where});
    } else if (!all.empty() && row.word(0) == "prio" && row.word(2) == "dscp") {
      read_dscps(row, all.back());
    } else if (!all.empty() && row.word(0) == "enabled") {
      read_pfc(row, all.back());
    }
  });
  for (const NicSettings& each : all) {
    if (!each.pfc_enabled.where.source)
      each.trusts_dscp.where.fail(
          "no PFC configuration follows this; save all that mlnx_qos prints");
  }
  return all;
}

}  // namespace weir::formats::fabric
