#include <regex>

#include "convert/convert_test.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using Import = ConvertTest;
using Samples = SampleTest;
using ImportInLab = LabTest;

constexpr const char* kOneReduction = "workloads=[{kind: all-reduce, size: 1MB}]";

TEST_F(Import, ContainerlabNeedsARateAndKeepsOneFabricOfHostsAndSwitches) {
  const std::string lab = data("containerlab/lab.clab.yml");
  EXPECT_THAT(import({"containerlab", lab}).errors,
              HasSubstr("lab.clab.yml:2: containerlab gives no link rates; give --rate"));
  EXPECT_FALSE(fs::exists(path("i.yaml")));
  const Outcome outcome =
      import({"containerlab", lab, "--rate", "100G", "--uplink-rate", "400 Gb/s"});
  EXPECT_THAT(
      outcome.output,
      AllOf(HasSubstr("the hosts are gpu1, gpu2"), HasSubstr("mgmt.sw, grafana"),
            HasSubstr("a separate fabric with 1 NICs"), HasSubstr("links that leave the lab")));
  const Topology topology = scenario_of(text_of(path("i.yaml")), {kOneReduction}).topology;
  EXPECT_EQ(topology.switch_count(), 3);
  EXPECT_EQ(topology.port_name(0), "gpu1-tor-a");
  EXPECT_EQ(topology.port(0).link.rate, 100_Gbps);
  EXPECT_EQ(topology.port(topology.port_count() - 1).link.rate, 400_Gbps);
  EXPECT_THAT(import({"containerlab", lab, "--rate", "100G", "--hosts", "gpu3"}).errors,
              HasSubstr("did you mean 'gpu1'?"));
}

TEST_F(ImportInLab, AContainerlabTopologyRunsInBothBackends) {
  weir({"import", "containerlab", source_path("tests/data/import/containerlab/lab.clab.yml"),
        "--rate", "100G", "-o", path("fabric.yaml")});
  const Outcome outcome = run({"run"}, "topology: fabric.yaml", {"--set", kOneReduction});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_GT(figure("fabric.data_packet_hops", "out/lab"), 1000);
}

TEST_F(Import, ConweavesLinksBecomeALeafSpineAndItsFlowsHaveNoPort) {
  EXPECT_THAT(imported({"conweave", data("conweave/flows.txt"), data("conweave/topology.txt")}),
              AllOf(HasSubstr("kind: leaf-spine\n  leaves: 2\n  spines: 2\n  hosts_per_leaf: 2\n  "
                              "uplink_rate: 400Gbps\n"),
                    HasSubstr("{src: h3, dst: h1, size: 500B, start: 2us}")));
  // One link that is unlike the others must not be lost to the short form.
  EXPECT_THAT(imported({"conweave",
                        edited(data("conweave/topology.txt"), {{"5 7 400Gbps", "5 7 50Gbps"}})}),
              HasSubstr("{link: [sw5, sw7], rate: 50Gbps}"));
}

TEST_F(Import, ASimaiJobRunsOnItsServersWithItsComputeAndItsGroups) {
  EXPECT_THAT(
      imported({"simai", data("simai/workload.txt"), data("simai/topology.txt")}),
      AllOf(HasSubstr("kind: rail-optimised\n  hosts: 2\n  rails: 2"),
            HasSubstr("fast_domain: {rate: 2880Gbps, delay: 50ns}"), HasSubstr("- repeat: 4"),
            HasSubstr("{compute: 160us}\n      - {collective: reduce-scatter, size: 8MB, group: "
                      "data, overlap: true}")));
  succeed({"sim", path("i.yaml"), "-o", path("out"), "--set", kIdealCalibration});
  // 240 us of compute, 4 x 3 us within the servers, and 4 MB through each NIC at 400G.
  EXPECT_NEAR(figure("workloads.job.completion_us"), 240 + 12 + 82, 8);
  const std::string old_header = edited(data("simai/workload.txt"), {{"all_gpus: 4", ""}});
  EXPECT_THAT(import({"simai", old_header}).errors, HasSubstr("give --gpus, as in --gpus 4"));
  EXPECT_THAT(imported({"simai", old_header, "--gpus", "8"}), HasSubstr("{tensor: 2, data: 4}"));
}

TEST_F(Import, HtsimsTriggersHoldFlowsBackAndItsStartsNeedAUnit) {
  EXPECT_THAT(imported({"htsim", data("htsim/chain.cm"), data("htsim/tree.topo")}),
              HasSubstr("kind: fat-tree\n  pods: 2\n  leaves_per_pod: 2\n  spines_per_pod: 2\n  "
                        "cores: 2\n  hosts_per_leaf: 2\n  core_rate: 400Gbps"));
  succeed({"sim", path("i.yaml"), "-o", path("out")});
  // 1 MB, 1 MB and 100 KB at 100G, in turn.
  EXPECT_NEAR(figure("duration_us"), 171.4 + 12, 6);
  const std::string late =
      edited(data("htsim/chain.cm"), {{"start 0 size 1000 ", "start 2500 size 1000 "}});
  EXPECT_THAT(import({"htsim", late}).errors,
              AllOf(HasSubstr("chain.cm:7: "), HasSubstr("give --start-unit")));
  EXPECT_THAT(imported({"htsim", late, "--start-unit", "us"}), HasSubstr("start: 2500us"));
  EXPECT_THAT(imported({"htsim", late, "--start-unit", "ps"}), HasSubstr("start: 2500ps"));
  EXPECT_THAT(
      import({"htsim", edited(data("htsim/chain.cm"), {{"id 1 start 0", "id 1 trigger 2"}})})
          .errors,
      HasSubstr("in a circle"));
}

TEST_F(Import, AnNcclLogIsReadByItsHeadings) {
  const std::string log = data("nccl-tests/made-up.log");
  const std::string yaml = imported({"nccl-tests", log, "--rate", "100G"});
  const Scenario scenario = scenario_of(yaml);
  ASSERT_EQ(scenario.workloads.size(), 4);
  EXPECT_EQ(scenario.topology.host_count(), 4);
  EXPECT_EQ(scenario.workloads[0].measured_busbw,
            (std::map<Bytes, double>{{1_MiB, 6}, {2_MiB, 9}, {4_MiB, 10.5}}));
  EXPECT_EQ(scenario.workloads[3].measured_busbw, (std::map<Bytes, double>{{1_MB, 4}}));
  EXPECT_EQ(scenario.workloads[3].after, 2);
  EXPECT_EQ(imported({"nccl-tests", edited(log, {{"\n", "\n[1,0]<stdout>:"}}), "--rate", "100G"}),
            yaml);

  const std::string unnamed = edited(log, {{"starting:", ""}});
  EXPECT_THAT(import({"nccl-tests", unnamed}).errors, HasSubstr("give --collective"));
  EXPECT_THAT(import({"nccl-tests", write("old.log", text_of(unnamed).substr(
                                                         0, text_of(unnamed).find("alltoall")))})
                  .output,
              HasSubstr("the test is all-reduce, since its busbw is 1.5 times its algbw"));
}

TEST_F(Import, AnNcclTestKeepsItsRanksHostsAndGroups) {
  const std::string log = data("nccl-tests/made-up.log");
  const std::string yaml = imported({"nccl-tests", edited(log, {{"on c", "on a"},
                                                                {"on d", "on b"},
                                                                {"_perf", "_perf_mpi"},
                                                                {"2 Group  0", "2 Group  1"},
                                                                {"3 Group  0", "3 Group  1"}})});
  EXPECT_THAT(yaml, AllOf(HasSubstr("hosts: [h0.0, h1.0, h0.1, h1.1]\n    group_size: 2"),
                          HasSubstr("ranks: 2\n    ranks_per_host: 1\n")));
  EXPECT_THAT(import({"nccl-tests", edited(log, {{"349.53    6.00", "a:1:1 NCCL INFO"}})}).output,
              HasSubstr("made-up.log:11: a row that is cut short"));
}

TEST_F(ImportInLab, RailsWithNoSpineAreKeptAsPlanes) {
  std::string lab =
      "topology:\n  nodes: {s1: {}, s2: {}, leaf1: {}, leaf2: {}, leaf3: {}}\n  links:\n";
  for (const int rail : {1, 2, 3})
    lab += fmt::format(
        "  - endpoints: ['s1:eth{0}', 'leaf{0}:a']\n  - endpoints: ['s2:eth{1}', 'leaf{0}:b']\n",
        rail, 4 - rail);
  weir({"import", "containerlab", write("lab.yml", lab), "--rate", "100G", "-o",
        path("fabric.yaml")});
  const Outcome outcome =
      run({"run"}, "topology: fabric.yaml", {"--set", kOneReduction, "--set", kIdealCalibration});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_GT(figure("workloads.all-reduce.busbw_GBps", "out/lab"), 2 * 12.5);
}

TEST_F(Import, APartBringsItsSettingsAndWorkloadsAloneMayNameAnyHost) {
  imported({"hpcc", data("hpcc/config.txt")});
  const auto with = [&](const std::string& keys) {
    return formats::load_scenario(
               write("s.yaml",
                     "{topology: i.yaml, workloads: [{kind: all-reduce, size: 1MB}]" + keys + '}'))
        .scenario;
  };
  EXPECT_EQ(with("").policy.classes[0].name, "priority-3");
  EXPECT_EQ(with(", policy: i.yaml").transport.ack_every, 1);
  EXPECT_EQ(with(", policy: {}").policy.classes[0].name, "training");
  succeed({"check", write("w.yaml",
                          "workloads:\n- {kind: incast, class: storage, senders: [s1, h2-h4], "
                          "receiver: s2, size: 1MB}\n"
                          "- {kind: all-reduce, group_size: 6, stride: 2, size: 1MB}")});
}

TEST_F(Import, ADistributionEndsAtOneOrAHundredAndAScenarioCanNameIt) {
  const std::string yaml = imported({"cdf", data("cdf/sizes.txt")});
  EXPECT_EQ(yaml,
            "version: 1\nsizes:\n  - [0, 0%]\n  - [1KB, 25%]\n  - [100KB, 90%]\n  - [2MB, 100%]\n");
  EXPECT_EQ(
      imported({"cdf", write("c.csv", "bytes,percent\n0,0\n1000,25\n100000,90%\n2000000,100\n")}),
      yaml);
  EXPECT_THAT(import({"cdf", write("c.txt", "0 0\n9 22,5\n10 100\n")}).errors,
              HasSubstr("c.txt:2: the share"));
  EXPECT_THAT(import({"cdf", write("c.txt", "0 0\n9 50\n")}).errors,
              HasSubstr("c.txt:2: a distribution ends at a share of 1 or of 100"));

  write("load.yaml", "workloads: [{kind: poisson, sizes: i.yaml, load: 10%, duration: 1ms}]");
  ASSERT_EQ(run({"sim"}, "{topology: {kind: star, hosts: 4}, workloads: load.yaml}",
                {"--set", "workloads.0.load=20%"})
                .status,
            0);
  EXPECT_THAT(text_of(path("out/scenario.yaml")),
              AllOf(HasSubstr("[100KB, \"90%\"]"), HasSubstr("20%"), Not(HasSubstr("i.yaml"))));
}

TEST_F(Import, AFlagWithNoEffectAndAnOutputThatIsTheInputAreRefused) {
  EXPECT_THAT(import({"cdf", data("cdf/sizes.txt"), "--rate", "100G"}).errors,
              HasSubstr("--rate: this has no effect"));
  EXPECT_THAT(import({"sonik", data("cdf/sizes.txt")}).errors, HasSubstr("did you mean 'sonic'?"));
  const std::string text = text_of(data("containerlab/lab.clab.yml"));
  EXPECT_THAT(import({"containerlab", write("i.yaml", text), "--rate", "100G"}).errors,
              HasSubstr("is also an input"));
  EXPECT_EQ(text_of(path("i.yaml")), text);
}

TEST_F(Import, EveryReaderTakesAFileAsPeopleSaveIt) {
  for (const auto& file : fs::recursive_directory_iterator(data(""))) {
    if (file.is_directory() || file.path().filename() == "config.txt") continue;
    Arguments arguments{file.path().parent_path().filename(), file.path()};
    if (arguments[0] == "containerlab") arguments.insert(arguments.end(), {"--rate", "100G"});
    const std::string clean = imported(arguments);
    arguments[1] = write(
        "saved", "\xef\xbb\xbf\r\n" + boost::replace_all_copy(text_of(file), "\n", " \t\r\n\r\n"));
    EXPECT_EQ(imported(arguments), clean) << file;
  }
}

TEST_F(Samples, EachImportsWithTheFlagThatItsErrorNamesAndPassesTheCheck) {
  int count = 0;
  for (const auto& file : fs::recursive_directory_iterator(samples)) {
    if (file.is_directory() || file.path().extension() == ".md") continue;
    Arguments arguments{file.path().parent_path().filename(), file.path()};
    const std::string errors = import(arguments).errors;
    if (std::smatch hint; std::regex_search(errors, hint, std::regex(R"(as in (--\S+) (\S+))")))
      arguments.insert(arguments.end(), {hint[1], hint[2]});
    SCOPED_TRACE(file.path());
    imported(arguments);
    succeed({"check", path("i.yaml")});
    ++count;
  }
  EXPECT_GT(count, 30);
}

}  // namespace
}  // namespace weir::test
