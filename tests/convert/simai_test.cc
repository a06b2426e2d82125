#include "convert/convert_test.h"

namespace weir::test {
namespace {

class Simai : public ConvertTest {
 protected:
  // Servers of 2 GPUs. Each NIC's place in its server has a leaf, and one spine joins those.
  std::string cluster(int servers, int nics_per_gpu, const std::vector<int>& nvlink_gbps) const {
    const int gpus = 2 * servers;
    const int per_server = int(nvlink_gbps.size());
    const int first_leaf = gpus + servers * per_server;
    const int spine = first_leaf + 2 * nics_per_gpu;
    std::vector<std::string> links;
    for (int gpu = 0; gpu < gpus; ++gpu) {
      for (int i = 0; i < per_server; ++i)
        links.push_back(fmt::format("{} {} {}Gbps 50ns 0", gpu, gpus + gpu / 2 * per_server + i,
                                    nvlink_gbps[i]));
      for (int i = 0; i < nics_per_gpu; ++i)
        links.push_back(
            fmt::format("{} {} 100Gbps 1us 0", gpu, first_leaf + gpu % 2 * nics_per_gpu + i));
    }
    for (int leaf = first_leaf; leaf < spine; ++leaf)
      links.push_back(fmt::format("{} {} 400Gbps 1us 0", leaf, spine));
    std::string text = fmt::format("{} 2 {} {} {} A100\n", spine + 1, servers * per_server,
                                   2 * nics_per_gpu + 1, links.size());
    for (int node = gpus; node <= spine; ++node) text += fmt::format("{} ", node);
    return write("cluster.txt", fmt::format("{}\n{}\n", text, fmt::join(links, "\n")));
  }

  std::string job(const std::string& header, const std::vector<std::string>& layers) const {
    return write("job.txt", fmt::format("HYBRID_TRANSFORMER_FWD_IN_BCKWD {}\n{}\n{}\n", header,
                                        layers.size(), fmt::join(layers, "\n")));
  }

  const std::string tensor_layer = "mlp -1 1 ALLREDUCE 10000000 1 NONE 0 1 NONE 0 1";
  const std::string data_layer = "grads -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 3000000 1";
};

TEST_F(Simai, AGpusLinksToSeveralNvswitchesAddUp) {
  EXPECT_THAT(imported({"simai", cluster(2, 1, {500, 300, 400})}),
              HasSubstr("fast_domain: {rate: 1200Gbps, delay: 100ns}"));
}

TEST_F(Simai, NvlinkIsKeptWithTwoNicsToAGpuAndInOneServer) {
  for (const auto& [servers, nics] : {std::pair(2, 1), {2, 2}, {1, 1}, {1, 2}}) {
    imported({"simai", cluster(servers, nics, {1600}),
              job("model_parallel_NPU_group: 2", {tensor_layer})});
    succeed({"sim", path("i.yaml"), "-o", path("out"), "--set", kIdealCalibration});
    // Each GPU sends 10 MB, at 200 GB/s.
    EXPECT_NEAR(figure("duration_us"), 50, 2) << servers << " servers, " << nics << " NICs";
  }
}

TEST_F(Simai, ServersThatDifferKeepTheirOwnNvlink) {
  EXPECT_THAT(imported({"simai", edited(cluster(2, 1, {1600}), {{"3 5 1600Gbps", "3 5 800Gbps"}})}),
              HasSubstr("links: [[0, switch], {link: [1, switch], rate: 800Gbps}]"));
  EXPECT_THAT(imported({"simai", edited(cluster(2, 1, {1600}), {{"2 5 1600Gbps", "2 4 1600Gbps"}}),
                        write("f.txt", "1\n2 3 3 100 5000 0\n")}),
              HasSubstr("{src: h0.2, dst: h1.0, size: 5KB}"));
  EXPECT_THAT(
      import({"simai", edited(cluster(2, 1, {1600}), {{"3 5 1600Gbps", "3 4 1600Gbps"}})}).errors,
      HasSubstr("number a server's GPUs in a row"));
}

TEST_F(Simai, GpusMayBeLinkedDirectly) {
  const std::string nics =
      "0 6 100Gbps 1us 0\n1 6 100Gbps 1us 0\n2 6 100Gbps 1us 0\n"
      "3 6 100Gbps 1us 0\n4 6 100Gbps 1us 0\n5 6 100Gbps 1us 0\n";
  const std::string text = imported(
      {"simai", write("t.txt", "7 3 0 1 12 MI300\n6\n" + nics +
                                   "0 1 400Gbps 1us 0\n1 2 400Gbps 1us 0\n2 0 400Gbps 1us 0\n"
                                   "3 4 400Gbps 1us 0\n3 4 400Gbps 1us 0\n4 5 400Gbps 1us 0\n")});
  EXPECT_THAT(text, AllOf(HasSubstr("rate: 400Gbps, delay: 1us, links: mesh"),
                          HasSubstr("{hosts: [h1], rate: 800Gbps, delay: 1us, links: [[0, 1], "
                                    "{link: [1, 2], rate: 400Gbps}]}")));
}

TEST_F(Simai, FlowsOnItsTopologyGoBetweenGpus) {
  EXPECT_THAT(imported({"simai", cluster(2, 1, {1600}), write("f.txt", "1\n1 2 3 100 5000 0\n")}),
              HasSubstr("{src: h0.1, dst: h1.0, size: 5KB}"));
}

TEST_F(Simai, ACollectiveThatFewerReplicasLeaveAloneIsNamedWithItsBytes) {
  const Outcome outcome = import({"simai",
                                  job("model_parallel_NPU_group: 4 ep: 16 all_gpus: 512",
                                      {"wide -1 1 ALLGATHER 750000000000 1 NONE 0 1 NONE 0 1",
                                       "moe -1 1 NONE 0 1 NONE 0 1 ALLGATHER_DP_EP 650000000 1"}),
                                  "--gpus", "64"});
  EXPECT_THAT(outcome.output, HasSubstr("job.txt:4: all-gather of 650 MB: on 64 GPUs, its experts' "
                                        "data-parallel group has one rank"))
      << outcome.errors;
}

TEST_F(Simai, WhateverElseHasBytesAndIsNotSentIsNamed) {
  const std::string file = write(
      "data.txt", "DATA\n2\n" + tensor_layer +
                      "\nodd -1 1 NONE 4000 1 NONE 0 1 ALLREDUCE 3000000 1\n" + data_layer + '\n');
  EXPECT_THAT(import({"simai", file, "--gpus", "4"}).output,
              AllOf(HasSubstr("data.txt:3: all-reduce of 10 MB: a DATA workload"),
                    HasSubstr("data.txt:4: a size whose collective is NONE"),
                    HasSubstr("data.txt:5: layers after the declared count of 2")));
  EXPECT_THAT(import({"simai", job("all_gpus: 4", {tensor_layer + " ALLTOALL 9000"})}).errors,
              HasSubstr("job.txt:3: 'ALLTOALL 9000' has no meaning here"));
}

TEST_F(Simai, TheHeadersOtherFormsAreRead) {
  const std::string experts = "moe -1 1 ALLTOALL_EP 8000 1 NONE 0 1 NONE 0 1";
  EXPECT_THAT(imported({"simai", job("model_parallel_NPU_group: 1 expert_parallel_npu_group: 4 "
                                     "checkpoints: 2 0 1 all_gpus: 8",
                                     {experts})}),
              HasSubstr("{collective: all-to-all, size: 8KB, group: expert}"));
  // With no tensor-parallel size, SimAI takes all the GPUs.
  EXPECT_THAT(imported({"simai", job("all_gpus: 4", {tensor_layer})}),
              HasSubstr("parallel: {tensor: 4, data: 1}"));
}

TEST_F(Simai, WhatASweepDoesNotKeepOfARowIsNamedWithItsLine) {
  const Outcome outcome = import({"simai", write("m.txt",
                                                 "MICRO\n4\n"
                                                 "a -1 1 NONE 0 1 NONE 0 1 ALLGATHER 4096 1\n"
                                                 "b -1 1 ALLTOALL_EP 8192 1 NONE 0 1 NONE 0 1\n"
                                                 "c -1 1 NONE 0 1 ALLGATHER 4096 1 NONE 0 1\n"
                                                 "d -1 1 NONE 0 700 NONE 0 1 ALLGATHER 4096 1\n")});
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("m.txt:4: the expert groups of all-to-all"),
                                    HasSubstr("m.txt:5, 6: a repeated size of all-gather"),
                                    HasSubstr("m.txt:6: compute time"), Not(HasSubstr("m.txt:3"))));
}

}  // namespace
}  // namespace weir::test
