// SimAI's workloads with all their stages and micro-batches.
#include "convert/convert_test.h"
#include "support/scripts.h"

namespace weir::test {
namespace {

class SimaiPipeline : public ConvertTest {
 protected:
  std::string job(const std::string& header, const std::vector<std::string>& rows) const {
    return write("job.txt", fmt::format("HYBRID_TRANSFORMER_FWD_IN_BCKWD {}\n{}\n{}\n", header,
                                        rows.size(), fmt::join(rows, "\n")));
  }

  // As AICB lays them out: the gradients, four micro-batches of three layers, and the optimiser.
  static std::vector<std::string> rows_of_aicb() {
    std::vector<std::string> rows{"grads -1 1 NONE 0 1 NONE 0 1 REDUCESCATTER 9000000 1"};
    for (int batch = 0; batch < 4; ++batch) {
      rows.push_back(fmt::format("embedding -1 {} ALLGATHER 70000 1 NONE 0 1 NONE 0 1",
                                 batch == 0 ? 50'000 : 10'000));
      for (int layer = 0; layer < 3; ++layer) {
        rows.emplace_back("attention -1 100000 ALLREDUCE 1000000 200000 NONE 0 1 NONE 0 1");
        rows.emplace_back("moe -1 1 ALLTOALL_EP 300000 1 ALLTOALL_EP 300000 1 NONE 0 1");
      }
    }
    rows.emplace_back("optimizer -1 1 BROADCAST 4 1 NONE 0 1 NONE 0 1");
    return rows;
  }

  std::string aicb_job(int gpus) const {
    return job(fmt::format("model_parallel_NPU_group: 2 ep: 2 pp: 2 vpp: 3 ga: 4 all_gpus: {} "
                           "pp_comm: 500000.0",
                           gpus),
               rows_of_aicb());
  }
};

TEST_F(SimaiPipeline, EveryStageRunsItsLayersForEachMicroBatchAndSendsPpComm) {
  const std::string yaml = imported({"simai", aicb_job(16), "--rate", "400G"});
  EXPECT_THAT(yaml, AllOf(HasSubstr("parallel: {tensor: 2, data: 4, expert: 2, pipeline: 2}"),
                          HasSubstr("- micro_batches: 4\n        layers: 6\n")));
  const Training::Settings whole = training_of(yaml);
  ASSERT_EQ(whole.scripts.size(), 2);
  for (const size_t stage : {0, 1}) {
    std::map<std::string, Bytes> expected{{"tensor all-reduce", 1_MB * 4 * 3},
                                          {"tensor broadcast", 4_B},
                                          {"expert all-to-all", 300_KB * 2 * 4 * 3},
                                          {"data reduce-scatter", 9_MB},
                                          {"pipeline send", 500_KB * 2 * 4}};
    if (stage == 0) expected["tensor all-gather"] = 70_KB * 4;
    EXPECT_EQ(sizes_of_calls(whole, stage), expected);
    EXPECT_EQ(compute_of(whole, stage), 300_us * 4 * 3 + (stage == 0 ? 80_us : Time()));
  }
  const Training::Settings interleaved = training_of(yaml, {"workloads.0.parallel.chunks=3"});
  EXPECT_EQ(compute_of(interleaved, 0), compute_of(whole, 0));
  EXPECT_EQ(sizes_of_calls(interleaved, 0).at("pipeline send"), 500_KB * 2 * 4 * 5);
}

TEST_F(SimaiPipeline, WhatItMakesOfTheHeaderIsSaid) {
  EXPECT_THAT(import({"simai", aicb_job(16)}).output,
              AllOf(HasSubstr("vpp is the 3 layers of a stage"), HasSubstr("to their mean"),
                    HasSubstr("only the first stage runs 'embedding'")));
  const std::string alone = "mlp -1 1 ALLREDUCE 1000 1 NONE 0 1 NONE 0 1";
  EXPECT_THAT(import({"simai", job("pp: 2 ga: 5 all_gpus: 4 pp_comm: 1000", {alone})}).output,
              AllOf(HasSubstr("do not repeat for each of ga's 5"), HasSubstr("no compute times")));
  EXPECT_THAT(text_of(path("i.yaml")), HasSubstr("activations: 5KB"));
  EXPECT_THAT(import({"simai", job("all_gpus: 4 pp_comm: 7000000", {alone})}).output,
              HasSubstr("pp_comm's 7 MB, since one stage"));
}

TEST_F(SimaiPipeline, OnlyATopologyOrGpusChangesTheNumberOfReplicas) {
  const std::string four_gpus = data("simai/topology.txt");
  const std::string rows = "grads -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 3000000 1";
  const auto of = [&](int tensor, int gpus) {
    return job(
        fmt::format("model_parallel_NPU_group: {} pp: 2 all_gpus: {} pp_comm: 9", tensor, gpus),
        {rows});
  };
  EXPECT_THAT(import({"simai", four_gpus, of(1, 64)}).output,
              HasSubstr("fewer data-parallel replicas than the header's 64"));
  EXPECT_THAT(text_of(path("i.yaml")), HasSubstr("{data: 2, pipeline: 2}"));
  EXPECT_THAT(import({"simai", four_gpus, of(1, 2)}).output,
              HasSubstr("first 2 of the topology's 4"));
  EXPECT_THAT(import({"simai", four_gpus, of(4, 64)}).errors, HasSubstr("needs at least 8 GPUs"));
  EXPECT_THAT(imported({"simai", of(1, 64), "--gpus", "6"}), HasSubstr("{data: 3, pipeline: 2}"));
}

TEST_F(SimaiPipeline, ALargeJobGetsThreeTiersOfRealSwitchesAtFullBandwidth) {
  const Topology topology =
      scenario_of(imported({"simai", aicb_job(4096), "--rate", "400G"})).topology;
  EXPECT_EQ(topology.rank_count(), 4096);
  std::map<char, size_t> ports_by_tier;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    EXPECT_EQ(topology.node(node).ports.size(), 64) << topology.node(node).name;
    ports_by_tier[topology.node(node).name.front()] += topology.node(node).ports.size();
  }
  EXPECT_EQ(ports_by_tier, (std::map<char, size_t>{{'l', 8192}, {'s', 8192}, {'c', 4096}}));
}

}  // namespace
}  // namespace weir::test
