#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/trim.hpp>

#include "weir/core/results/figure_name.h"
#include "weir/formats/results/metrics.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

using Relation = Expectation::Relation;

// Longer signs first, since each is tried as a prefix. A bare number asks for equality.
constexpr std::array<std::pair<std::string_view, Relation>, 7> kSigns{{{"<=", Relation::at_most},
                                                                       {">=", Relation::at_least},
                                                                       {"==", Relation::equal},
                                                                       {"<", Relation::below},
                                                                       {">", Relation::above},
                                                                       {"=", Relation::equal},
                                                                       {"", Relation::equal}}};

// A bound is a bare number in the figure's unit, or carries its own.
double read_bound(const Field& bound, std::string_view metric) {
  const std::string& text = bound.text();
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0) {
    if (has_unit(metric, FigureUnit::microseconds)) {
      return to_us(bound.quantity(Time(), kLongestTime));
    }
    if (has_unit(metric, FigureUnit::bytes)) return bound.quantity(0_B, Bytes(INT64_MAX)).over(1_B);
  }
  return bound.number(0, 1e18);
}

std::string read_metric(const Field& field, const std::string& name, const Metrics& known) {
  const std::optional<std::string> metric = known.full_name(name);
  if (!metric)
    field.fail(fmt::format("unknown metric {}; {}", in_quotes(name), known.suggest(name)));
  return *metric;
}

}  // namespace

void read_goal(const Setting& field, Scenario& scenario) {
  scenario.goal = read_metric(field, field.text(), Metrics::of_empty_run(scenario));
}

void read_expectations(const Setting& section, Scenario& scenario) {
  const Metrics known = Metrics::of_empty_run(scenario);
  for (const auto& [key, field] : section.entries()) {
    const std::string metric = read_metric(field, key, known);
    const std::string& text = field.text();
    const auto& [sign, relation] =
        *std::ranges::find_if(kSigns, [&](const auto& row) { return text.starts_with(row.first); });
    Node bound{.kind = Node::Kind::scalar,
               .where = field.where(),
               .text = boost::trim_copy(text.substr(sign.size()))};
    scenario.expectations.push_back(
        {metric, relation, read_bound(Field(bound, "expect." + key), metric), text});
  }
}

}  // namespace weir::formats
