#include "studies/report_test.h"

namespace weir::test {
namespace {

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
  EXPECT_THAT(saved["throughput-delay-frontier.svg"], HasSubstr("faults=null</text>"));
  EXPECT_THAT(saved["ranking.csv"],
              testing::AllOf(HasSubstr("duration (us),\"duration (us), margin\""),
                             Not(HasSubstr("\u00b1"))));
  const formats::Table curve(write("curve.csv", saved["duration-us-by-kmin.csv"]));
  EXPECT_NEAR(curve.rows().at(0).number("duration (us)"),
              (std::stod(column("duration_us")[0]) + std::stod(column("duration_us")[1])) / 2, 0.1);
}

TEST_F(Report, AComparisonOpensWithItsRankingAndOverlaysAnyVariants) {
  std::string variants;
  for (int gbps = 10; gbps <= 100; gbps += 10)
    variants += fmt::format("  at {0}G: [policy.classes.training.max_rate={0}G]\n", gbps);
  write("s.yaml",
        "topology: {kind: star, hosts: 4}\nworkloads: [{name: job, kind: incast, receiver: h0, "
        "size: 100KB}, "
        "{name: other, kind: flows, flows: [{src: h1, dst: h2, size: 4KB}]}]\nvariants:\n" +
            variants);
  open("$WEIR compare s.yaml --seeds 2 -o out");
  EXPECT_EQ(texts("h2").at(0), "Ranking");
  const Texts ranked = texts("#ranking tbody td:first-child");
  ASSERT_EQ(ranked.size(), 10);
  EXPECT_EQ(ranked.back(), "at 10G");
  EXPECT_THAT(texts("#ranking p").at(1),
              testing::AllOf(HasSubstr(ranked[0] + " ranks first, and " + ranked[1] + " second."),
                             HasSubstr("p99 delay")));
  EXPECT_EQ(texts("#differences svg").size(), 1);
  EXPECT_EQ(browser->evaluate(
                "new Set([...document.querySelectorAll('#each-seed [clip-path] > g')].map((g) => "
                "g.getAttribute('stroke') + g.querySelector('g path').getAttribute('d'))).size"),
            10);

  const Texts boxes = texts("#queues fieldset label");
  const Texts axes = texts("#queues fieldset + figure .tick");
  ASSERT_GE(boxes.size(), 7);
  EXPECT_THAT(boxes[0], testing::StartsWith(ranked[0]));
  EXPECT_THAT(texts("#queues fieldset + figure text"), Not(testing::Contains(boxes.back())));
  browser->evaluate("[...document.querySelectorAll('#queues fieldset input')].pop().click()");
  EXPECT_THAT(texts("#queues fieldset + figure text"), IsSupersetOf({boxes[0], boxes.back()}));
  EXPECT_EQ(texts("#queues fieldset + figure .tick"), axes);

  std::map<std::string, std::string> saved = save_everything();
  EXPECT_THAT(saved["the-deepest-queue-of-each.csv"], HasSubstr(boxes.back()));
  EXPECT_THAT(saved["queue-sw0-h0-class-training-at-90g.svg"],
              HasSubstr("Queue sw0-h0, class training, at 90G</text>"));
  EXPECT_THAT(saved["flow-completion-time-other.svg"],
              HasSubstr("Flow completion time, other</text>"));
  EXPECT_THAT(saved["at-20g-against-at-10g-in-figures.csv"],
              testing::StartsWith("name,at 10G,at 20G,change,"));
}

TEST_F(Report, ARankingSaysWhyAFasterVariantComesSecond) {
  write("s.yaml", std::string(kStudiedIncast) +
                      "expect: {fabric.pause_frames: '<= 0'}\nvariants:\n  quick: "
                      "topology.delay=1us\n  gentle: policy.classes.training.max_rate=10G\n");
  succeed("! $WEIR compare s.yaml --seeds 3 -o out");
  EXPECT_THAT(text_of(path("out/report.html")),
              testing::ContainsRegex("gentle ranks first, and quick second, since it misses an "
                                     "expectation. The second's duration is [0-9.]+% lower"));
}

TEST_F(Report, TheTopologyMarksACulpritAndItsVictims) {
  open("$WEIR sim $S/slow-receiver.yaml -o out; $WEIR report out");
  EXPECT_THAT(texts("#topology svg text"),
              IsSupersetOf({"where the worst incident began", "a host whose flow it held up",
                            "its pauses and victims' path"}));
  const auto marked = [&](const char* role) {
    return browser
        ->evaluate(fmt::format(
            "[...document.querySelectorAll('#topology path')].filter((e) => e.describe).map((e) => "
            "e.describe()).filter((text) => text.includes('{}')).map((text) => text.split(':')[0])",
            role))
        .get<Texts>();
  };
  EXPECT_EQ(marked("began"), Texts{"h0"});
  EXPECT_EQ(marked("held up"), (Texts{"h1", "h3"}));
}

TEST_F(Report, AShallowQueueSetsItsOwnAxis) {
  write("s.yaml",
        "topology: {kind: star, hosts: 3}\nworkloads: [{kind: incast, receiver: h0, size: 40KB}]");
  open("$WEIR sim s.yaml -o out; $WEIR report out");
  EXPECT_LT(std::stod(texts("#queues .y text").back()),
            2 * figure("fabric.queue_peak_bytes") / 1000);
  EXPECT_THAT(texts("#queues svg text"), IsSupersetOf({"Kmin, at 400", "Kmax, at 1,600"}));
}

TEST_F(Report, TheKeyboardReadsAndZoomsAChartAndAFingerScrollsPastIt) {
  open("$WEIR sim $S/checkpoint.yaml --set calibration=ideal -o out; $WEIR report out");
  const Texts whole = texts("#queues .x text");
  browser->evaluate("document.querySelector('#queues svg').focus()");
  browser->press("ArrowUp");
  EXPECT_THAT(texts("#tip:not([hidden])"), testing::ElementsAre(testing::ContainsRegex(
                                               "Kmax [0-9.]+ \u2192 [0-9.]+ KB.*Seen: a peak of")));
  browser->press("+");
  EXPECT_NE(texts("#queues .x text"), whole);
  browser->press("-");
  EXPECT_EQ(texts("#queues .x text"), whole);
  EXPECT_THAT(save_everything()["threshold-changes.csv"],
              HasSubstr("\"Kmax (KB), before\",\"Kmax (KB), after\""));

  show_at(390);
  const Texts narrow = texts("#queues .x text");
  const double before = browser->evaluate(
      "document.querySelector('#queues svg').scrollIntoView({block: 'center'}), scrollY");
  browser->swipe(200, 430);
  os::Deadline(std::chrono::seconds(30))
      .wait_until([&] { return browser->evaluate("scrollY") > before; }, "the page to scroll");
  EXPECT_EQ(texts("#queues .x text"), narrow);
}

TEST_F(Report, AnAuditOpensWithItsAnswerAndHasEachFix) {
  open("mkdir out; ! $WEIR check " + source_path("examples/fabric").string() +
       " -o out/report.html");
  EXPECT_EQ(texts("#verdict:not(.passed)"),
            Texts{"A fabric of 6 switches, 16 hosts and 32 links: 1 error and 1 warning."});
  EXPECT_THAT(texts("#errors dd"), testing::Contains("in PORT|Ethernet32, set mtu to 9100"));
  EXPECT_THAT(save_everything()["warnings.csv"], HasSubstr("leaf1"));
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

TEST_F(Report, AFabricOf4096GpusIsDrawnInGroupsWithItsCulpritApart) {
  write("s.yaml", R"(
topology: {kind: rail-optimised, hosts: 512, hosts_per_leaf: 32, rate: 400Gbps}
calibration: ideal
stop: 150us
policy: {controller: {kind: adaptive, interval: 20us}}
faults: [{kind: slow-receiver, host: h70, drain: 10%}]
workloads:
- {name: storage, kind: poisson, sizes: storage, load: 20%, duration: 10us}
- {name: checkpoint, kind: incast, senders: h1-h16, receiver: h70.0, size: 500KB})");
  open("$WEIR sim s.yaml -o out; $WEIR report out");
  EXPECT_LT(std::filesystem::file_size(path("out/report.html")), 5'000'000);
  EXPECT_THAT(texts("#topology svg text"), IsSupersetOf({"\u00d732", "h70"}));
  EXPECT_LT(texts("#topology svg path").size(), 1000);
  EXPECT_EQ(texts("#topology tbody tr").size(), 10);
  const formats::Table bundles(write("bundles.csv", save_everything()["topology-simulation.csv"]));
  double ports = 0;
  double peak = 0;
  for (const formats::Table::Row& row : bundles.rows()) {
    ports += row.number("links");
    peak = std::max(peak, row.number("queue_peak_bytes"));
  }
  EXPECT_EQ(ports, 2 * (4096 + 4096));
  EXPECT_EQ(peak, figure("fabric.queue_peak_bytes"));
}

TEST_F(Report, APairDrawsTheLabOverTheSimulationWithItsError) {
  require_lab();
  if (IsSkipped()) return;
  open("$WEIR run s.yaml -o out; $WEIR report out -o again.html");
  EXPECT_THAT(texts("#verdict.passed").at(0), testing::StartsWith("Simulation and lab agree."));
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
