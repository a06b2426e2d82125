#include "convert/convert_test.h"

namespace weir::test {
namespace {

class Schema : public ConvertTest {
 protected:
  // The number of files that the schema refuses.
  int refused(const std::string& kind, const std::string& files) const {
    write("schema.json", succeed({"schema", kind}));
    write("validate.py", R"(
import json, sys, jsonschema, yaml
schema = json.load(open("schema.json"))
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
print(sum(not validator.is_valid(yaml.safe_load(open(name))) for name in sys.argv[1:]))
)");
    const Outcome outcome =
        shell("S=" + source_path("").string() + "; /usr/bin/python3 validate.py " + files);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return std::stoi(outcome.output);
  }
};

TEST_F(Schema, TheFilesThatAreGeneratedFromTheTableAreUpToDate) {
  for (const auto& [kind, file] : {std::pair("scenario", "schema/scenario.schema.json"),
                                   std::pair("policy", "schema/policy.schema.json"),
                                   std::pair("reference", "docs/reference/keys.md"),
                                   std::pair("metrics", "docs/reference/metrics.md")}) {
    EXPECT_TRUE(succeed({"schema", kind}) == text_of(source_path(file)))
        << file << " is stale; run ./dev generate";
  }
}

TEST_F(Schema, AcceptsWhatIsShippedOrImportedAndRefusesMistakes) {
  ASSERT_EQ(run({"sim"}, shipped("checkpoint")).status, 0);
  write("job.yaml", imported({"simai", data("simai/workload.txt"), data("simai/topology.txt")}));
  write("hpcc.yaml", imported({"hpcc", data("hpcc/config.txt")}));
  write("nccl.yaml", imported({"nccl-tests", data("nccl-tests/made-up.log")}));
  EXPECT_EQ(refused("scenario",
                    "$S/experiments/scenarios/*.yaml $S/experiments/suite/*.yaml "
                    "$S/examples/*/*.yaml out/scenario.yaml job.yaml hpcc.yaml nccl.yaml"),
            0);
  imported({"sonic", data("sonic/config_db.json")});
  EXPECT_EQ(refused("policy", "$S/experiments/policies/*.yaml i.yaml"), 0);

  const std::vector<std::string> mistakes{
      "topology: {kind: star, hosts: 2, spines: 2}",
      "topology: {kind: leaf-spine, leaves: 2, spines: 2}",
      "topology: {kind: star, hosts: 2, rate: 0}",
      "transport: {paths: 8}",
      "transport: {kind: tcp, trimming: off}",
      "workloads: [{kind: incast, receiver: h0, size: 400kb}]",
      "workloads: [{kind: program, ranks: {h0: [{send: h1}]}}]",
      "workloads: [{kind: training, steps: [{repeat: 2, steps: [{compute: 1ms, size: 1MB}]}]}]",
      "policy: {classes: [{name: a, dscp: 64}]}",
      "policy: {classes: [{name: a, ecn: {pmax: 1.5}}]}",
      "policy: {classes: [{name: a, ecn: on}]}"};
  for (size_t i = 0; i < mistakes.size(); ++i) write(fmt::format("bad-{}.yaml", i), mistakes[i]);
  EXPECT_EQ(refused("scenario", "bad-*.yaml"), std::ssize(mistakes));
  EXPECT_EQ(refused("policy", "job.yaml"), 1);
}

}  // namespace
}  // namespace weir::test
