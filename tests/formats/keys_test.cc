#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "support/scenarios.h"
#include "weir/core/error.h"
#include "weir/formats/keys/scenario.h"
#include "weir/formats/keys/setting.h"

namespace weir::test {
namespace {

namespace keys = formats::keys;

std::vector<const keys::Section*> whole_table() {
  return keys::sections_from(keys::of<keys::ScenarioFile>());
}

// Where a section stands, and the override that puts a valid one there.
struct Site {
  std::string path;
  std::string value;
  Overrides before{};
};

std::map<std::string_view, Site> sites_of_sections() {
  const auto of_class = [](const std::string& key, const std::string& value, const char* cc) {
    return Site{"policy.classes.0." + key, value, {fmt::format("policy.classes.0.cc={}", cc)}};
  };
  const auto step = [](const std::string& value) {
    return Site{"workloads.0.steps.0",
                value,
                {"workloads.0={kind: training, steps: [a, {collective: reduce, size: 1MB}]}"}};
  };
  const auto instruction = [](const std::string& rank, const std::string& value) {
    return Site{
        "workloads.0.ranks." + rank + ".0",
        value,
        {"workloads.0={kind: program, ranks: {h0: [{send: h1, size: 1B}], h1: [{receive: h0}]}}"}};
  };
  const auto together = [](const std::string& place, const std::string& value) {
    return Site{"workloads.0." + place,
                value,
                {"workloads.0={kind: program, groups: {g: {}}, ranks: {0-1: [{compute: 1ms}, "
                 "{collective: reduce, size: 1B, group: g}]}}"}};
  };
  const auto fault = [](const std::string& value) {
    return Site{"faults.0", value, {"faults=[a]"}};
  };
  const std::string model = "{layers: 1, hidden: 8, sequence: 8, global_batch: 4, tflops: 1}";
  const std::string model_job = "{kind: training, model: " + model + '}';
  const std::string custom = "{kind: custom, hosts: 2, switches: [s], links: [[h0, s], [h1, s]]}";
  return {
      {"scenario", {"", ""}},
      {"topology", {"topology", "{kind: star, hosts: 2}"}},
      {"star", {"topology", "{kind: star, hosts: 2}"}},
      {"leaf-spine", {"topology", "{kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}"}},
      {"fat-tree", {"topology", "{kind: fat-tree, k: 4}"}},
      {"rail-optimised", {"topology", "{kind: rail-optimised, hosts: 2}"}},
      {"chassis", {"topology", "{kind: chassis, cards: 2, hosts_per_card: 2}"}},
      {"dragonfly-plus",
       {"topology",
        "{kind: dragonfly-plus, groups: 2, leaves_per_group: 1, spines_per_group: 1, "
        "hosts_per_leaf: 1}"}},
      {"torus", {"topology", "{kind: torus, size: [2]}"}},
      {"custom", {"topology", custom}},
      {"link", {"topology.links.0", "{link: [h0, s]}", {"topology=" + custom}}},
      {"framing", {"topology.framing", "{}"}},
      {"fast_domain",
       {"topology.fast_domain", "{}", {"topology={kind: rail-optimised, hosts: 2}"}}},
      {"gpu-link",
       {"topology.fast_domain.links.0",
        "{link: [0, 1]}",
        {"topology={kind: rail-optimised, hosts: 2, rails: 2, fast_domain: {links: [a]}}"}}},
      {"by_host",
       {"topology.fast_domain.by_host.0",
        "{hosts: h0}",
        {"topology={kind: rail-optimised, hosts: 2, fast_domain: {by_host: [a]}}"}}},
      {"calibration", {"calibration", "{}"}},
      {"fitted",
       {"calibration.fitted",
        "{collectives: [reduce], hosts: 4, gpus_per_host: 1, rate: 100G, smallest: 1B, largest: "
        "1GB, median_error: 1%}"}},
      {"transport", {"transport", "{}"}},
      {"roce", {"transport", "{kind: roce}"}},
      {"infiniband", {"transport", "{kind: infiniband}"}},
      {"uec", {"transport", "{kind: uec}"}},
      {"tcp", {"transport", "{kind: tcp, cc: dctcp}"}},
      {"marking", {"transport.ecn", "{}", {"transport.kind=uec"}}},
      {"nic", {"nic", "{}"}},
      {"switching", {"switching", "{}"}},
      {"load_balancing", {"load_balancing", "{}"}},
      {"by_switch",
       {"topology.by_switch.0", "{switches: [leaf0], buffer: 64MB}", {"topology.by_switch=[a]"}}},
      {"policy", {"policy", "{}"}},
      {"by_port", {"policy.by_port.0", "{switches: [leaf0], ecn: off}", {"policy.by_port=[a]"}}},
      {"class", {"policy.classes.0", "{name: a}"}},
      {"rule", {"policy.classes.0.match", "{dscp: 8}"}},
      {"cc", {"policy.classes.0.cc", "{file: a.c, source: text}"}},
      {"dcqcn", of_class("dcqcn", "{}", "dcqcn")},
      {"timely", of_class("timely", "{}", "timely")},
      {"swift", of_class("swift", "{}", "swift")},
      {"hpcc", of_class("hpcc", "{}", "hpcc")},
      {"ecn", {"policy.classes.0.ecn", "{}"}},
      {"pfc", {"policy.classes.0.pfc", "{}"}},
      {"by_rate", {"policy.classes.0.by_rate.0", "{rate: 400G}", {"policy.classes.0.by_rate=[a]"}}},
      {"objective", {"policy.classes.0.objective", "{}"}},
      {"cnp", {"policy.cnp", "{}"}},
      {"watchdog", {"policy.watchdog", "{}"}},
      {"controller", {"policy.controller", "{kind: external, command: a, pacing: on}"}},
      {"tenant",
       {"policy.controller.tenants.0",
        "{name: a, hosts: h0, share: 1}",
        {"policy.controller={pacing: on, tenants: [a]}"}}},
      {"guards", {"policy.controller.guards", "{}", {"policy.controller.kind=adaptive"}}},
      {"workload", {"workloads.0", "{kind: reduce, size: 1MB}"}},
      {"collective", {"workloads.0", "{kind: reduce, size: 1MB}"}},
      {"sweep", {"workloads.0.size", "{from: 1KB, to: 2KB}"}},
      {"training",
       {"workloads.0",
        "{kind: training, steps: [{compute: 1ms}, {collective: reduce, size: 1MB}]}"}},
      {"compute", step("{compute: 1ms}")},
      {"communicate", step("{collective: reduce, size: 1MB}")},
      {"repeat", step("{repeat: 2, steps: [{compute: 1ms}]}")},
      {"micro_batches",
       step("{micro_batches: 2, forward: [{compute: 1ms}], backward: [{compute: 1ms}]}")},
      {"when",
       {"workloads.0.steps.0.forward.0",
        "{when: last-layer, steps: [{compute: 1ms}]}",
        {"workloads.0={kind: training, steps: [{micro_batches: 2, forward: [a], backward: "
         "[{compute: 1ms}]}]}"}}},
      {"parallel", {"workloads.0.parallel", "{tensor: 2}", {"workloads.0=" + model_job}}},
      {"model", {"workloads.0.model", model, {"workloads.0=" + model_job}}},
      {"program",
       {"workloads.0",
        "{kind: program, ranks: {h0: [{send: h1, size: 1B}], h1: [{receive: h0}]}}"}},
      {"send", instruction("h0", "{send: h1, size: 1B}")},
      {"receive", instruction("h1", "{receive: h0}")},
      {"work", together("ranks.0-1.0", "{compute: 1ms}")},
      {"group-step", together("ranks.0-1.0", "{collective: reduce, size: 1B}")},
      {"group", together("groups.g", "{}")},
      {"incast", {"workloads.0", "{kind: incast, receiver: h0, size: 1MB}"}},
      {"flows", {"workloads.0", "{kind: flows, flows: [{src: h0, dst: h1, size: 1B}]}"}},
      {"flow",
       {"workloads.0.flows.0",
        "{src: h0, dst: h1, size: 1B}",
        {"workloads.0={kind: flows, flows: [a]}"}}},
      {"poisson", {"workloads.0", "{kind: poisson, sizes: 1MB, load: 10%, duration: 1ms}"}},
      {"inference",
       {"workloads.0",
        "{kind: inference, servers: h0, requests_per_second: 10, duration: 1s, request: 1B, reply: "
        "1B}"}},
      {"command", {"workloads.0", "{kind: command, run: {h0: 'true'}}"}},
      {"recording", {"workloads.0", "{kind: recording}"}},
      {"connection",
       {"workloads.0.connections.0",
        "{from: h0, to: h1, udp_port: 50000, mtu: 1024}",
        {"workloads.0={kind: recording, connections: [a]}"}}},
      {"fault", fault("{kind: pause-storm, host: h0}")},
      {"link-down", fault("{kind: link-down, link: [h0, leaf0]}")},
      {"switch-down", fault("{kind: switch-down, switch: spine0}")},
      {"loss", fault("{kind: loss, link: [h0, leaf0], probability: 1%}")},
      {"crc-errors", fault("{kind: crc-errors, link: [h0, leaf0], bit_error_rate: 1e-9}")},
      {"slow-receiver", fault("{kind: slow-receiver, host: h0, drain: 10%}")},
      {"pause-storm", fault("{kind: pause-storm, host: h0}")},
      {"pfc-deadlock", fault("{kind: pfc-deadlock, host: h0, loop: [leaf0, spine0]}")},
      {"bad-telemetry", fault("{kind: bad-telemetry, lag: 1ms}")},
  };
}

// Empty if there is none.
std::string complaint_at(const Site& site, const std::string& assignment) try {
  Overrides overrides = site.before;
  if (!site.path.empty()) overrides.push_back(site.path + '=' + site.value);
  if (!assignment.empty()) overrides.push_back(assignment);
  scenario_of(
      "{topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2}, "
      "workloads: [{kind: reduce, size: 1MB}]}",
      overrides);
  return "";
} catch (const InputError& error) {
  return error.what();
}

// A row that no reader used would make a key that is allowed and has no effect.
TEST(KeyTable, EveryRowHasAReaderAndEverySectionRefusesOtherKeys) {
  const std::map<std::string_view, Site> sites = sites_of_sections();
  for (const keys::Section* section : whole_table()) {
    ASSERT_TRUE(sites.contains(section->title)) << "add a site for " << section->title;
    const Site& site = sites.at(section->title);
    const std::string prefix = site.path.empty() ? "" : site.path + '.';
    EXPECT_EQ(complaint_at(site, ""), "") << section->title;
    EXPECT_THAT(complaint_at(site, prefix + "unheard-of=1"), ::testing::HasSubstr("unknown key"))
        << section->title;
    for (const keys::Row* row : section->rows) {
      if (row->name == "variants") continue;  // they are read before any override
      const std::string nonsense = fmt::format("{}{}=[[[]]]", prefix, row->name);
      EXPECT_THAT(complaint_at(site, nonsense), ::testing::StartsWith("--set " + nonsense))
          << "nothing reads " << row->name << " of " << section->title;
    }
  }
}

TEST(KeyTable, NoNameIsUsedTwiceAndEveryHelpFitsATableCell) {
  // The schema defines these beside the sections.
  std::set<std::string_view> titles{"number", "time", "size", "rate"};
  for (const keys::Section* section : whole_table()) {
    EXPECT_TRUE(titles.insert(section->title).second) << section->title;
    for (const keys::Row* row : section->rows) {
      EXPECT_EQ(std::ranges::count(section->allowed, row->name), 1) << row->name;
      for (const keys::Section* kind : section->kinds)
        EXPECT_FALSE(kind->allows(row->name)) << row->name;
      EXPECT_FALSE(row->help.empty()) << row->name;
      EXPECT_EQ(row->help.find_first_of("|\n"), std::string_view::npos) << row->name;
    }
  }
}

struct Kettle : keys::Section {
  enum class Tea : uint8_t { black, green };

  Kettle() : Section("kettle", "For these tests") {}

  keys::Key<Bytes> water{this, "water", {1_B, 2_KB}, keys::required("1KB"), "How much"};
  keys::Key<Time> boil{this, "boil", {1_s, 60_s}, keys::by_default(30_s), "How long"};
  keys::Key<Tea> tea{this, "tea", {"black", "green"}, keys::implied("green"), "Which"};
  keys::AutoKey<uint32_t> cups{this, "cups", {1, 8}, keys::by_default("auto"), "How many"};
};

class KettleKeys : public ::testing::Test {
 protected:
  formats::Setting parse(std::string_view yaml) {
    root = formats::parse_yaml(yaml, formats::Location::start_of("k.yaml"));
    return formats::Setting(root);
  }

  template <class Read>
  static void expect_error(const Read& read, const char* message) {
    EXPECT_THAT(read, ::testing::ThrowsMessage<InputError>(::testing::StrEq(message)));
  }

  const Kettle& key = keys::of<Kettle>();
  formats::Node root;
};

TEST_F(KettleKeys, ARowGivesTheDefaultAndSaysWhetherItIsRecorded) {
  const formats::Setting kettle = parse("water: 1.5KB");
  EXPECT_EQ(kettle.get(key.water), 1500_B);
  EXPECT_EQ(kettle.given(key.boil), std::nullopt);
  EXPECT_EQ(kettle.get(key.boil), 30_s);
  EXPECT_EQ(kettle.get(key.tea), Kettle::Tea::green);
  EXPECT_EQ(kettle.get(key.cups), std::nullopt);
  EXPECT_EQ(formats::emit_yaml(root), "water: 1.5KB\nboil: 30s\ncups: auto\n");
  EXPECT_EQ(parse("{}").get(key.boil.defaulting_to(5_s)), 5_s);
}

TEST_F(KettleKeys, ARowGivesTheNameTheExampleAndTheBoundsOfAnError) {
  expect_error([&] { parse("boyl: 1s").allow<Kettle>(); },
               "k.yaml:1: unknown key 'boyl'; did you mean 'boil'?");
  expect_error([&] { parse("boil: 1s").get(key.water); },
               "k.yaml:1: 'water' is missing; add it, as in 'water: 1KB'");
  expect_error([&] { parse("boil: 61s").get(key.boil); },
               "k.yaml:1: boil: '61s' is out of range; use a value from 1s to 60s");
  expect_error([&] { parse("cups: 5").get(key.cups.from(2U).up_to(4U)); },
               "k.yaml:1: cups: '5' will not do; use a whole number from 2 to 4");
}

TEST_F(KettleKeys, WhatARowWritesItReadsBack) {
  EXPECT_EQ(parse(key.boil.with(1500_ms)).get(key.boil), 1500_ms);
  EXPECT_EQ(parse(key.tea.with(Kettle::Tea::black)).get(key.tea), Kettle::Tea::black);
  EXPECT_EQ(parse(key.cups.with(3)).get(key.cups), 3U);
  EXPECT_EQ(key.cups.with(std::nullopt), "cups: auto");
}

// Only a row names a key.
template <class Mapping>
concept ReadsByText = requires(Mapping mapping) {
  mapping.optional("water");
}
|| requires(Mapping mapping) { mapping.required("water", ""); }
|| requires(Mapping mapping) { mapping.with_default("water", ""); };
static_assert(ReadsByText<formats::Field> && !ReadsByText<formats::Setting>);

}  // namespace
}  // namespace weir::test
