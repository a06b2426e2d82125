#include "weir/experiments/report/blocks.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/experiments/report/page.h"

namespace weir::experiments::report {
namespace {

Blocks without_nulls(Blocks blocks) {
  std::erase(blocks, Json());
  return blocks;
}

Json scale_json(const Scale& scale) {
  return {{"label", scale.label},
          {"column", scale.column},
          {"isLog", scale.is_log},
          {"categories", scale.categories}};
}

}  // namespace

double trimmed(double value) {
  if (std::abs(value) >= 1e5) return std::round(value);
  if (std::abs(value) < 1e-12) return 0;
  const double factor = std::pow(10, 4 - std::floor(std::log10(std::abs(value))));
  return std::round(value * factor) / factor;
}

Series::Series(std::string name, std::string_view style, size_t colour)
    : json_{{"name", std::move(name)},
            {"style", style},
            {"colour", colour},
            {"points", Json::array()}} {}

void Series::add(double x, double y, double margin, const std::string& note) {
  Json point{x, trimmed(y)};
  if (margin != 0 || !note.empty()) point.push_back(trimmed(margin));
  if (!note.empty()) point.push_back(note);
  json_["points"].push_back(std::move(point));
}

Json chart(const std::string& title, const Scale& x, const Scale& y,
           const std::vector<Series>& series) {
  Blocks drawn;
  for (const Series& each : series) {
    if (!each.json()["points"].empty()) drawn.push_back(each.json());
  }
  if (drawn.empty()) return nullptr;
  return {{"type", "chart"},
          {"title", title},
          {"x", scale_json(x)},
          {"y", scale_json(y)},
          {"series", drawn}};
}

Json with_choice_of_series(Json chart) {
  constexpr size_t kShownAtFirst = 3;
  if (!chart.is_null() && chart["series"].size() > 2) chart["shownAtFirst"] = kShownAtFirst;
  return chart;
}

Json records(const std::string& title, const Rows& rows) {
  return rows.size() < 2 ? Json() : Json{{"type", "records"}, {"title", title}, {"rows", rows}};
}

Json table(const std::string& title, const Rows& rows, const std::vector<size_t>& text) {
  if (rows.size() < 2) return nullptr;
  return {{"type", "table"}, {"title", title}, {"rows", rows}, {"text", text}};
}

Json paragraph(const std::string& text) { return {{"type", "paragraph"}, {"text", text}}; }

Json cut_note(std::string_view which, size_t shown, size_t all, std::string_view things,
              std::string_view rest) {
  if (shown >= all) return nullptr;
  return paragraph(
      fmt::format("These are the {} {} of {} {}. {}", which, shown, all, things, rest));
}

Json listing(const std::string& text) { return {{"type", "listing"}, {"text", text}}; }

Json folded(const std::string& summary, Blocks blocks) {
  blocks = without_nulls(std::move(blocks));
  return blocks.empty() ? Json()
                        : Json{{"type", "folded"}, {"summary", summary}, {"blocks", blocks}};
}

Json intervals(const std::string& title, const std::string& axis,
               const std::vector<Interval>& rows) {
  if (rows.empty()) return nullptr;
  Json block{{"type", "intervals"}, {"title", title}, {"axis", axis}};
  for (const Interval& row : rows) {
    block["rows"].push_back({{"label", row.label},
                             {"value", trimmed(row.value)},
                             {"low", row.ends ? Json(trimmed(row.ends->first)) : Json()},
                             {"high", row.ends ? Json(trimmed(row.ends->second)) : Json()},
                             {"merit", row.merit},
                             {"allowed", trimmed(row.allowed)}});
  }
  return block;
}

Json stacked_bars(const std::string& title, const std::string& axis,
                  const std::vector<std::string>& parts, const std::vector<Bar>& bars) {
  if (bars.empty()) return nullptr;
  Json block{{"type", "bars"}, {"title", title}, {"axis", axis}, {"parts", parts}};
  for (const Bar& bar : bars) {
    std::vector<double> lengths = bar.lengths;
    for (double& length : lengths) length = trimmed(length);
    block["bars"].push_back({{"label", bar.label}, {"lengths", lengths}});
  }
  return block;
}

Json pause_tree(const std::string& root, const std::vector<IncidentStory::Pause>& pauses) {
  if (pauses.empty()) return paragraph("It paused no other port.");
  Json block{{"type", "tree"}, {"title", "Pause tree"}, {"root", root}};
  for (const IncidentStory::Pause& pause : pauses)
    block["pauses"].push_back({pause.port, pause.behind, trimmed(pause.paused_us)});
  return block;
}

void Choice::add(const std::string& label, Blocks blocks) {
  blocks = without_nulls(std::move(blocks));
  if (!blocks.empty()) options_.push_back({{"label", label}, {"blocks", blocks}});
}

Json Choice::json() const {
  return options_.empty() ? Json()
                          : Json{{"type", "choice"}, {"what", what_}, {"options", options_}};
}

Json section(const std::string& title, const std::string& note, Blocks blocks) {
  blocks = without_nulls(std::move(blocks));
  return blocks.empty() ? Json() : Json{{"title", title}, {"note", note}, {"blocks", blocks}};
}

std::string page(const std::string& title, const Verdict& verdict, const std::string& summary,
                 Blocks sections) {
  const Json data{{"title", title},
                  {"verdict", verdict.sentence},
                  {"passed", verdict.status == ExitStatus::done},
                  {"hasCaveat", verdict.has_caveat},
                  {"summary", summary},
                  {"problems", verdict.problems},
                  {"warnings", verdict.warnings},
                  {"sections", without_nulls(std::move(sections))}};
  return page_of(data.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace weir::experiments::report
