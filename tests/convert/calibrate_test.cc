#include <algorithm>
#include <cmath>
#include <sstream>

#include "convert/convert_test.h"
#include "convert/nccl_log.h"

namespace weir::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::StartsWith;

class Calibrate : public ConvertTest {
 protected:
  Outcome calibrate(const NcclLog& log, const std::string& rate = "100G") const {
    return weir({"calibrate", write("run.log", log.text()), "--rate", rate, "-o", path("c.yaml")});
  }

  // Each size's time in microseconds, as a user would get it from the log.
  std::map<Bytes, double> simulated(const NcclLog& log, const std::string& calibration) const {
    imported({"nccl-tests", write("shape.log", log.text()), "--rate", "100G"});
    succeed({"sim", path("i.yaml"), "-o", path("out"), "--set", "calibration=" + calibration});
    std::map<Bytes, double> times;
    const auto result = nlohmann::json::parse(text_of(path("out/result.json")));
    for (const auto& workload : result.at("workloads"))
      times[Bytes(workload.at("size_bytes").get<int64_t>())] =
          workload.at("iteration_us").get<double>();
    return times;
  }

  const NcclLog small{.gpus = 2, .first = 64_B, .last = 4_MiB, .factor = 4};
};

TEST_F(Calibrate, AFitToWeirsOwnTimesPredictsThemThroughAnImport) {
  const std::map<Bytes, double> truth =
      simulated(small, "{launch: 15us, proxy: 9us, nic_efficiency: 0.6}");
  ASSERT_EQ(truth.size(), 9);
  NcclLog log = small;
  log.microseconds = [&](Bytes size) { return truth.at(size); };
  const Outcome outcome = calibrate(log);
  ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;

  const std::map<Bytes, double> before = simulated(small, "h100");
  const std::map<Bytes, double> after = simulated(small, path("c.yaml"));
  std::vector<double> errors;
  std::istringstream printed(outcome.output.substr(outcome.output.find("GB/s\n")));
  for (const auto& [size, time] : truth) {
    EXPECT_LT(before.at(size) / time, 0.8) << to_string(size);
    errors.push_back(std::abs(after.at(size) / time - 1));
    std::string name;
    double measured = 0;
    double predicted = 0;
    std::getline(printed, name) >> name >> measured >> predicted;
    EXPECT_EQ(name, to_string(size));
    EXPECT_NEAR(measured / time, 1, 0.001) << name;
    EXPECT_NEAR(predicted / after.at(size), 1, 0.01) << name;
  }
  std::ranges::sort(errors);
  EXPECT_LT(errors[errors.size() / 2], 0.02);
  EXPECT_THAT(
      outcome.output,
      AllOf(HasSubstr("all-reduce on 2 x 2 GPUs, from "), ContainsRegex("\n +4MiB .* =+\\|"),
            ContainsRegex("\nnic_efficiency +0.[56][0-9]* .* yes "),
            ContainsRegex("\npost +alltoall_perf"), HasSubstr("The fit is good")));
  EXPECT_THAT(text_of(path("c.yaml")), StartsWith("# The fit is good"));
  EXPECT_THAT(succeed({"check", path("c.yaml")}), HasSubstr("a valid calibration"));
  EXPECT_THAT(weir({"check", edited(path("c.yaml"), {{"proxy:", "proxi:"}})}).errors,
              HasSubstr("did you mean 'proxy'"));
  EXPECT_THAT(text_of(path("c.html")),
              AllOf(HasSubstr(R"("name":"measured")"), HasSubstr(R"("name":"predicted")")));
}

TEST_F(Calibrate, APoorFitIsWrittenAndReportedAsPoor) {
  NcclLog log = small;
  log.last = 256_KiB;
  log.microseconds = [](Bytes size) { return size == 1_KiB || size == 16_KiB ? 900 : 50; };
  const Outcome outcome = calibrate(log);
  EXPECT_EQ(outcome.status, 3) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("2 of its 7 rows are off by more than 25%"),
                                    HasSubstr("- In 2 of 7 rows, a size took longer")));
  EXPECT_THAT(text_of(path("c.yaml")), StartsWith("# The fit is poor: "));
  EXPECT_EQ(simulated(log, path("c.yaml")).size(), 7);
}

TEST_F(Calibrate, NothingIsWrittenForBadInput) {
  const std::string log = write("run.log", small.text());
  for (const auto& [outcome, complaint] : std::vector<std::pair<Outcome, std::string>>{
           {calibrate(small, "10G"), "run.log:1: this log shows more than NICs of 10Gbps"},
           {weir({"calibrate", log, "-o", path("c.yaml")}), "give --rate"},
           {weir({"calibrate", log, "--rate", "100G", "-o", path("c.txt")}), "name a .yaml file"},
           {weir({"calibrate", log, "--rate", "100G", "--gpus", "2", "-o", path("c.yaml")}),
            "--gpus: this has no effect"}}) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(complaint));
  }
  EXPECT_FALSE(std::filesystem::exists(path("c.yaml")));
  EXPECT_FALSE(std::filesystem::exists(path("c.html")));
}

}  // namespace
}  // namespace weir::test
