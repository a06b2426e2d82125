#include <gmock/gmock.h>

#include <algorithm>

#include "support/command_test.h"

namespace weir::test {
namespace {

using Manual = CommandTest;

TEST_F(Manual, ItsLinksLeadToPagesAndHeadingsThatExist) {
  // In a copy, since the installed manual has no sources beside it.
  const Outcome outcome = shell("TOP=" + source_path("").string() + R"sh(
    cp -r "$TOP/README.md" "$TOP/CHANGELOG.md" "$TOP/docs" .
    for page in *.md docs/*.md docs/*/*.md "$TOP"/experiments/scenarios/*.md; do
      grep -o ']([^):]*)' "$page" | tr -d '])(' | while IFS='#' read -r file heading; do
        target=$(dirname "$page")/${file:-$(basename "$page")}
        echo checked >&2
        test -e "$target" || echo "$page: $file"
        test -z "$heading" || sed -n 's/^##* //p' "$target" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' |
          grep -qx -e "$heading" || echo "$page: $file#$heading"
      done
    done)sh");
  EXPECT_EQ(outcome.output, "");
  EXPECT_GT(std::ranges::count(outcome.errors, '\n'), 100);
}

TEST_F(Manual, ThePageOfOptionsIsUpToDate) {
  const Outcome page = shell("'" + source_path("packaging/man/markdown").string() + "' \"$WEIR\"");
  ASSERT_EQ(page.status, 0) << page.errors;
  EXPECT_TRUE(page.output == text_of(source_path("docs/reference/options.md")))
      << "docs/reference/options.md is stale; run ./dev generate";
  // A short form, a value with a bar, a default, and a description that --help wraps.
  for (const char* row :
       {"\n| `-o`, `--output DIR` |  | ", "\n| `--executor local\\|slurm` | `local` | ",
        "\n| `--state DIR` | `/var/lib/weir-agent` | ", "kmin=100KB; may be repeated |\n"})
    EXPECT_THAT(page.output, ::testing::HasSubstr(row));
}

}  // namespace
}  // namespace weir::test
