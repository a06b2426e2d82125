#include "weir/formats/results/metrics.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "weir/core/error.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr std::array<std::string_view, 4> kImpliedPrefixes{"", "fabric.", "flows.", "controller."};

void flatten(const nlohmann::json& json, const std::string& name,
             std::map<std::string, std::optional<double>>& values, int depth = 0) {
  constexpr int kDeepest = 32;  // far beyond any result, and far within the stack
  if (depth > kDeepest) throw std::length_error("it is nested too deeply");
  const std::string prefix = name.empty() ? name : name + '.';
  if (json.is_object()) {
    for (const auto& item : json.items())
      flatten(item.value(), prefix + item.key(), values, depth + 1);
  } else if (json.is_array()) {
    for (const nlohmann::json& item : json) {
      if (item.is_object())
        flatten(item, prefix + item.at("name").get<std::string>(), values, depth + 1);
    }
  } else if (json.is_number()) {
    values[name] = json.get<double>();
  } else if (json.is_boolean()) {
    values[name] = json.get<bool>() ? 1 : 0;
  } else if (json.is_null()) {
    values[name] = std::nullopt;
  }
}

// Removes it from the result. It is empty in one that was written without.
nlohmann::json take_list(nlohmann::json& result, const char* name) {
  nlohmann::json list = result.value(name, nlohmann::json::array());
  result.erase(name);
  return list;
}

}  // namespace

Metrics::Metrics(std::string_view result_json, const std::string& source) {
  try {
    nlohmann::json json = nlohmann::json::parse(result_json);
    if (json.at("format").get<int>() > kResultFormat) {
      throw InputError(source + " was written by a later release; upgrade Weir");
    }
    for (const nlohmann::json& rank : take_list(json, "slowest_ranks")) {
      slowest_ranks_.push_back(
          {rank.at("name"), rank.at("workload"), rank.at("compute_us"), rank.at("over_mean")});
    }
    for (const nlohmann::json& link : take_list(json, "slowest_links")) {
      const nlohmann::json& delay = link.at("queue_delay_p99_us");
      slowest_links_.push_back({link.at("name"),
                                delay.is_null() ? std::nullopt : std::optional(delay.get<double>()),
                                link.at("utilisation"), link.at("pause_share"), link.at("drops")});
    }
    flatten(json, "", values_);
    backend_ = json.at("backend");
    failure_ = json.value("failure", "");
    warnings_ = json.at("warnings");
    for (const nlohmann::json& item : json.at("workloads")) {
      workloads_.push_back(
          {item.at("name"), item.value("collective", ""), item.value("sweep", "")});
    }
    for (const nlohmann::json& item : json.at("classes")) classes_.push_back(item.at("name"));
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is not a result ({}); run it again", source, error.what()));
  }
}

Metrics Metrics::of_empty_run(const Scenario& scenario) {
  RunResult result;
  result.workloads.resize(scenario.workloads.size());
  result.classes.resize(scenario.policy.classes.size());
  return {result_json(scenario, result, "sim"), "an empty run"};
}

std::optional<double> Metrics::value(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : found->second;
}

std::optional<std::string> Metrics::full_name(const std::string& name) const {
  for (const std::string_view prefix : kImpliedPrefixes) {
    if (std::string full = std::string(prefix) + name; values_.contains(full)) return full;
  }
  return std::nullopt;
}

std::string Metrics::suggest(const std::string& name) const {
  std::vector<std::string_view> names;
  for (const auto& [full, value] : values_) {
    for (const std::string_view prefix : kImpliedPrefixes) {
      if (full.starts_with(prefix)) names.push_back(std::string_view(full).substr(prefix.size()));
    }
  }
  const std::optional<std::string_view> nearest = nearest_word(name, names);
  if (nearest) return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("use a path into result.json, such as drops or workloads.{}.completion_us",
                     workloads_.front().name);
}

}  // namespace weir::formats
