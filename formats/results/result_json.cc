#include "weir/formats/results/result_json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <variant>

#include "weir/core/results/figure_table.h"

namespace weir::formats {
namespace {

using ResultJson = nlohmann::ordered_json;

struct AsResultJson {
  ResultJson operator()(NoFigure /*none*/) const { return {}; }
  ResultJson operator()(double value) const { return std::round(value * 1e6) / 1e6; }
  ResultJson operator()(Time time) const { return std::round(time.over(1_ns)) / 1e3; }
  ResultJson operator()(Bytes size) const { return size.count(); }
  ResultJson operator()(const auto& value) const { return value; }
};

// Adds the objects on the way to it.
ResultJson& member_at(ResultJson& object, std::string_view path) {
  const size_t dot = path.find('.');
  ResultJson& member = object[std::string(path.substr(0, dot))];
  return dot == std::string_view::npos ? member : member_at(member, path.substr(dot + 1));
}

void put_figures(const FigureRow& row, FigureSource& source, ResultJson& object) {
  for (source.group = 0; source.group < std::max<size_t>(1, row.groups.size()); ++source.group) {
    for (source.member = 0; source.member < std::max<size_t>(1, row.members.size());
         ++source.member) {
      const FigureValue value = row.read(source);
      if (std::holds_alternative<NoFigure>(value)) continue;
      ResultJson* place = &member_at(object, row.key());
      if (!row.groups.empty()) place = &member_at(*place, row.groups[source.group]);
      if (!row.members.empty()) place = &member_at(*place, row.members[source.member]);
      *place = std::visit(AsResultJson(), value);
    }
  }
}

}  // namespace

std::string result_json(const Scenario& scenario, const RunResult& result,
                        std::string_view backend) {
  ResultJson json{{"format", kResultFormat},
                  {"backend", backend},
                  {"seed", scenario.seed},
                  {"valid", result.valid()}};
  if (!result.valid()) json["failure"] = result.failure;
  if (result.was_stopped) json["stopped"] = true;
  if (result.is_partial) json["partial"] = true;
  json["warnings"] = result.warnings;
  FigureSource source(scenario, result);
  for (const FigureRow& row : kFigureTable) {
    if (row.list().empty()) {
      put_figures(row, source, json);
      continue;
    }
    ResultJson& list = member_at(json, row.list());
    if (list.is_null()) list = ResultJson::array();
    for (source.item = 0; source.item < source.items_in(row.list()); ++source.item)
      put_figures(row, source, list[source.item]);
  }
  return json.dump(2, ' ', false, ResultJson::error_handler_t::replace) + '\n';
}

}  // namespace weir::formats
