#include "weir/formats/text/encoding.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "weir/core/error.h"
#include "weir/formats/convert/rows.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/sonic/json_tree.h"
#include "weir/formats/table.h"
#include "weir/formats/text/text.h"
#include "weir/os/files.h"

namespace weir::formats {
namespace {

class Encodings : public testing::Test {
 protected:
  Encodings() { ::unsetenv("WEIR_ENCODING"); }
  ~Encodings() override { ::unsetenv("WEIR_ENCODING"); }

  std::filesystem::path saved(const std::string& name, const std::string& bytes) const {
    os::write_file(folder.path() / name, bytes);
    return folder.path() / name;
  }

  // The name is on line 3.
  std::string workload_name(const std::string& name, const std::string& comment = "") const {
    return load_scenario(saved("s.yaml", "topology: {kind: star, hosts: 2}  # " + comment +
                                             "\nworkloads:\n  - {kind: all-reduce, size: 1MB, "
                                             "name: " +
                                             name + "}\n"))
        .scenario.workloads.at(0)
        .name;
  }

  static auto refused_at(const std::string& place) {
    return testing::ThrowsMessage<InputError>(
        testing::AllOf(testing::HasSubstr(place + ": this line has bytes that are not valid text"),
                       testing::HasSubstr("WEIR_ENCODING")));
  }

  os::TemporaryFolder folder{"weir-test-"};
};

TEST_F(Encodings, UnicodeReadsTheSameInEachForm) {
  using std::string_literals::operator""s;
  const std::string expected = "\u0416\U0001f600\n";
  EXPECT_EQ(plain_text("\ufeff\u0416\U0001f600\r\n", "f"), expected);
  EXPECT_EQ(plain_text("\xff\xfe\x16\x04\x3d\xd8\x00\xde\r\0\n\0"s, "f"), expected);
  EXPECT_EQ(plain_text("\xfe\xff\x04\x16\xd8\x3d\xde\x00\0\r\0\n"s, "f"), expected);

  std::string large = "\xff\xfe";
  for (int i = 0; i < 10'000; ++i) large += "\xac\x20";
  EXPECT_EQ(plain_text(large, "f").size(), 30'000);
}

TEST_F(Encodings, NoCodePageIsGuessed) {
  // Latin-1, Windows-1251, Shift JIS, and UTF-8 that was cut short.
  for (const char* name : {"r\xe9seau", "\xf1\xe5\xf2\xfc", "\x93\xfa", "\"a #\xe2\x82\""}) {
    EXPECT_THAT([&] { workload_name(name); }, refused_at("s.yaml:3"));
    EXPECT_EQ(workload_name("r\u00e9seau", name), "r\u00e9seau") << "in a comment";
  }
  EXPECT_EQ(workload_name("\ufffd"), "\ufffd");
}

TEST_F(Encodings, ANamedEncodingIsForFilesThatAreNotUnicode) {
  ::setenv("WEIR_ENCODING", "latin1", 1);
  EXPECT_EQ(workload_name("r\xe9seau"), "r\u00e9seau");
  EXPECT_EQ(workload_name("r\u00e9seau"), "r\u00e9seau");
  ::setenv("WEIR_ENCODING", "windows-1251", 1);
  EXPECT_EQ(workload_name("\xf1\xe5\xf2\xfc"), "\u0441\u0435\u0442\u044c");
  ::setenv("WEIR_ENCODING", "windows-1258", 1);
  EXPECT_EQ(plain_text("\xe9ta", "f"), "\u00e9ta");
  ::setenv("WEIR_ENCODING", "morse", 1);
  EXPECT_THAT([&] { workload_name("\xe9"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("iconv -l")));
}

TEST_F(Encodings, LatinOnesMicroSignAndSpaceNeedNoName) {
  EXPECT_EQ(plain_text("delay:\xa0"
                       "3\xb5s",
                       "f"),
            "delay: 3\u00b5s");
}

TEST_F(Encodings, DamagedUtf16KeepsItsLines) {
  using std::string_literals::operator""s;
  const std::string text = plain_text(
      "\xff\xfe"
      "a\0\n\0\x3d\xd8\n\0b"s,
      "f");
  EXPECT_EQ(text, "a\n\ufdd0\n\ufdd0");
  EXPECT_THAT([&] { require_decoded(text, Location::start_of("f")); }, refused_at("f:2"));
}

TEST_F(Encodings, WhatIsNoTextAtAllIsRefused) {
  for (const std::string& bytes : {std::string("a\0b\0", 4), std::string("# \xf4\x90\x80\x80")}) {
    EXPECT_THAT(
        [&] { plain_text(bytes, "f"); },
        testing::ThrowsMessage<InputError>(testing::HasSubstr("f:1: this is not a text file")));
  }
}

TEST_F(Encodings, EachKindOfReaderRefusesWhatItWouldUse) {
  const SourceFile words = SourceFile::read(saved("w.txt", "one # \xe9\ntw\xe9\n"));
  Rows rows(words);
  EXPECT_EQ(rows.expect("a row").at(0, "a name").text(), "one");
  EXPECT_THAT([row = rows.expect("a row")] { row.at(0, "a name"); }, refused_at("w.txt:2"));

  const SourceFile json = SourceFile::read(saved("c.json", "{\n\"PORT\":\n\"\xe9\"}"));
  EXPECT_THAT([&] { sonic::read_json_tree(json, [](auto /*path*/) { return true; }); },
              refused_at("c.json:3"));

  EXPECT_THAT([&] { const Table table(saved("t.csv", "name\n\xe9\n")); }, refused_at("t.csv:2"));
}

TEST_F(Encodings, ARateControlWithAnOldCommentReadsBackFromTheResolvedScenario) {
  saved("mine.c", "/* Jos\xe9 */\n");
  const std::filesystem::path file = saved("s.yaml",
                                           "topology: {kind: star, hosts: 2}\npolicy: {classes: "
                                           "[{name: a, cc: mine.c}]}\n"
                                           "workloads: [{kind: all-reduce, size: 1MB}]\n");
  EXPECT_THAT(parse_scenario(load_scenario(file).resolved, "resolved.yaml").resolved,
              testing::HasSubstr("Jos?"));
}

}  // namespace
}  // namespace weir::formats
