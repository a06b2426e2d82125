#include "weir/experiments/sweep/axis.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <set>

#include "weir/core/error.h"
#include "weir/core/units.h"
#include "weir/formats/text/text.h"

namespace weir::experiments {
namespace {

std::optional<double> read_plain(const std::string& text) {
  const bool is_percent = text.ends_with('%');
  const char* end = text.data() + text.size() - (is_percent ? 1 : 0);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return is_percent ? value / 100 : value;
}

template <class Q, int64_t kUnit>
std::optional<double> read_in_unit(const std::string& text) try {
  return parse_quantity<Q>(text).over(Q(kUnit));
} catch (const InputError&) {
  return std::nullopt;
}

template <class Q, int64_t kUnit>
std::string write_in_unit(double value) {
  return to_string(Q(std::llround(value * kUnit)));
}

struct NumberKind {
  std::string_view unit;
  std::optional<double> (*read)(const std::string& text);
  std::string (*write)(double value);
};

constexpr std::array<NumberKind, 4> kNumberKinds{{
    {"", read_plain, [](double value) { return fmt::format("{:.12g}", value); }},
    {"bytes", read_in_unit<Bytes, 1>, write_in_unit<Bytes, 1>},
    {"us", read_in_unit<Time, (1_us).count()>, write_in_unit<Time, (1_us).count()>},
    {"Gbps", read_in_unit<Rate, (1_Gbps).count()>, write_in_unit<Rate, (1_Gbps).count()>},
}};

// At the commas that are in no brackets or quotes.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char c : text) {
    if (quote != 0 || c == '"' || c == '\'') {
      quote = quote == 0 ? c : quote == c ? '\0' : quote;
    } else if (c == ',' && depth == 0) {
      values.emplace_back();
      continue;
    } else {
      depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    }
    values.back() += c;
  }
  for (std::string& value : values) boost::trim(value);
  return values;
}

bool is_range(const std::string& value) {
  return std::isdigit(static_cast<unsigned char>(value[0])) != 0 &&
         value.find("..") != std::string::npos && value.find("/..") == std::string::npos;
}

void add_range(const std::string& range, std::vector<std::string>& values) {
  const size_t dots = range.find("..");
  const size_t colon = range.find(':', dots);
  const std::string step =
      colon == std::string::npos ? "1" : boost::trim_copy(range.substr(colon + 1));
  const bool multiplies = step.starts_with('x');
  std::vector<std::string> parts{range.substr(0, dots), range.substr(dots + 2, colon - dots - 2)};
  for (std::string& part : parts) boost::trim(part);
  if (!multiplies) parts.push_back(step);
  const std::optional<Numbers> numbers = as_numbers(parts);
  const double by = !numbers     ? 0
                    : multiplies ? read_plain(step.substr(1)).value_or(0)
                                 : numbers->values[2];
  if (by <= (multiplies ? 1 : 0) || numbers->values[0] > numbers->values[1] ||
      (multiplies && numbers->values[0] <= 0) ||
      (colon == std::string::npos && std::fmod(numbers->values[1] - numbers->values[0], 1) != 0)) {
    throw InputError(formats::in_quotes(range) +
                     " is not a rising range; write it like 1..8, 0.1..0.9:0.2, 100KB..1MB:100KB "
                     "or 25KB..1600KB:x2");
  }
  const NumberKind& kind = *std::ranges::find(kNumberKinds, numbers->unit, &NumberKind::unit);
  for (double i = 0;; ++i) {
    const double value =
        multiplies ? numbers->values[0] * std::pow(by, i) : numbers->values[0] + by * i;
    if (value > numbers->values[1] * (1 + 1e-12)) return;
    values.push_back(kind.write(value));
    if (values.size() > kMostRuns)
      throw InputError(
          fmt::format("this is over the limit of {} runs; take larger steps", kMostRuns));
  }
}

}  // namespace

Axis parse_axis(const std::string& text) try {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw InputError("this is not KEY=VALUES; write it like topology.rate=100Gbps,400Gbps");
  Axis axis{boost::trim_copy(text.substr(0, equals)), {}};
  if (axis.key == "seed")
    throw InputError("seeds are not a setting; use --seed for the first, and --seeds for how many");
  for (const std::string& value : split_values(text.substr(equals + 1))) {
    if (value.empty()) throw InputError("a value is empty; remove the spare comma");
    is_range(value) ? add_range(value, axis.values) : axis.values.push_back(value);
  }
  std::set<std::string> seen;
  for (const std::string& value : axis.values) {
    if (!seen.insert(value).second)
      throw InputError(formats::in_quotes(value) + " is there twice; keep one");
  }
  return axis;
} catch (const InputError& error) {
  throw InputError(fmt::format("--vary {}: {}", formats::in_quotes(text), error.what()));
}

std::optional<Numbers> as_numbers(const std::vector<std::string>& values) {
  for (const NumberKind& kind : kNumberKinds) {
    Numbers numbers{std::string(kind.unit), {}};
    for (const std::string& text : values) {
      const std::optional<double> value = kind.read(text);
      if (!value) break;
      numbers.values.push_back(*value);
    }
    if (numbers.values.size() == values.size()) return numbers;
  }
  return std::nullopt;
}

}  // namespace weir::experiments
