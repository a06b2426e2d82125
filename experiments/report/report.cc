#include "weir/experiments/report/report.h"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "weir/experiments/figures.h"

// Embedded by the build.
extern "C" const char weir_report_page[];
extern "C" const char weir_report_script[];
extern "C" const char weir_chart_script[];
extern "C" const char weir_chart_style[];

namespace weir::experiments {
namespace {

using Json = nlohmann::json;
using formats::StoredRun;

constexpr size_t kMostDecisions = 2000;

Json figures_json(const std::vector<StoredRun>& runs) {
  Json rows = Json::array();
  for (const Figure& figure : headline_figures(runs.front().metrics)) {
    Json cells = Json::array();
    for (const StoredRun& run : runs) cells.push_back(figure.show(run.metrics));
    const formats::Metrics& sim = runs.front().metrics;
    const formats::Metrics& lab = runs.back().metrics;
    if (runs.size() == 2) cells.push_back(figure.show_difference(sim, lab));
    rows.push_back({{"group", figure.group},
                    {"label", figure.label},
                    {"cells", cells},
                    {"agrees", figure.agrees(sim, lab)}});
  }
  return rows;
}

Json run_json(const StoredRun& run) {
  Json queues = Json::array();
  for (const formats::CsvRow& row : run.queues) {
    if (queues.empty() || queues.back()["port"] != row.at(1) ||
        queues.back()["class"] != row.at(2)) {
      queues.push_back({{"port", row.at(1)}, {"class", row.at(2)}});
    }
    queues.back()["points"].push_back({std::stod(row.at(0)), std::stoll(row.at(3))});
  }
  const size_t shown = std::min(run.decisions.size(), kMostDecisions);
  return {{"title", backend_title(run.metrics)},
          {"queues", queues},
          {"decisions", std::span(run.decisions).first(shown)},
          {"decisionCount", run.decisions.size()}};
}

}  // namespace

std::string html_report(const std::string& title, const std::vector<StoredRun>& runs,
                        const Verdict& verdict) {
  Json data{{"title", title},
            {"verdict", verdict.sentence},
            {"passed", verdict.status == ExitStatus::done},
            {"problems", verdict.problems},
            {"warnings", verdict.warnings},
            {"figures", figures_json(runs)},
            {"scenario", runs.front().scenario}};
  for (const StoredRun& run : runs) data["runs"].push_back(run_json(run));
  // The script shows users' text only as text. This keeps it from ending the element it sits in.
  std::string encoded = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  boost::replace_all(encoded, "<", "\\u003c");

  std::string page = weir_report_page;
  boost::replace_first(page, "/*CHART_STYLE*/", std::string_view(weir_chart_style));
  boost::replace_first(page, "/*CHART_SCRIPT*/", std::string_view(weir_chart_script));
  boost::replace_first(page, "/*REPORT_SCRIPT*/", std::string_view(weir_report_script));
  boost::replace_first(page, "/*DATA*/", encoded);
  return page;
}

}  // namespace weir::experiments
