#include "weir/formats/export/bundle/bundle.h"

#include <algorithm>

#include "weir/formats/export/bundle/ticket.h"
#include "weir/formats/keys/format.h"
#include "weir/os/checksum.h"
#include "weir/os/files.h"

namespace weir::formats::bundle {
namespace fs = std::filesystem;
namespace {

using fabric::kStepsFile;
using sonic::Json;

constexpr int kBundleFormat = 1;
constexpr const char* kHostsFile = "hosts.yaml";

std::string hosts_policy_of(const Document& document) {
  Node policy = *std::ranges::find(document.tree.children, "policy", &Node::key);
  policy.children.remove_if([](const Node& child) {
    return child.key == "version" || child.key == "by_port" || child.is(Node::Kind::null);
  });
  return fmt::format("version: {}\n{}", kScenarioVersion, emit_yaml(policy));
}

// The checksums by which a later bundle knows this one's files.
std::string steps_text(const fabric::Fabric& fabric, const std::vector<Step>& steps,
                       const Bundle& bundle) {
  Json all{{"format", kBundleFormat}, {"steps", Json::array()}};
  for (const Step& step : steps) {
    Json switches = Json::array();
    for (const size_t device : step.switches) switches.push_back(fabric.switches[device].name);
    all["steps"].push_back({{"hosts", step.switches.empty()},
                            {"switches", switches},
                            {"disturbs_traffic", !step.disturbance.empty()},
                            {"disturbance", step.disturbance}});
  }
  for (const auto& [name, text] : bundle.files) all["checksums"][name] = os::checksum_of(text);
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json earlier_checksums(const fs::path& folder) {
  if (os::type_of(folder / kStepsFile) != fs::file_type::regular) return Json::object();
  const Json steps =
      Json::parse(os::read_file(folder / kStepsFile, kLargestInputFile), nullptr, false);
  if (!steps.contains("checksums") || !steps["checksums"].is_object()) return Json::object();
  Json checksums = steps["checksums"];
  checksums[kStepsFile] = os::checksum_of_file(folder / kStepsFile);
  return checksums;
}

// What is `unproven` gives way and is kept, even under --force: it may be the only rollback.
os::FileOrigins files_in_the_way(const Bundle& bundle, const fs::path& folder, os::Force force) {
  const Json checksums = earlier_checksums(folder);
  std::set<std::string> names;
  for (const auto& each : checksums.items()) names.insert(fs::path(each.key()).filename());
  for (const auto& [name, text] : bundle.files) names.insert(name);
  const bool is_same =
      checksums.value(kStepsFile, Json()) == os::checksum_of(bundle.files.at(kStepsFile));
  os::FileOrigins origins;
  for (const std::string& name : names) {
    if (os::type_of(folder / name) != fs::file_type::regular) continue;
    if (checksums.value(name, Json()) == os::checksum_of_file(folder / name)) {
      origins[name] = is_same ? os::Origin::weir : os::Origin::unproven;
    } else if (force == os::Force::yes) {
      origins[name] = os::Origin::unproven;
    } else {
      origins[name] = checksums.contains(name) ? os::Origin::changed : os::Origin::foreign;
    }
  }
  return origins;
}

}  // namespace

Bundle make_bundle(const Document& policy, fabric::FabricFiles present, Flags& flags,
                   Draft& notes) {
  const std::vector<Cable> cables = present.cables;
  fabric::Fabric fabric = fabric::read_whole_fabric(std::move(present), flags, notes);
  if (policy.has_topology())
    notes.omitted("the topology, with its pools and cables: the patches have only the policy");
  if (fabric.link_count() == 0)
    notes.assumed(
        "any two switches may be neighbours, for want of DEVICE_NEIGHBOR or a list of links");
  const FabricChange change = plan_change(policy, fabric, flags, notes);
  const std::vector<Step> steps = order_steps(fabric, change);
  const AuditOfChange audit = audit_change(policy, fabric, change, cables, flags);
  Ticket ticket = write_ticket(fabric, change, steps, audit, notes);
  for (const Finding& each : audit.added)
    notes.warning(fmt::format("after the change, on {}: {}", some_of(each.switches), each.problem));
  Bundle bundle{std::move(ticket.headline),
                {{std::string(kSummaryFile), std::move(ticket.markdown)},
                 {kHostsFile, hosts_policy_of(policy)}}};
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    const SwitchPatch& patch = change.patches[device];
    if (patch.is_empty()) continue;
    bundle.files[fabric.switches[device].name + fabric::kPatchEnding] = patch.forward();
    bundle.files[fabric.switches[device].name + fabric::kRollbackEnding] = patch.rollback();
  }
  const std::string text = steps_text(fabric, steps, bundle);
  bundle.files[kStepsFile] = text;
  return bundle;
}

void write_bundle(const Bundle& bundle, const fs::path& folder, os::Force force) {
  std::vector<fs::path> names;
  names.reserve(bundle.files.size());
  for (const auto& [name, text] : bundle.files) names.emplace_back(name);
  const auto earlier = [&](const fs::path& place) {
    return files_in_the_way(bundle, place, force);
  };
  os::OutputFolder output(folder, {"from an earlier export", earlier, {}, kStepsFile}, names,
                          os::Force::no);
  for (const auto& [name, text] : bundle.files) os::write_file(output.path() / name, text);
  output.publish();
}

}  // namespace weir::formats::bundle
