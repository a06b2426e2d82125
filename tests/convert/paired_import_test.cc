// Parts from different tools, put together as they were imported.
#include "convert/convert_test.h"
#include "weir/formats/text/csv.h"

namespace weir::test {
namespace {

using ImportedParts = ConvertTest;

TEST_F(ImportedParts, NumberedHostsFitATopologyWhoseHostsHaveNames) {
  succeed({"import", "containerlab", data("containerlab/lab.clab.yml"), "--rate", "100G", "-o",
           path("fabric.yaml")});
  imported({"conweave", write("f.txt", "1\n1 0 3 9000 2\n")});
  ASSERT_EQ(run({"sim"}, "{topology: fabric.yaml, workloads: i.yaml}").status, 0);
  EXPECT_THAT(text_of(path("out/flows.csv")), HasSubstr("gpu2,gpu1"));
  // Where some are numbered, a number is a name.
  EXPECT_THAT(run({"sim"},
                  "{topology: {kind: custom, hosts: [h1, h2], switches: [s], links: [[h1, s], [h2, "
                  "s]]}, workloads: i.yaml}")
                  .errors,
              HasSubstr("unknown host 'h0'"));
}

class SamplesInLab : public SampleTest {
 protected:
  void SetUp() override {
    SampleTest::SetUp();
    if (!IsSkipped()) require_lab();
  }
};

TEST_F(SamplesInLab, ATopologyAPolicyAndAWorkloadPairAcrossTheSpines) {
  succeed({"import", "containerlab", samples / "containerlab/two-stripe-rail-optimized.clab.yaml",
           "--rate", "400G", "-o", path("fabric.yaml")});
  succeed({"import", "sonic", samples / "sonic/qos-arista7060x6.json",
           samples / "sonic/arista7060x6-pg_profile_lookup.ini", "-o", path("today.yaml")});
  succeed({"import", "nccl-tests", samples / "nccl-tests/nccl_N10_G1.log", "--collective",
           "alltoall", "--gpus", "4", "--max-size", "32MiB", "-o", path("job.yaml")});
  const Outcome outcome =
      run({"run"}, "{topology: fabric.yaml, policy: today.yaml, workloads: job.yaml}");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab agree"));
  EXPECT_NEAR(figure("duration_us", "out/lab") / figure("duration_us", "out/sim"), 1, 0.01);

  double busy = 0;
  for (const formats::CsvRow& port : formats::parse_csv(text_of(path("out/lab/ports.csv")))) {
    if (port.at(0).starts_with("spine")) busy += std::stod(port.at(1));
  }
  // Two servers are in each stripe, so 8 of the 12 blocks of 8 MiB cross a spine, at 400G.
  EXPECT_NEAR(busy * figure("duration_us", "out/lab") * 50'000 / (64_MiB).over(1_B), 1, 0.05);
}

}  // namespace
}  // namespace weir::test
