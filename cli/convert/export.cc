#include "weir/formats/switch/dialect.h"

#include "weir/agent/hardware/dcb_plan.h"
#include "weir/cli/common/force_option.h"
#include "weir/cli/convert/commands.h"
#include "weir/cli/convert/conversion_options.h"
#include "weir/formats/export/bundle/bundle.h"
#include "weir/formats/export/export.h"
#include "weir/formats/sonic/fragment.h"
#include "weir/formats/switch/port_list.h"

namespace weir::cli {
namespace {

constexpr auto kExportFacts = std::to_array<FactOption>({
    {"ports", "LIST", "the ports or NICs, as in swp1-16,swp17-24@400G or Ethernet0-248:8"},
    {"rate", "RATE", "of the ports that have none of their own"},
    {"cable", "METRES", "the longest cable, for headroom"},
    {"headroom", "SIZE", "sonic: the xoff of a new lossless class, where no file has a figure"},
    {"hosts", "A,B", "sonic: take these neighbours for hosts"},
    {"switches", "A,B", "sonic: take these neighbours for switches, whose files are missing"},
    {"queue-size", "SIZE", "junos: a full queue, of which ECN's thresholds are percentages"},
});

// What the agent would set.
void export_dcb(const formats::Document& policy, formats::Flags& flags, formats::Draft& out) {
  std::vector<formats::ListedPort> nics = formats::read_port_list(flags);
  if (nics.empty()) {
    nics.push_back({"eth0"});
    out.assumed("the NIC is eth0; --ports names yours");
  }
  const agent::HardwarePlan plan =
      agent::plan_dcb(policy.scenario.policy, {{{agent::kPfcEnabled, {}}}, kPriorities});
  for (const formats::ListedPort& nic : nics) {
    if (nic.rate || nic.name.find('*') != std::string::npos)
      throw InputError("--ports: dcb takes each NIC's name, and no rate; write it like eth0,eth1");
    for (const std::string& command : agent::dcb_commands(nic.name, plan.settings))
      out.line("{}", command);
  }
  formats::note_disturbance("`dcb pfc set`", "if that changes PFC, mlx5 takes the link down and up",
                            out);
  formats::note_disturbance(
      "each of these commands",
      "Intel's ice resets the interface, once for each DSCP, and other drivers may too", out);
  out.warning(
      "on ice, the first DSCP of `dcb app` wipes ETS; `weir agent` knows that driver's order");
  out.assumed("every DSCP of no class gets priority 0 on the NIC, as it does under `weir agent`");
  formats::rounded_shares(policy.scenario.policy, Unclassed::given_a_share, out);
  for (const std::string& gap : plan.gaps) out.omitted(gap);
  for (const std::string& note : plan.notes) out.omitted(note);
  out.omitted(
      "ECN, buffers and the watchdog, which are the switches'; and match, DCQCN and rate caps, "
      "which `weir agent` applies");
}

struct ExportFormat {
  std::string_view name;
  void (*write)(const formats::Document& policy, formats::Flags& flags, formats::Draft& out);
};

constexpr auto kExportFormats = std::to_array<ExportFormat>({{"sonic", formats::export_sonic},
                                                             {"junos", formats::export_junos},
                                                             {"nvue", formats::export_nvue},
                                                             {"eos", formats::export_eos},
                                                             {"dcb", export_dcb}});

formats::Document read_policy_to_export(const std::string& path) {
  formats::Document document = formats::parse_document(formats::SourceFile::read(path));
  if (!document.has_own_policy && document.kind != formats::Document::Kind::scenario)
    throw InputError(path + " has no policy; name a policy or a scenario");
  if (const TransportKind kind = document.scenario.transport.kind; kind != TransportKind::roce)
    throw InputError(fmt::format(
        "{} runs over {}, and only RoCE's settings can be exported; name its policy file", path,
        name_of(kind)));
  return document;
}

// To write over the same text loses nothing.
os::OutputFile export_file(const std::string& path, const std::string& text, os::Force force,
                           std::string_view kind = "export") {
  const auto recognise = [text](std::string_view found) {
    return found == text ? os::Origin::weir : os::Origin::foreign;
  };
  return {
      path, {.name = kind, .description = "from an earlier export", .recognise = recognise}, force};
}

ExitStatus export_fabric(const Parsed& parsed, formats::fabric::FabricFiles files) {
  const std::optional<std::string> folder = parsed.text("output");
  if (!folder)
    throw InputError("these are several switches, whose change is a folder; name it with -o DIR");
  const formats::Document policy = read_policy_to_export(parsed.files[1]);
  formats::Flags flags = flags_of(parsed, kExportFacts);
  formats::Draft notes;
  const formats::bundle::Bundle bundle =
      formats::bundle::make_bundle(policy, std::move(files), flags, notes);
  flags.refuse_unused();
  formats::bundle::write_bundle(bundle, *folder, force_of(parsed));
  fmt::print("{}\n", bundle.headline);
  std::fflush(stdout);
  print_notes(stderr, notes);
  fmt::print("See {} for the steps.\n",
             (std::filesystem::path(*folder) / formats::bundle::kSummaryFile).string());
  return ExitStatus::done;
}

}  // namespace

ExitStatus export_command(const Command& self, const Arguments& arguments) {
  std::vector<std::string_view> names(kExportFormats.size());
  std::ranges::transform(kExportFormats, names.begin(), &ExportFormat::name);
  po::options_description options(
      fmt::format("FORMAT is one of {}. POLICY may be a scenario.\n\nOptions",
                  fmt::join(names, ", ")),
      100);
  options.add_options()("output,o", text_value("FILE|DIR"),
                        "write here, and not to standard output; a fabric's change is a folder")(
      "from", po::value<Arguments>()->value_name("FILE"),
      "sonic: the present configuration, to get a JSON patch; and the platform's "
      "pg_profile_lookup.ini; may be repeated, or be a folder of a fabric's files")(
      "rollback", text_value("FILE"),
      "where to write the patch that undoes it; by default beside -o, as NAME.rollback.json");
  add_force_option(options);
  add_facts(options, kExportFacts);
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "format");
  if (!parsed) return ExitStatus::done;
  const ExportFormat& format = kExportFormats[choose("format", parsed->files.front(), names)];
  if (parsed->files.size() < 2)
    throw InputError("no policy was given; name its file after the format");
  Arguments inputs = parsed->list("from");
  if (inputs.empty() && parsed->files.size() > 2)
    throw InputError("this takes one policy; name the switches' files with --from");
  // As the shell leaves them after `--from *.json`.
  inputs.insert(inputs.end(), parsed->files.begin() + 2, parsed->files.end());
  inputs = formats::fabric::expand_folders(inputs);
  const std::optional<std::string> output = parsed->text("output");
  std::optional<std::string> rollback = parsed->text("rollback");
  if (!inputs.empty() && format.name != "sonic")
    throw InputError("--from is for sonic alone; remove it");
  formats::fabric::FabricFiles files(read_files(inputs));
  const bool is_for_one_switch =
      parsed->has("ports") || rollback || output.value_or("").ends_with(".json");
  if (files.is_fabric() && !is_for_one_switch) return export_fabric(*parsed, std::move(files));
  std::vector<formats::sonic::Fragment> present = files.take_fragments();
  const bool is_patch = std::ranges::any_of(
      present, [](const formats::sonic::Fragment& each) { return each.lookup.empty(); });
  if (!is_patch && rollback)
    throw InputError(
        "--rollback has no effect without --from config_db.json; give that, or remove it");
  if (is_patch && output && !rollback)
    rollback = std::filesystem::path(*output).replace_extension(".rollback.json");
  if (output && rollback &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(*output)) ==
          std::filesystem::weakly_canonical(std::filesystem::absolute(*rollback)))
    throw InputError("-o and --rollback name one file; give each its own");
  const os::Force force = force_of(*parsed, output || rollback);
  inputs.push_back(parsed->files[1]);
  for (const auto& file : {output, rollback}) {
    if (file) check_output(*file, inputs);
  }

  const formats::Document policy = read_policy_to_export(parsed->files[1]);
  formats::Flags flags = flags_of(*parsed, kExportFacts);
  formats::Draft draft;
  std::string undoing;
  if (present.empty()) {
    format.write(policy, flags, draft);
  } else if (!is_patch) {
    formats::export_sonic_fragment(policy, std::move(present), flags, draft);
  } else {
    undoing = formats::export_sonic_patch(policy, std::move(present), flags, draft);
    if (!rollback) draft.omitted("the rollback; give -o or --rollback");
  }
  flags.refuse_unused();
  if (output && rollback) {
    const os::OutputFile patch = export_file(*output, draft.text, force);
    patch.write_with_rollback(draft.text, export_file(*rollback, undoing, force, os::kRollbackKind),
                              undoing);
  } else if (output) {
    export_file(*output, draft.text, force).write(draft.text);
  } else {
    // First, so that there is never a patch without it.
    if (rollback) export_file(*rollback, undoing, force, os::kRollbackKind).write(undoing);
    fmt::print("{}", draft.text);
    std::fflush(stdout);
  }
  if (output) fmt::print(stderr, "Wrote {}\n", *output);
  if (rollback) fmt::print(stderr, "Wrote {}, which undoes it\n", *rollback);
  print_notes(stderr, draft);
  if (output)
    fmt::print(stderr, "Nothing has been applied. Read {} before you apply it.\n", *output);
  return ExitStatus::done;
}

}  // namespace weir::cli
