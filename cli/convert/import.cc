#include "weir/formats/import/import.h"

#include "weir/cli/common/force_option.h"
#include "weir/cli/convert/commands.h"
#include "weir/cli/convert/conversion_options.h"
#include "weir/formats/chakra/import_chakra.h"
#include "weir/formats/document.h"
#include "weir/formats/fabric/fabric_files.h"

namespace weir::cli {
namespace {

constexpr auto kImportFacts = std::to_array<FactOption>({
    {"rate", "RATE",
     "of the hosts' links, where the file has none; with traffic alone, this adds a topology"},
    {"uplink-rate", "RATE", "containerlab: of the links between switches"},
    {"delay", "TIME", "containerlab: of each link"},
    {"hosts", "A,B", "containerlab, sonic: take these nodes for hosts"},
    {"switches", "A,B", "containerlab, sonic: take these nodes for switches"},
    {"fabric", "SWITCH", "containerlab: of separate fabrics, take the one with this switch"},
    {"ports", "A,B", "sonic: take the policy of these ports"},
    {"cable", "METRES", "sonic: the cables' length, where the files have none"},
    {"chip", "NAME", "sonic: the chip of a fabric's switches, where the files have no buffers"},
    {"roce-dscp", "N", "sonic: what the hosts mark RoCE with"},
    {"cnp-dscp", "N", "sonic: what the hosts mark CNPs with"},
    {"gpus", "N", "simai, nccl-tests, chakra: how many run the job"},
    {"gpus-per-host", "N",
     "GPUs in each host. nccl-tests: where the log lists no ranks; chakra: in the topology that "
     "--rate adds; sonic: where it is not one for each NIC"},
    {"collective", "NAME",
     "nccl-tests: which test to take from the log, or which one an old log holds"},
    {"max-size", "SIZE", "nccl-tests: run no larger size"},
    {"flow-format", "hpcc|ns3-rdma", "hpcc: whose columns the flows have, where they fit both"},
    {"size-unit", "SIZE", "cdf: what a size of 1 stands for"},
    {"start-unit", "ps|ns|us", "htsim: of the connections' starts"},
    {"size", "SIZE", "htsim: for connections that never end"},
    {"tflops", "N", "chakra: what a GPU achieves, for compute that gives operations and no time"},
    {"memory-bandwidth", "GB/S", "chakra: with --tflops, that of a GPU's memory"},
    {"compute-scale", "N", "chakra: compute takes this many times as long; 0 leaves it out"},
    {"cpu-ops", "on|off", "chakra: whether the CPU's operations take their time"},
});

// Its files are no text, so it finds and reads them itself.
constexpr std::string_view kChakra = "chakra";

os::OutputFile import_file(const std::filesystem::path& path, os::Force force) {
  return {path, {"import", "from an earlier import"}, force};
}

// What is not valid is put beside the output, so that the complaint points into a file to mend.
formats::Document read_back(const std::string& text, std::filesystem::path output,
                            os::Force force) try {
  return formats::parse_document({output.replace_extension(".invalid.yaml"), text});
} catch (const InputError& invalid) {
  try {
    import_file(output, force).write(text);
  } catch (const InputError& refusal) {
    throw InputError(fmt::format("the result is not valid ({}), and is not written: {}",
                                 invalid.what(), refusal.what()));
  }
  throw;
}

struct Imported {
  std::string what;
  std::string next_step;
};

Imported describe_import(const formats::Document& document, const std::string& file) {
  using Kind = formats::Document::Kind;
  switch (document.kind) {
    case Kind::scenario:
      return {"a scenario", fmt::format("Run it with: weir sim {} -o out", file)};
    case Kind::policy:
      return {
          "a policy",
          fmt::format("Audit it with `weir check`, or use it in a scenario as `policy: {}`", file)};
    case Kind::topology:
      return {document.has_own_policy ? "a topology and its policy" : "a topology",
              fmt::format("Use it in a scenario as `topology: {0}`, or try:\n  weir sim {0} --set "
                          "'workloads=[{{kind: all-reduce, size: 8MB}}]' -o out",
                          file)};
    case Kind::workloads:
      return {"workloads",
              fmt::format("Use them in a scenario as `workloads: {}`, or add a `topology` to it",
                          file)};
    default:
      return {"a distribution", fmt::format("Use it in a poisson workload as `sizes: {}`", file)};
  }
}

}  // namespace

ExitStatus import_command(const Command& self, const Arguments& arguments) {
  std::vector<std::string_view> names;
  for (const formats::ImportFormat& format : formats::import_formats())
    names.push_back(format.name);
  names.push_back(kChakra);
  po::options_description options(
      fmt::format("FORMAT is one of {}.\n\nOptions", fmt::join(names, ", ")), 100);
  options.add_options()("output,o", text_value("OUT.yaml")->required(),
                        "write the scenario, policy or part of one here");
  add_force_option(options);
  add_facts(options, kImportFacts);
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "format");
  if (!parsed) return ExitStatus::done;
  // Before the files, since one of them may stand where the format belongs.
  const std::string_view format = names[choose("format", parsed->files.front(), names)];
  const std::string output = parsed->options["output"].as<std::string>();
  Arguments paths(parsed->files.begin() + 1, parsed->files.end());
  if (format == "sonic") paths = formats::fabric::expand_folders(paths);
  check_output(output, paths);
  if (!output.ends_with(".yaml") && !output.ends_with(".yml"))
    throw InputError(output + " will not do for a scenario; name a .yaml file");
  const os::OutputFile file = import_file(output, force_of(*parsed));

  const formats::Flags flags = flags_of(*parsed, kImportFacts);
  const formats::Draft draft = format == kChakra
                                   ? formats::import_chakra(paths, flags)
                                   : formats::import_files(format, read_files(paths), flags);
  Imported imported;
  try {
    imported = describe_import(read_back(draft.text, output, force_of(*parsed)), output);
  } catch (const InputError&) {
    print_notes(stdout, draft);  // which may say why it is not valid
    std::fflush(stdout);
    throw;
  }
  file.write(draft.text);
  fmt::print("Wrote {}, {}.\n{}", output, imported.what, draft.notes.empty() ? "" : "\n");
  print_notes(stdout, draft);
  fmt::print("\n{}\n", imported.next_step);
  return ExitStatus::done;
}

}  // namespace weir::cli
