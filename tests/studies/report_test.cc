#include "studies/browser.h"
#include "studies/study_test.h"

namespace weir::test {
namespace {

using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using Texts = std::vector<std::string>;

// Shows every choice, presses every button, and gives what they would save, by file name.
constexpr const char* kSaveEverything = R"js((async () => {
  const blobs = new Map(), saved = {};
  URL.createObjectURL = (blob) => { const url = `blob:${blobs.size}`; blobs.set(url, blob); return url; };
  HTMLAnchorElement.prototype.click = function () { saved[this.download] = blobs.get(this.href); };
  const visit = (place) => {
    place.querySelectorAll("button").forEach((button) => button.click());
    for (const list of place.querySelectorAll("select")) {
      for (let i = 1; i < list.length && list.isConnected; ++i) {
        list.selectedIndex = i;
        list.dispatchEvent(new Event("change"));
        visit(list.parentNode.nextSibling);
      }
    }
  };
  visit(document);
  for (const name in saved) {
    saved[name] = await saved[name].text();
    if (/NaN|undefined|Infinity/.test(saved[name])) console.error(name + " has a bad number");
    if (name.endsWith(".svg") && new DOMParser().parseFromString(saved[name], "image/svg+xml").querySelector("parsererror"))
      console.error(name + " is not XML");
  }
  return saved;
})())js";

class Report : public StudyTest {
 protected:
  void SetUp() override {
    if (std::getenv("WEIR_REQUIRE_LAB") == nullptr && !os::find_program("chromium"))
      GTEST_SKIP() << "this needs Chromium";
  }
  void TearDown() override { EXPECT_THAT(browser ? browser->complaints() : Texts(), IsEmpty()); }

  void open(const std::string& commands) {
    succeed("S=" + source_path("experiments/scenarios").string() + "; " + commands);
    browser.emplace().open(path("out/report.html"));
  }
  Texts texts(const std::string& selector) {
    return browser->evaluate("[...document.querySelectorAll('" + selector +
                             "')].map((e) => e.textContent)");
  }
  std::map<std::string, std::string> save_everything() {
    return browser->evaluate(kSaveEverything);
  }

  std::optional<Browser> browser;
};

TEST_F(Report, TheBrowserTestHearsOfErrorsAndRequests) {
  Browser own;
  own.open(write("bad.html", "<img src='absent.png'><script>absent()</script>"));
  own.evaluate("1");
  EXPECT_THAT(own.complaints(),
              IsSupersetOf({HasSubstr("requestWillBeSent"), HasSubstr("absent is not defined")}));
}

TEST_F(Report, ARunShowsItsFilesAndExportsEachFigure) {
  open("$WEIR sim $S/slow-receiver.yaml -o out; $WEIR report out");
  EXPECT_THAT(texts("h2"), testing::ElementsAre("Topology", "Queues", "Pauses", "Flows",
                                                "Throughput and delay", "Figures", "Scenario"));
  EXPECT_THAT(texts("#pauses svg text"),
              IsSupersetOf({"leaf0-h0", "where it began", "spine0-leaf0"}));
  std::map<std::string, std::string> saved = save_everything();
  for (const auto& [name, text] : saved) {
    EXPECT_TRUE(saved.contains(name.substr(0, name.size() - 3) + "csv")) << name;
  }
  EXPECT_THAT(saved["slowdown.svg"], HasSubstr("xmlns=\"http://www.w3.org/2000/svg\""));

  const formats::Table decisions(path("out/decisions.csv"));
  const formats::Table::Row first = decisions.rows().at(0);
  const std::string queue = saved["queue-" + first.text("port") + "-class-training.csv"];
  EXPECT_THAT(queue, testing::AllOf(HasSubstr("Kmin,0,1000,"), HasSubstr(first.text("reason"))));
  const formats::Table ports(write("ports.csv", saved["topology-simulation.csv"]));
  double peak = 0;
  for (const formats::Table::Row& row : ports.rows())
    peak = std::max(peak, row.number("queue_peak_bytes"));
  EXPECT_EQ(peak, figure("fabric.queue_peak_bytes"));
}

TEST_F(Report, AJobShowsWhereItsTimeWentRankByRank) {
  write("job.yaml",
        "topology: {kind: star, hosts: 4}\n"
        "workloads: [{name: job, kind: training, stragglers: {h2: 1.5},\n"
        "             steps: [{compute: 100us}, {collective: all-reduce, size: 40KB}]}]\n");
  open("$WEIR sim job.yaml -o out; $WEIR report out");
  EXPECT_EQ(texts("h2").at(0), "Where the time went");
  std::map<std::string, std::string> saved = save_everything();
  EXPECT_THAT(saved["an-iteration-of-job.csv"], HasSubstr("the mean of all ranks,112.5,"));
  EXPECT_THAT(saved["the-ranks-of-job.csv"], HasSubstr("\nh2,150,"));
  EXPECT_THAT(saved["slowest-ranks-of-job.csv"], HasSubstr("\nh2,150.0,+33.3%"));
}

TEST_F(Report, AQueueZoomsAndADecisionTellsItsReason) {
  open("$WEIR sim $S/checkpoint.yaml --set calibration=ideal -o out; $WEIR report out");
  const auto centre = [&](const std::string& selector) -> std::array<double, 2> {
    return browser->evaluate("(() => { const e = [...document.querySelectorAll('" + selector +
                             "')].pop(); e.scrollIntoView({block: 'center'});"
                             "const box = e.getBoundingClientRect(); return [box.x + box.width / "
                             "2, box.y + box.height / 2]; })()");
  };
  const auto [mark_x, mark_y] = centre("#queues [clip-path] path");
  browser->mouse("mouseMoved", mark_x, mark_y, 0);
  EXPECT_THAT(texts("#tip")[0], HasSubstr("mark earlier"));

  const Texts whole = texts("#queues .x text");
  const auto [x, y] = centre("#queues svg");
  browser->mouse("mousePressed", x, y);
  browser->mouse("mouseMoved", x + 80, y);
  browser->mouse("mouseReleased", x + 80, y);
  EXPECT_THAT(texts("#queues .x text"),
              testing::AllOf(Not(IsEmpty()), Not(testing::Contains("0"))));
  browser->evaluate(
      "new Promise((done) => setTimeout(done, 20))");  // D3 swallows a click that ends a drag
  for (const char* type : {"mousePressed", "mouseReleased"}) browser->mouse(type, x, y, 2);
  EXPECT_EQ(texts("#queues .x text"), whole);
}

TEST_F(Report, NamesStayTextInAComparisonAndInItsCsv) {
  write("s.yaml", R"(
topology: {kind: star, hosts: 5, buffer: 2MB}
workloads:
- {name: "<script>", kind: incast, senders: h1-h4, receiver: h0, size: 1MB}
- {name: "=1+1", kind: all-reduce, size: {from: 64KB, to: 256KB, factor: 4}}
- {name: "</script><img src=x>", kind: flows, flows: [{src: h0, dst: h1, size: 4KB}]})");
  write("=2+2.yaml", "classes: [{name: '<b>', ecn: {kmin: 5KB, kmax: 20KB}}]");
  open("$WEIR compare s.yaml =2+2.yaml --seeds 3 -o out");
  EXPECT_THAT(texts("h2"), IsSupersetOf({"Differences", "Each seed", "Throughput and delay",
                                         "Topology", "Bus bandwidth"}));
  EXPECT_THAT(texts("option"), IsSupersetOf({"<script>", "=1+1", "</script><img src=x>"}));
  EXPECT_THAT(save_everything()["bus-bandwidth-by-size.csv"], HasSubstr("\"'=1+1, =2+2\",64000,"));
  EXPECT_THAT(texts("main script, img, b"), IsEmpty());
  EXPECT_THAT(text_of(path("out/results.csv")),
              testing::AllOf(HasSubstr("\n'=2+2,1,sim,ok,"),
                             HasSubstr(",workloads.<script>.completion_us,")));
}

TEST_F(Report, ASweepShowsItsKeysItsFrontierAndItsFailures) {
  open(
      "! $WEIR sweep s.yaml --vary $KMIN=10KB..320KB:x2 --vary 'faults=null,[{kind: link-down, "
      "link: [h0, sw0], at: 10us}]' --seeds 2 -o out");
  EXPECT_THAT(texts("#verdict")[0], HasSubstr("12 of 24 runs failed"));
  EXPECT_EQ(texts("#failed-runs td").size(), 12);
  std::map<std::string, std::string> saved = save_everything();
  EXPECT_THAT(saved["throughput-delay-frontier.csv"], HasSubstr("\"kmin=10KB, faults=null\""));
  const formats::Table curve(write("curve.csv", saved["duration-us-by-kmin.csv"]));
  EXPECT_NEAR(curve.rows().at(0).number("duration (us)"),
              (std::stod(column("duration_us")[0]) + std::stod(column("duration_us")[1])) / 2, 0.1);
}

TEST_F(Report, AFailedRunSaysSoFirst) {
  open("! $WEIR sim $S/pfc-deadlock.yaml --set policy.watchdog=off -o out; $WEIR report out");
  EXPECT_EQ(texts("#verdict:not(.passed)"), Texts{"The run failed."});
  EXPECT_TRUE(save_everything().size() > 6);
}

TEST_F(Report, AnNcclLogsBandwidthIsDrawnBesideTheSimulations) {
  open("$WEIR import nccl-tests " +
       source_path("tests/data/import/nccl-tests/made-up.log").string() +
       " --rate 100G -o n.yaml; $WEIR sim n.yaml -o out; $WEIR report out");
  std::string points;
  for (const auto& [name, content] : save_everything()) {
    if (name.ends_with(".csv") && name.find("measured") != std::string::npos) points += content;
  }
  EXPECT_THAT(points, ::testing::AllOf(HasSubstr("simulation,"), HasSubstr("measured,")));
}

TEST_F(Report, OneOfAThousandHostsIsUnderFiveMegabytes) {
  write("s.yaml", R"(
topology: {kind: fat-tree, k: 16, rate: 400Gbps, buffer: 8MB}
policy: {controller: {kind: adaptive, interval: 20us}}
workloads:
- {name: storage, kind: poisson, sizes: storage, load: 60%, duration: 100us}
- {name: checkpoint, kind: incast, senders: h1-h64, receiver: h0, size: 1MB})");
  open("$WEIR sim s.yaml -o out; $WEIR report out");
  std::cout << std::filesystem::file_size(path("out/report.html")) << " bytes\n";
  EXPECT_LT(std::filesystem::file_size(path("out/report.html")), 5'000'000);
  EXPECT_EQ(std::ranges::count(save_everything()["topology-simulation.csv"], '\n'), 1 + 2 * 3072);
}

TEST_F(Report, APairDrawsTheLabOverTheSimulationWithItsError) {
  require_lab();
  if (IsSkipped()) return;
  open("$WEIR run s.yaml -o out; $WEIR report out -o again.html");
  EXPECT_EQ(texts("#verdict.passed"), Texts{"Simulation and lab agree."});
  EXPECT_THAT(texts("#queues svg text"), IsSupersetOf({"simulation", "lab", "Kmin", "Kmax"}));
  EXPECT_THAT(save_everything()["the-lab-against-the-simulation.csv"],
              HasSubstr("completion of workload copy,0,0,0,2"));
  EXPECT_THAT(text_of(path("again.html")), HasSubstr("Simulation and lab agree."));
}

TEST_F(Report, ItReplacesOnlyAReportAndANewRunRemovesIt) {
  succeed("$WEIR sim s.yaml -o out; $WEIR report out; $WEIR report out");
  EXPECT_THAT(script("$WEIR report out -o s.yaml").errors, HasSubstr("not one of Weir's reports"));
  EXPECT_THAT(script("$WEIR report tmp").errors, HasSubstr("holds no run"));
  succeed("$WEIR sim s.yaml -o out --seed 2; [ ! -e out/report.html ]");
}

}  // namespace
}  // namespace weir::test
