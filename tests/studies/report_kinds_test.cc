// What holds for every kind of page, in programs other than the one that it was made for.
#include "studies/report_test.h"

namespace weir::test {
namespace {

struct PageKind {
  std::string name;
  std::string commands;
  std::string answer;  // a regular expression for how the page begins
};

std::vector<PageKind> page_kinds() {
  return {
      {"run", "$WEIR sim $S/slow-receiver.yaml -o out; $WEIR report out",
       "^The policy missed its objective"},
      // The second simulation stands for a lab whose links are slower than they should be.
      {"pair",
       "$WEIR sim s.yaml -o out/sim; $WEIR sim s.yaml -o out/lab --set topology.rate=50G;"
       "sed -i '/backend/s/sim/lab/' out/lab/*.json; $WEIR report out",
       "^Simulation and lab disagree"},
      {"comparison",
       "echo 'classes: [{name: training, max_rate: 5G}]' >slow.yaml; $WEIR compare s.yaml "
       "slow.yaml --seeds 3 -o out",
       "^slow is worse than"},
      {"sweep",
       "! $WEIR sweep s.yaml --vary $KMIN=10KB,80KB --vary 'faults=null,[{kind: link-down, link: "
       "[h0, sw0], at: 10us}]' --seeds 2 -o out",
       "4 of 8 runs failed"},
      {"job",
       "$WEIR sim s.yaml -o out --set 'workloads=[{name: job, kind: training, steps: [{compute: "
       "100us}, {collective: all-reduce, size: 40KB}]}]';"
       "$WEIR report out",
       "^The job took"},
      {"calibration",
       "$WEIR calibrate $TOP/tests/data/import/nccl-tests/made-up.log --collective all-to-all "
       "--rate 100G -o out/report.yaml",
       "^The fit is good"},
      {"audit", "! $WEIR check $TOP/examples/fabric -o out/report.html", "^A fabric of 6 switches"},
      {"recording",
       "$WEIR sim $S/slow-receiver.yaml -o run --set topology.rate=1G --set "
       "'policy.controller={kind: static, telemetry: switch}' --set "
       "workloads.copy.flows.0.size=1GB --set stop=700ms;"
       "$WEIR report run/counters.jsonl -o out/report.html",
       "^The counters show .* Slow receiver at leaf0"},
  };
}

// The headings, and how many figures and tables there are.
constexpr const char* kOutline =
    "[...document.querySelectorAll('h2')].map((h) => h.textContent) + ': ' + "
    "document.querySelectorAll('svg .title').length + ' and ' + "
    "document.querySelectorAll('table').length";

class EveryPage : public Report {
 protected:
  // Another program draws each saved figure as the browser does, since it needs nothing of the
  // page.
  void render_saved_figures() {
    for (const auto& [name, text] : save_everything()) {
      if (!name.ends_with(".svg")) continue;
      EXPECT_THAT(text, testing::AllOf(HasSubstr(R"(class="title")"), Not(HasSubstr("var(--"))))
          << name;
      write("figure-" + name, text);
    }
    succeed(R"sh(for figure in figure-*.svg; do
      [ -e "$figure" ] || continue
      [ "$(rsvg-convert "$figure" | wc -c)" -gt 4000 ] || { echo "$figure is blank"; exit 1; }
      rm "$figure"; echo >>rendered
    done)sh");
  }

  // What the pages print with dump(). As root it has a network namespace with no way out.
  std::string open_in_firefox(const std::string& frames) const {
    succeed("mkdir profile");
    write("profile/user.js", R"(user_pref("browser.dom.window.dump.enabled", true);
user_pref("network.dns.disabled", true);)");
    return succeed(
        fmt::format("HOME=$PWD {} firefox-esr --headless --no-remote --profile profile "
                    "--screenshot $PWD/all.png file://{}",
                    ::geteuid() == 0 ? "unshare --net" : "", write("all.html", frames)));
  }
};

TEST_F(EveryPage, OpensWithItsAnswerInChromiumAndFirefoxAndItsFiguresRenderAlone) {
  if (std::getenv("WEIR_REQUIRE_LAB") == nullptr &&
      !(os::find_program("firefox-esr") && os::find_program("rsvg-convert")))
    GTEST_SKIP() << "this needs Firefox and rsvg-convert";
  std::string frames;
  Texts outlines;
  for (const auto& [name, commands, answer] : page_kinds()) {
    SCOPED_TRACE(name);
    open("rm -rf out; mkdir out; " + commands);
    EXPECT_THAT(texts("#verdict").at(0), testing::ContainsRegex(answer));
    outlines.push_back(name + ": " + browser->evaluate(kOutline).get<std::string>() + '\n');
    render_saved_figures();
    write(name + ".html",
          text_of(path("out/report.html")) +
              fmt::format("<script>dump('{}: ' + {} + '\\n')</script>", name, kOutline));
    frames += fmt::format("<iframe src={}.html width=1100></iframe>", name);
  }
  EXPECT_GT(text_of(path("rendered")).size(), 40);
  const std::string printed = open_in_firefox(frames);
  for (const std::string& outline : outlines) EXPECT_THAT(printed, HasSubstr(outline));
}

}  // namespace
}  // namespace weir::test
