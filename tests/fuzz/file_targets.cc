#include <boost/algorithm/string.hpp>
#include <nlohmann/json.hpp>

#include "fuzz/targets.h"
#include "weir/core/error.h"
#include "weir/formats/audit/audit.h"
#include "weir/formats/export/export.h"
#include "weir/formats/fabric/fabric_files.h"
#include "weir/formats/import/import.h"
#include "weir/formats/results/metrics.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/sonic/switches.h"
#include "weir/formats/table.h"
#include "weir/os/files.h"

namespace weir::fuzz {
namespace {

using namespace formats;
using namespace std::string_literals;

// A file can name others. Those have to be in this empty folder.
std::filesystem::path scratch_file(const std::string& name) {
  static const os::TemporaryFolder folder("weir-fuzz-");
  return folder.path() / name;
}

void keep_to_scratch(std::string_view input) {
  const std::string text = plain_text(boost::erase_all_copy(std::string(input), "\0"s), "input");
  for (size_t slash = text.find('/'); slash != std::string::npos;
       slash = text.find('/', slash + 1)) {
    if (slash == 0 || std::isalnum(static_cast<unsigned char>(text[slash - 1])) == 0)
      throw InputError("it may name a path outside");
  }
  if (boost::contains(text, "\\x") || boost::icontains(text, "\\u"))
    throw InputError("it may spell such a path");
}

// What Weir writes, it has to read.
Node reread(const std::string& yaml) try {
  return parse_yaml(yaml, Location::start_of("written"));
} catch (const InputError& error) {
  throw std::logic_error(error.what() + "\n"s + yaml);
}

void read_own_yaml(std::string_view /*name*/, std::string_view input) {
  keep_to_scratch(input);
  const Inputs parts = parts_of(input);
  const Document document = parse_document({scratch_file("s.yaml"), plain_text(parts[0], "s.yaml")},
                                           std::span(parts).subspan(1));
  if (document.scenario.topology.port_count() > 2000) return;
  Flags flags;
  Findings findings;
  Draft draft;
  audit_document(document, flags, findings, draft);
  if (!document.has_own_policy) return;
  flags = Flags(std::map<std::string, std::string>{{"headroom", "90KB"}});
  for (const auto write : {export_sonic, export_junos, export_nvue, export_eos})
    write(document, flags, draft);
}

Inputs own_yaml_seeds(std::string_view /*name*/) {
  Inputs seeds = files_in("experiments/policies");
  for (const std::string& text : files_in("experiments/scenarios")) {
    if (!boost::contains(text, "fat-tree") && !boost::contains(text, "poisson"))
      seeds.push_back(text);
  }
  seeds.push_back(
      "topology: {kind: custom, hosts: 2, switches: [a], links: [&l [h0, a], {link: [h1, a], rate: "
      "1G}]}\n"
      "workloads: [{<<: {kind: training}, steps: [{repeat: 2, steps: [{collective: all-reduce, "
      "size: 1e6B}]}]}]\0"
      "policy.classes.training.by_rate=[{rate: 1G, pfc: {threshold: 9KB}}]\0policy.watchdog.detect=1s"s);
  seeds.emplace_back(
      "workloads: [{kind: poisson, sizes: [[1KB, 20%], [1MB, 1]], load: 1%, duration: 1ms}]");
  seeds.emplace_back(
      "calibration: {preset: h100, launch: 9us, simple_rate: 100G, nic_efficiency: 90%}\n"
      "topology: {kind: rail-optimised, hosts: 2, rails: 4}\n"
      "workloads: [{kind: all-reduce, algorithm: [tree, nvls], size: [8B, 1GB], ib_timeout: 14},\n"
      "  {kind: all-gather, protocol: [ll, ll128], channels: 3, size: 1MB, stride: 2},\n"
      "  {kind: all-to-all, pxn: off, queue_pairs: 2, size: 1MB}]");
  return seeds;
}

void audit_and_patch(std::span<const SourceFile> files) {
  static const Document policy =
      parse_document({"policy.yaml",
                      "watchdog: on\nclasses: [{name: a, pfc: {headroom: 90KB}, share: 60%}, "
                      "{name: b, dscp: 32, lossless: false, pfc: {alpha: 2}}]"});
  Flags flags;
  sonic::ConfigDb config = sonic::only_switch(fabric::FabricFiles(files).take_fragments(), flags);
  Findings findings;
  Draft patch;
  audit_sonic(
      config, {&policy, 1},
      [](const std::string& port) {
        return PortPlace{"", port, ""};
      },
      flags, findings, patch);
  const auto rollback = nlohmann::json::parse(
      export_sonic_patch(policy, fabric::FabricFiles(files).take_fragments(), flags, patch));
  const sonic::Fragment& whole = config.whole();
  const auto before = whole.asic.empty() ? whole.json() : sonic::Json{{whole.asic, whole.json()}};
  if (before.patch(nlohmann::json::parse(patch.text)).patch(rollback) != before)
    throw std::logic_error("the rollback does not restore it");
}

// A part that starts with "--" is an option.
void read_import(std::string_view name, std::string_view input) {
  if (name == "hpcc" || name == "conweave") keep_to_scratch(input);
  std::vector<SourceFile> files;
  std::map<std::string, std::string> options;
  for (const std::string& part : parts_of(input)) {
    const size_t space = part.find(' ');
    if (part.starts_with("--") && space != std::string::npos) {
      options[part.substr(2, space - 2)] = part.substr(space + 1);
    } else {
      files.push_back({scratch_file("file"), plain_text(part, "file")});
    }
  }
  reread(import_files(name, files, Flags(options)).text);
  if (name == "sonic" && !sonic::is_lookup_table(files[0])) audit_and_patch(files);
}

Inputs import_seeds(std::string_view name) {
  Inputs seeds = files_in("tests/data/import/" + std::string(name));
  if (seeds.size() > 1) seeds.push_back(boost::join(seeds, "\0"s));
  if (name == "containerlab") seeds = {seeds[0] + "\0--rate 100G\0--hosts gpu1\0--fabric top"s};
  if (name == "hpcc") seeds.erase(seeds.begin());  // its configuration names the others
  if (name == "conweave" || name == "simai")
    seeds.push_back(seeds.back() + '\0' + files_in("tests/data/import/hpcc")[0]);
  if (name == "nccl-tests" || name == "simai")
    seeds.push_back(seeds[name == "simai" ? 1 : 0] + "\0--rate 400G"s);
  return seeds;
}

void read_results(std::string_view /*name*/, std::string_view input) {
  if (input.starts_with('{')) {
    Metrics(input, "result.json").suggest("drop");
    return;
  }
  os::write_file(scratch_file("flows.csv"), input);
  const Table table(scratch_file("flows.csv"));
  for (const Table::Row& row : table.rows()) {
    row.number("fct_us");
    if (parse_csv(csv_text(row.text("workload")) + '\n') !=
        std::vector<CsvRow>{{row.text("workload")}})
      throw std::logic_error("a cell does not read back");
  }
}

Inputs result_seeds(std::string_view /*name*/) {
  const Scenario scenario =
      parse_scenario(
          "{topology: {kind: star, hosts: 2}, workloads: [{kind: all-reduce, size: 1MB}]}",
          "s.yaml")
          .scenario;
  RunResult result;
  result.workloads.resize(1);
  result.classes.resize(1);
  return {result_json(scenario, result, "sim"), "workload,fct_us\n\"'=a,\"\"b\",1.5\njob,2e3\n"};
}

}  // namespace

std::vector<Target> file_targets() {
  std::vector<Target> targets{{"scenario", read_own_yaml, own_yaml_seeds},
                              {"results", read_results, result_seeds}};
  for (const ImportFormat& format : import_formats())
    targets.push_back({std::string(format.name), read_import, import_seeds});
  return targets;
}

}  // namespace weir::fuzz
