// The project's own checks in `./dev lint`, on small trees that break their rules.
#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Lint : public CommandTest {
 protected:
  Lint() {
    for (const char* folder : {"low", "high", "new"})
      std::filesystem::create_directory(path(folder));
    write("low/a.h", "#pragma once\n#include <vector>\nstruct A { std::vector<int> all; };\n");
    write("high/b.h", "#pragma once\n#include \"weir/low/a.h\"\nstruct B : A {};\n");
    std::filesystem::create_directory_symlink(".", path("weir"));
  }

  Outcome check(const std::string& script, const std::string& arguments) const {
    return shell("python3 -B '" + source_path("tests/lint/" + script).string() + "' " + arguments);
  }
};

TEST_F(Lint, AFolderMayIncludeOnlyThoseBeforeIt) {
  write("order", "low high  # a remark\n");
  EXPECT_EQ(check("folder_order.py", "order low/* high/*").status, 0);

  write("low/c.cc", "#include <map>\n\n#include \"weir/high/b.h\"\n#include \"../high/b.h\"\n");
  const Outcome outcome = check("folder_order.py", "order low/* high/*");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("low/c.cc:3: low may not include \"weir/high/b.h\""),
                                    HasSubstr("low/c.cc:4: ")));
}

TEST_F(Lint, TheOrderListsEachFolderOnce) {
  write("order", "low high\ngone\nlow\n");
  write("new/d.cc", "");
  const Outcome outcome = check("folder_order.py", "order low/* high/* new/*");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("new/d.cc:1: new is not in order"),
                                    HasSubstr("order:2: gone has no sources"),
                                    HasSubstr("order:3: low is listed twice")));
}

TEST_F(Lint, WhatOtherFilesIncludeHidesNoMissingInclude) {
  write("commands.json", R"([{"command": "c++ -I. -std=gnu++20 -c x.cc"}])");
  // Enough of them to share a precompiled header.
  for (const char* name : {"high/1.cc", "high/2.cc", "high/3.cc", "high/4.cc", "high/5.cc"})
    write(name, "#include \"weir/high/b.h\"\nB b;\n");
  EXPECT_EQ(check("compile_alone.py", "commands.json low/* high/*").status, 0);

  write("new/own.cc", "#include \"weir/low/a.h\"\nB b;\n");
  write("new/library.h", "#pragma once\nstd::vector<int> all();\n");
  write("new/user.cc", "#include <vector>\n#include \"weir/new/library.h\"\n");
  const Outcome outcome = check("compile_alone.py", "commands.json low/* high/* new/*");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("new/own.cc:2:"), HasSubstr("new/library.h:2:"),
                                    Not(HasSubstr("high/1.cc"))));
}

}  // namespace
}  // namespace weir::test
