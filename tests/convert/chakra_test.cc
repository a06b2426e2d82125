#include <nlohmann/json.hpp>

#include "convert/convert_test.h"
#include "fuzz/chakra_writer.h"

namespace weir::test {
namespace {

namespace et = fuzz::et;

class Chakra : public ConvertTest {
 protected:
  using Nodes = std::vector<et::Node>;

  // As job.0.et and so on. Returns their prefix.
  std::string traces(const std::vector<Nodes>& ranks) const {
    for (size_t rank = 0; rank < ranks.size(); ++rank)
      write(fmt::format("job.{}.et", rank), et::trace(ranks[rank]));
    return path("job");
  }

  std::string refusal(Arguments arguments) const {
    arguments.insert(arguments.begin(), "chakra");
    const Outcome outcome = import(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome.output;
    return outcome.errors;
  }

  // Of the bare algorithms, at 400 Gb/s.
  double microseconds(Arguments arguments, const std::string& delay = "1us") const {
    arguments.insert(arguments.begin(), "chakra");
    arguments.insert(arguments.end(), {"--rate", "400G"});
    imported(arguments);
    succeed({"sim", path("i.yaml"), "--set", kIdealCalibration, "--set", "topology.delay=" + delay,
             "--threads", "1", "-o", path("out")});
    return nlohmann::json::parse(text_of(path("out/result.json")))["workloads"][0]["completion_us"];
  }

  // An all-reduce of `size` as the steps of a ring, with each receive after a send.
  static std::vector<Nodes> ring_of_sends(uint64_t ranks, uint64_t size) {
    std::vector<Nodes> all(ranks);
    for (uint64_t rank = 0; rank < ranks; ++rank) {
      for (uint64_t id = 0; id < 4 * (ranks - 1); id += 2) {
        all[rank].push_back(
            et::send(id, (rank + 1) % ranks, size / ranks, id == 0 ? et::Ids{} : et::Ids{id - 1}));
        all[rank].push_back(et::receive(id + 1, (rank + ranks - 1) % ranks, {id}));
      }
    }
    return all;
  }

  const Nodes one_all_reduce{et::collective(1, et::kAllReduce, 1000)};
};

TEST_F(Chakra, FilesAFolderAPrefixAndGzipGiveOneProgram) {
  const Nodes nodes{et::compute(1, 50).named("layer"),
                    et::collective(2, et::kAllReduce, 4000, {1})};
  const std::string program = imported({"chakra", traces({nodes, nodes, nodes})});
  EXPECT_THAT(
      program,
      HasSubstr("      0-2:\n      - {compute: 50us, name: layer}\n"
                "      - {collective: all-reduce, size: 4KB, stream: all, after: layer}\n"));
  EXPECT_EQ(imported({"chakra", path("job.2.et"), path("job.0.et"), path("job.1.et")}), program);
  ASSERT_EQ(
      shell("mkdir packed && for r in 0 1 2; do gzip <job.$r.et >packed/rank$r.et.gz; done").status,
      0);
  EXPECT_EQ(imported({"chakra", path("packed")}), program);
}

TEST_F(Chakra, OnlyDependenciesOrderTheNodes) {
  const auto with = [&](const et::Node& last) {
    const Nodes nodes{et::collective(1, et::kAllReduce, 5'000'000), last};
    return microseconds({traces({nodes, nodes})});
  };
  const double alone = with(et::Node(2, 1, {}));
  EXPECT_NEAR(alone, 105, 6);
  EXPECT_NEAR(with(et::compute(2, 300)), 300, 3);
  EXPECT_NEAR(with(et::compute(2, 300, {1})), alone + 300, 3);
  EXPECT_NEAR(with(et::compute(2, 300).controlled_by(1)), alone + 300, 3);
}

TEST_F(Chakra, TheCpuRunsBesideTheGpuAndAMemoryNodeKeepsTheOrder) {
  const Nodes nodes{et::compute(1, 100).on_cpu(), et::compute(2, 150, {1}).on_cpu(),
                    et::compute(3, 400, {1}), et::Node(4, 2, {3}),
                    et::collective(5, et::kBarrier, 0, {2, 4})};
  const std::string prefix = traces({nodes, nodes});
  EXPECT_THAT(import({"chakra", prefix}).output, HasSubstr("the time of 2 memory nodes"));
  const double barrier = microseconds({prefix, "--compute-scale", "0"});
  EXPECT_NEAR(microseconds({prefix}) - barrier, 500, 0.01);
  EXPECT_NEAR(microseconds({prefix, "--cpu-ops", "off"}) - barrier, 400, 0.01);
}

TEST_F(Chakra, ComputeThatNothingComesBetweenIsOneStep) {
  Nodes nodes{et::compute(0, 1).on_cpu(), et::compute(1, 10, {0})};
  for (uint64_t id = 2; id < 200; id += 2)
    nodes.insert(nodes.end(),
                 {et::compute(id, 1, {id - 2}).on_cpu(), et::compute(id + 1, 10, {id})});
  nodes.push_back(et::collective(200, et::kAllReduce, 8, {199}));
  EXPECT_THAT(imported({"chakra", traces({nodes, nodes})}),
              AllOf(HasSubstr("{compute: 1ms, "), HasSubstr("{compute: 99us, stream: cpu}")));
}

TEST_F(Chakra, ARingOfSendsTakesAsLongAsTheAllReduce) {
  const Nodes whole{et::collective(1, et::kAllReduce, 2'000'000)};
  const double collective = microseconds({traces({whole, whole, whole, whole})}, "0");
  EXPECT_NEAR(microseconds({traces(ring_of_sends(4, 2'000'000))}, "0") / collective, 1, 0.03);
  EXPECT_THAT(text_of(path("i.yaml")), HasSubstr("      1-2:\n      - {send: +1, size: 500KB"));
}

TEST_F(Chakra, TagsMatchMessagesThatAreReceivedInAnotherOrder) {
  const Nodes sender{et::send(1, 1, 100).with("comm_tag", 1), et::compute(2, 500, {1}),
                     et::send(3, 1, 100, {2}).with("comm_tag", 2)};
  const auto computing_after = [&](uint64_t receive) {
    return microseconds(
        {traces({sender,
                 {et::receive(1, 0).with("comm_tag", 2), et::receive(2, 0).with("comm_tag", 1),
                  et::compute(3, 700, {receive})}})});
  };
  EXPECT_NEAR(computing_after(1), 1200, 15);
  EXPECT_NEAR(computing_after(2), 700, 15);
}

// By id, the first stage would wait for one micro-batch to come back before it began the next.
TEST_F(Chakra, AGpuTakesWhatIsReadyAndNotTheNextId) {
  std::vector<Nodes> stages(2);
  for (const uint64_t id : {10, 20}) {
    stages[0].insert(stages[0].end(),
                     {et::compute(id, 1000), et::send(id + 1, 1, 8, {id}), et::receive(id + 2, 1),
                      et::compute(id + 3, 1000, {id + 2})});
    stages[1].insert(stages[1].end(), {et::receive(id, 0), et::compute(id + 1, 1000, {id}),
                                       et::send(id + 2, 0, 8, {id + 1})});
  }
  EXPECT_NEAR(microseconds({traces(stages)}), 4000, 20);
}

TEST_F(Chakra, EveryCollectiveHasItsSizeAsWeirCountsIt) {
  Nodes nodes;
  for (uint64_t type = 0; type <= et::kBarrier; ++type)
    nodes.push_back(et::collective(type, type, 1000));
  EXPECT_GT(microseconds({traces({nodes, nodes, nodes})}), 0);
  std::string expected;
  for (const char* call :
       {"all-reduce, size: 1KB", "reduce, size: 1KB", "all-gather, size: 3KB", "gather, size: 3KB",
        "scatter, size: 1KB", "broadcast, size: 1KB", "all-to-all, size: 1KB",
        "reduce-scatter, size: 1KB", "reduce-scatter, size: 1KB", "all-reduce, size: 4B"})
    expected += fmt::format("      - {{collective: {}, stream: all}}\n", call);
  EXPECT_THAT(text_of(path("i.yaml")), HasSubstr(expected));
}

TEST_F(Chakra, GroupsComeFromTheInitNodeFromJsonOrFromWhoUsesThem) {
  std::vector<Nodes> ranks;
  ranks.reserve(4);
  for (uint64_t rank = 0; rank < 4; ++rank) {
    ranks.push_back({et::collective(1, et::kAllReduce, 1000).in_group(rank < 2 ? "1" : "2"),
                     et::collective(2, et::kAllReduce, 2000).in_group(rank % 2 == 0 ? "3" : "4")});
  }
  const std::string guessed = imported({"chakra", traces(ranks)});
  EXPECT_THAT(guessed,
              HasSubstr("      group1: {group_size: 2}\n      group2: {group_size: 2, stride: 2}\n"
                        "    ranks:\n      0-3:\n"));
  const std::string json =
      write("g.json", R"({"1": [0, 1], "2": [3, 2], "3": [0, 2], "4": [1, 3]})");
  EXPECT_THAT(imported({"chakra", path("job"), json}),
              HasSubstr("group1: {members: [0-1, 3, 2], group_size: 2}"));
  EXPECT_THAT(refusal({path("job"), write("g.json", R"({"1": [0, 1]})")}),
              HasSubstr("job.0.et: node 2: its group '3' is not in"));
  for (Nodes& nodes : ranks) {
    nodes.push_back(et::init_groups(9, R"([{"pg_name": "0", "ranks": [], "group_size": 4},
        {"pg_name": "1", "pg_desc": "TENSOR_MODEL_PARALLEL_GROUP", "ranks": [0, 1]},
        {"pg_name": "2", "pg_desc": "TENSOR_MODEL_PARALLEL_GROUP", "ranks": [2, 3]},
        {"pg_name": "3", "pg_desc": "mesh_dp", "ranks": [0, 2]},
        {"pg_name": "4", "pg_desc": "mesh_dp", "ranks": [1, 3]}])"));
  }
  const std::string defined = imported({"chakra", traces(ranks)});
  EXPECT_THAT(defined, AllOf(HasSubstr("tensor1: {group_size: 2, parallelism: tensor}"),
                             HasSubstr("data1: {group_size: 2, stride: 2, parallelism: data}")));
  EXPECT_THAT(refusal({path("job.0.et")}), HasSubstr("traces of ranks 1-3 are missing"));
  EXPECT_EQ(imported({"chakra", path("job.3.et"), "--gpus", "4"}), defined);
  EXPECT_THAT(refusal({path("job.3.et"), "--gpus", "6"}), HasSubstr("do not fill 6 GPUs"));
}

TEST_F(Chakra, AnInitNodeOfAnotherFormIsNamedAndLeftOut) {
  const Nodes nodes{et::init_groups(0, R"([{"pg_id": 7, "ranks": {"0": 0}}])"), one_all_reduce[0]};
  const Outcome outcome = import({"chakra", traces({nodes, nodes}), write("G.JSON", "{}")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("ignored  the node process_group:init"),
                                    HasSubstr("G.JSON: no collective names a group")));
}

TEST_F(Chakra, OperationsNeedAGpusSpeed) {
  const Nodes nodes{et::compute(1, 0).with("num_ops", 2'000'000'000).with("tensor_size", 1'000'000),
                    et::collective(2, et::kAllReduce, 8, {1})};
  const std::string prefix = traces({nodes, nodes});
  EXPECT_THAT(refusal({prefix}), HasSubstr("as in --tflops"));
  EXPECT_THAT(imported({"chakra", prefix, "--tflops", "100"}), HasSubstr("compute: 20us"));
  EXPECT_THAT(imported({"chakra", prefix, "--tflops", "100", "--memory-bandwidth", "10"}),
              HasSubstr("compute: 100us"));
}

TEST_F(Chakra, MissingAndRepeatedRanksAreNamed) {
  traces({one_all_reduce, one_all_reduce, one_all_reduce});
  EXPECT_THAT(refusal({path("job.0.et"), path("job.2.et")}),
              HasSubstr("trace of rank 1 is missing"));
  EXPECT_THAT(refusal({path("job"), "--gpus", "5"}), HasSubstr("ranks 3-4 are missing"));
  EXPECT_THAT(refusal({path("job.0.et")}), AllOf(HasSubstr("are missing"), HasSubstr("--gpus 8")));
  EXPECT_THAT(refusal({path("job"), write("other.1.et", et::trace(one_all_reduce))}),
              AllOf(HasSubstr("rank 1 has two traces"), HasSubstr("other.1.et")));
  EXPECT_THAT(refusal({traces({{et::send(7, 3, 8)}})}),
              AllOf(HasSubstr("rank 3 is missing"), HasSubstr("node 7")));
}

TEST_F(Chakra, BrokenGraphsAreNamedByFileAndNode) {
  const auto of_second = [&](const Nodes& nodes) {
    return refusal({traces({one_all_reduce, nodes})});
  };
  EXPECT_THAT(of_second({et::compute(1, 5, {3}).named("a"), et::compute(2, 5, {1}),
                         et::compute(3, 5, {2})}),
              HasSubstr("job.1.et: node 1 'a': it depends on itself, by way of nodes 3, 2;"));
  EXPECT_THAT(of_second({et::compute(1, 5).controlled_by(8)}),
              HasSubstr("job.1.et: node 1: it depends on node 8, which is not in the file"));
  EXPECT_THAT(of_second({et::compute(1, 5), et::compute(1, 5)}),
              HasSubstr("an earlier node has this id"));
  EXPECT_THAT(of_second({et::compute(1, 5)}),
              AllOf(HasSubstr("job.0.et: node 1: this all-reduce of 1KB is unmatched"),
                    HasSubstr("rank 1 has only 0")));
  EXPECT_THAT(of_second({et::collective(4, et::kAllReduce, 2000)}),
              HasSubstr("job.1.et: node 4: this all-reduce of 2KB is unmatched"));
  EXPECT_THAT(of_second({one_all_reduce[0], et::send(2, 0, 8).with("comm_tag", 5)}),
              HasSubstr("job.1.et: node 2: this send to rank 0 with tag 5 is unmatched"));
  EXPECT_THAT(refusal({traces({{et::receive(1, 1), et::send(2, 1, 8, {1})},
                               {et::receive(3, 0), et::send(4, 0, 8, {3})}})}),
              AllOf(HasSubstr("job.0.et: node 1: ranks wait for each other"),
                    HasSubstr("job.1.et: node 3")));
}

TEST_F(Chakra, DamagedAndSwollenFilesAreRefused) {
  const std::string whole = et::trace({one_all_reduce[0], et::compute(2, 5).named("last")});
  const auto of = [&](const std::string& bytes) {
    return refusal({write("t.0.et", bytes), "--gpus", "2"});
  };
  EXPECT_THAT(of(whole.substr(0, whole.size() - 2)),
              HasSubstr("t.0.et: the file is cut off after node 1"));
  EXPECT_THAT(of(""), HasSubstr("the file is empty"));
  EXPECT_THAT(of(et::delimited(one_all_reduce[0].bytes)), HasSubstr("GlobalMetadata"));
  EXPECT_THAT(of(whole + et::varint(1'000'000'000)), HasSubstr("larger than the limit of 4MB"));
  write("t.0.et", whole);
  ASSERT_EQ(shell("gzip <t.0.et | head -c -3 >cut.0.et.gz").status, 0);
  EXPECT_THAT(refusal({path("cut.0.et.gz"), "--gpus", "2"}), HasSubstr("cut off"));

  // Gzip files may be joined. Each of these is the bulk of one node.
  write("filler", std::string(3'000'000, 'x'));
  std::string command = "gzip filler; gzip <t.0.et >bomb.0.et.gz";
  for (uint64_t id = 10; id < 40; ++id) {
    const std::string node =
        et::delimited(et::compute(id, 1).named(std::string(3'000'000, 'x')).bytes);
    write(fmt::format("head{}", id), node.substr(0, node.size() - 3'000'000));
    command += fmt::format("; gzip <head{} | cat - filler.gz >>bomb.0.et.gz", id);
  }
  ASSERT_EQ(shell(command).status, 0);
  EXPECT_THAT(refusal({path("bomb.0.et.gz"), "--gpus", "2"}), HasSubstr("over 300 times its size"));
}

class ChakraSamples : public Chakra {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  }

  const char* const named = std::getenv("WEIR_SAMPLES_DIR");
  const std::filesystem::path folder =
      (named != nullptr ? named : source_path("../shared/samples")) / "../jobs/chakra";
};

// The ring's trace also has 7 us of compute for each of its seven additions. And each of its 14
// steps waits for a whole chunk, where the collective sends half of the next during the latency.
TEST_F(ChakraSamples, TheTwoFormsOfTheAllReduceAgree) {
  const double collective = microseconds({folder / "all-reduce"}, "0");
  const double sends = microseconds({folder / "ring-sends", "--compute-scale", "0"}, "0");
  EXPECT_NEAR(sends / collective, 1, 0.04);
  EXPECT_NEAR(microseconds({folder / "ring-sends"}, "0") - sends, 7 * 7, 0.5);
  // Two links for each step, for the first grant and for the last ACK.
  EXPECT_NEAR(microseconds({folder / "ring-sends", "--compute-scale", "0"}) - sends, 16 * 2, 0.5);
}

TEST_F(ChakraSamples, OneRankOfPyTorchRunsOnEveryRank) {
  const std::string trace = folder / "pytorch-rank0.0.et.gz";
  EXPECT_THAT(refusal({trace}), HasSubstr("--gpus"));
  // Its kernels come to 292.8 ms, and the first few wait 4.2 ms for the CPU.
  EXPECT_NEAR(microseconds({trace, "--gpus", "2"}), 297'000, 100);
}

}  // namespace
}  // namespace weir::test
