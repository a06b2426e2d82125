#include "trust/trust_test.h"
#include "weir/core/error.h"
#include "weir/lab/state/lab_folder.h"

namespace weir::test {
namespace {

// The folder "theirs" belongs to user 54321.
class Owners : public TrustTest {
 protected:
  void SetUp() override {
    if (::geteuid() != 0 || script("mkdir theirs; chown 54321 theirs").status != 0)
      GTEST_SKIP() << "only root can give a folder away";
  }
};

TEST_F(Owners, RootWritesNothingInOrUnderAnotherUsersFolder) {
  succeed("$WEIR sim s.yaml -o out; ln -s theirs/deep ours");
  for (const char* command :
       {"sim s.yaml -o theirs", "sim s.yaml -o theirs/a/b", "sim s.yaml -o new/../theirs",
        "sim s.yaml -o ours", "sweep s.yaml -o theirs/a", "report out -o theirs/page.html"}) {
    EXPECT_THAT(refusal(std::string("$WEIR ") + command),
                HasSubstr("theirs belongs to user 54321"));
  }
  EXPECT_EQ(succeed("ls -A theirs"), "");
}

TEST_F(Owners, RootFollowsNoLinkOfAnotherUser) {
  succeed("ln -s elsewhere out; chown -h 54321 out; ln -s out ours");
  EXPECT_THAT(refusal("$WEIR sim s.yaml -o out"), HasSubstr("out belongs to user 54321"));
  EXPECT_THAT(refusal("$WEIR sim s.yaml -o ours"), HasSubstr("out belongs to user 54321"));
  EXPECT_TRUE(is_elsewhere_untouched());
}

TEST_F(Owners, ALoopOfLinksIsRefused) {
  EXPECT_THAT(refusal("ln -s out out; $WEIR sim s.yaml -o out"), HasSubstr("cannot write to out"));
}

TEST_F(Owners, TheUserOfSudoAndTheOwnerOfTheWorkingFolderAreTrusted) {
  succeed("SUDO_UID=54321 $WEIR sim s.yaml -o theirs/one; cd theirs; $WEIR sim ../s.yaml -o two");
  EXPECT_EQ(figure("flows.completed", "theirs/one"), 1);
  EXPECT_EQ(figure("flows.completed", "theirs/two"), 1);
}

TEST_F(Owners, AUserRunsAgainWhereRootLeftAPairAndInAFolderWhoseParentIsRoots) {
  // A copy, because another user may not be able to reach the build folder.
  succeed("cp -r " + binary_path("bin").string() + ' ' + binary_path("libexec").string() +
          R"( .; chmod -R a+rX .; $WEIR sim s.yaml -o pair/sim
          SUDO_UID=54321 $WEIR replay pair -o theirs; SUDO_UID=54321 $WEIR report theirs)");
  const std::string weir_as_user = "setpriv --reuid=54321 --regid=54321 --clear-groups bin/weir ";
  const Outcome outcome = script(weir_as_user + "sim s.yaml -o theirs --seed 2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("earlier output stays in sim of theirs"));
  succeed("SUDO_UID=54321 $WEIR sim s.yaml -o theirs; " + weir_as_user +
          "sim s.yaml -o theirs --seed 3");
  EXPECT_EQ(figure("seed", "theirs"), 3);
}

TEST_F(Owners, NoLabIsTakenFromAFolderThatOthersCanFill) {
  write("labs/planted/lab.json",
        nlohmann::json{{"format", 1}, {"pid", 0}, {"staging", path(".weir-kept")}}.dump());
  write(".weir-kept/file", "");
  for (const char* mode : {"chmod 1777 labs", "chmod 770 labs; chgrp 54321 labs"}) {
    succeed(mode);
    EXPECT_THAT(refusal("$WEIR lab down"), HasSubstr("other users can write to"));
  }
  EXPECT_THAT(refusal("chmod 700 labs; chown 54321 labs; cd labs; $WEIR lab down"),
              HasSubstr("give WEIR_STATE_DIR a folder of root's"));
  EXPECT_EQ(succeed("ls .weir-kept"), "file\n");
  EXPECT_THAT(succeed("SUDO_UID=54321 $WEIR lab down"), HasSubstr("'planted' is down"));
}

TEST_F(Owners, NoLabIsKeptUnderAnotherUsersFolder) {
  ::setenv("WEIR_STATE_DIR", path("theirs/labs").c_str(), 1);
  EXPECT_THROW(lab::LabFolder("one", false), InputError);
  ::unsetenv("WEIR_STATE_DIR");
  EXPECT_EQ(succeed("ls -A theirs"), "");
}

TEST_F(Owners, TheAgentTakesNoStateFolderOfAnotherUser) {
  write("policy.yaml", "classes: [{name: training}]");
  succeed("mkdir -m 777 open");
  for (const std::string command :
       {"run --policy policy.yaml --dev absent0", "status", "policy policy.yaml", "detach"}) {
    for (const char* folder : {"theirs", "theirs/state"}) {
      EXPECT_THAT(refusal("$WEIR agent " + command + " --state " + folder),
                  HasSubstr("theirs belongs to user 54321"));
    }
    EXPECT_THAT(refusal("$WEIR agent " + command + " --state open"),
                HasSubstr("other users can write to open"));
  }
  EXPECT_EQ(succeed("ls -A theirs"), "");
}

}  // namespace
}  // namespace weir::test
