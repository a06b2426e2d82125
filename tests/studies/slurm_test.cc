#include "studies/study_test.h"
#include "weir/os/cores.h"

namespace weir::test {
namespace {

class Slurm : public StudyTest {
 protected:
  void SetUp() override {
    require_lab();
    if (!IsSkipped() && std::getenv("WEIR_REQUIRE_LAB") == nullptr &&
        !std::filesystem::exists(binary_path("unpacked/usr/bin/sbatch")))
      GTEST_SKIP() << "./dev test unpacks Slurm";
  }

  Outcome on_cluster(const std::string& text) const {
    write("script", R"(set -e
      await() { for _ in $(seq 1200); do ! eval "$1" || return 0; sleep 0.1; done; echo "waited in vain: $1" >&2; squeue >&2; exit 9; }
      arrays() { grep -c _slurm_rpc_submit_batch_job: /run/slurm/controller.log; }
      running() { squeue -h -r -t R -p usual -o %i; }
      )" + text);
    return shell(fmt::format("{} {} bash script", source_path("tests/slurm/with-cluster").string(),
                             binary_path("unpacked").string()));
  }
};

TEST_F(Slurm, TheRowsAreTheSameThroughACancelAPreEmptionAndALostSubmitter) {
  const std::string sweep = "$WEIR sweep s.yaml --vary " + kKminKey + "=10KB..100KB:10KB --seeds 3";
  succeed(sweep + " -o local");
  const Outcome outcome = on_cluster("submit() { exec " + sweep +
                                     R"sh( --executor slurm --runs-per-job 3 -o 'my 100% sweep'; }
      touch /run/slurm/gate
      submit & submitter=$!
      await '[ $(running | wc -l) = 2 ] && [ $(arrays) = 3 ]'
      scancel $(running | head -1)
      await '[ $(arrays) = 4 ] && [ $(running | wc -l) = 2 ]'
      kill -KILL $submitter
      sbatch -Q -p urgent -n 2 -o /dev/null --wrap true
      await 'grep -q "preempted JobId" /run/slurm/controller.log'
      submit 2>said & submitter=$!
      await 'grep -q " queued" said'
      rm /run/slurm/gate
      wait $submitter
      echo $(arrays) submissions)sh");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  // Ten tasks in arrays of at most four, one for what was cancelled, and the urgent job.
  EXPECT_THAT(outcome.output, HasSubstr("5 submissions"));
  EXPECT_EQ(column("status", "my 100% sweep"), std::vector<std::string>(30, "ok"));
  EXPECT_EQ(text_of(path("my 100% sweep/results.csv")), text_of(path("local/results.csv")));
}

TEST_F(Slurm, EachRunHasItsEngineAndNoMoreThreadsThanItsJobHasCpus) {
  const Outcome outcome = on_cluster(R"(
      sweep() { $WEIR sweep s.yaml --executor slurm "$@"; }
      sweep --threads 2 -o two
      sweep --threads 2 --sbatch=--cpus-per-task=1 -o one
      sweep --vary transport.kind=roce,tcp --runs-per-job 2 -o both)");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto notes_of = [&](const std::string& folder, size_t row) {
    return notes(folder + '/' + column("run", folder).at(row));
  };
  EXPECT_EQ(notes_of("two", 0)["threads"], os::usable_cores() > 1 ? 2 : 1);
  EXPECT_EQ(notes_of("one", 0)["threads"], 1);
  EXPECT_EQ(notes_of("both", 0)["engine"], "native");
  EXPECT_EQ(notes_of("both", 1)["engine"], "ns3");
}

TEST_F(Slurm, ARefusalIsPassedOnAndARunWhoseJobsKeepEndingIsListed) {
  const Outcome outcome = on_cluster(R"(
      ! $WEIR sweep s.yaml --executor slurm --sbatch=--partition=absent -o refused
      touch /run/slurm/gate
      $WEIR sweep s.yaml --executor slurm -o out & submitter=$!
      await 'scancel -u root; [ -e out/results.csv ]'
      wait $submitter)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              testing::AllOf(HasSubstr("invalid partition"), HasSubstr("4 jobs ended without it")));
  EXPECT_EQ(column("status")[0], "crashed");
}

}  // namespace
}  // namespace weir::test
