#include "weir/core/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "weir/core/error.h"

namespace weir {
namespace {

struct UnitName {
  std::string_view name;
  int64_t size;
};

struct UnitTable {
  std::string_view what;
  std::string_view usual;
  std::vector<UnitName> decimal;  // smallest first
  std::vector<UnitName> binary;
  std::vector<UnitName> aliases;
  bool any_case = false;  // not for sizes and rates, where b and B differ
};

constexpr int64_t kKilo = 1000;
constexpr int64_t kMega = kKilo * kKilo;
constexpr int64_t kGiga = kMega * kKilo;
constexpr int64_t kTera = kGiga * kKilo;

const UnitTable& units_of(Time /*tag*/) {
  static const UnitTable table{
      "time",
      "us",
      {{"ps", 1}, {"ns", kKilo}, {"us", kMega}, {"ms", kGiga}, {"s", kTera}},
      {},
      {{"\u00b5s", kMega},
       {"\u03bcs", kMega},
       {"nsec", kKilo},
       {"usec", kMega},
       {"msec", kGiga},
       {"sec", kTera}},
      true};
  return table;
}

const UnitTable& units_of(Bytes /*tag*/) {
  static const UnitTable table{
      "size",
      "KB",
      {{"B", 1}, {"KB", kKilo}, {"MB", kMega}, {"GB", kGiga}, {"TB", kTera}},
      {{"KiB", 1LL << 10}, {"MiB", 1LL << 20}, {"GiB", 1LL << 30}, {"TiB", 1LL << 40}},
      {{"kB", kKilo}, {"bytes", 1}}};
  return table;
}

const UnitTable& units_of(Rate /*tag*/) {
  static const UnitTable table{
      "rate",
      "Gbps",
      {{"bps", 1}, {"Kbps", kKilo}, {"Mbps", kMega}, {"Gbps", kGiga}, {"Tbps", kTera}},
      {},
      {{"kbps", kKilo},
       {"mbps", kMega},
       {"Mb/s", kMega},
       {"Mbit/s", kMega},
       {"gbps", kGiga},
       {"Gb/s", kGiga},
       {"Gbit/s", kGiga},
       {"Gbit", kGiga},
       {"GbE", kGiga},
       {"g", kGiga},
       {"G", kGiga},
       {"Tb/s", kTera},
       {"Tbit/s", kTera},
       {"T", kTera}}};
  return table;
}

std::string unit_names(const UnitTable& table) {
  std::vector<std::string_view> names;
  for (const auto* list : {&table.decimal, &table.binary}) {
    for (const UnitName& unit : *list) names.push_back(unit.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

int64_t unit_size(const UnitTable& table, std::string name) {
  if (table.any_case) {
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  for (const auto* list : {&table.decimal, &table.binary, &table.aliases}) {
    for (const UnitName& unit : *list) {
      if (unit.name == name) return unit.size;
    }
  }
  return 0;
}

// Why a unit that is nearly right could mean two things, and what to write; or nothing.
std::string why_ambiguous(std::string_view number, std::string_view unit, const UnitTable& table) {
  const char prefix = static_cast<char>(std::toupper(static_cast<unsigned char>(unit.front())));
  if (std::string_view("KMGT").find(prefix) == std::string_view::npos) return "";
  std::string rest(unit.substr(1));
  for (char& c : rest) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (table.what == "size" && rest.empty()) {
    return fmt::format("it may count in 1000s or in 1024s; write {0}{1}B or {0}{1}iB", number,
                       prefix);
  }
  if (table.what == "size" && (rest == "b" || rest == "ib")) {
    return fmt::format("it may be bits or bytes; for bytes write {}{}{}B", number, prefix,
                       rest == "ib" ? "i" : "");
  }
  if (table.what == "rate" && (rest == "bps" || rest == "b/s" || rest == "b")) {
    return fmt::format("it may be bits or bytes a second; rates are in bits, as in {}{}bps", number,
                       prefix);
  }
  return "";
}

int64_t parse_count(std::string_view text, const UnitTable& table) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0) {
    throw InputError(fmt::format("'{}' is not a {}; write a number from 0 up and a unit, like 10{}",
                                 text, table.what, table.usual));
  }
  std::string_view unit = text.substr(static_cast<size_t>(end - text.data()));
  unit.remove_prefix(std::min(unit.find_first_not_of(' '), unit.size()));
  if (unit.empty()) {
    if (number == 0) return 0;
    throw InputError(fmt::format("'{}' has no unit; add one of {}, as in {}{}", text,
                                 unit_names(table), text, table.usual));
  }
  if (unit.front() == ',') {
    throw InputError(fmt::format(
        "'{}' has a comma; use a point for decimals and no separator for thousands", text));
  }
  const int64_t size = unit_size(table, std::string(unit));
  if (size == 0) {
    const std::string why = why_ambiguous({text.data(), end}, unit, table);
    if (!why.empty()) throw InputError(fmt::format("'{}' is ambiguous, since {}", text, why));
    throw InputError(fmt::format("'{}' is not a unit of {}; use one of {}", unit, table.what,
                                 unit_names(table)));
  }
  const long double count = static_cast<long double>(number) * static_cast<long double>(size);
  if (count > 4e18L) throw InputError(fmt::format("'{}' is too large; use a smaller value", text));
  return std::llroundl(count);
}

}  // namespace

template <class Q>
Q parse_quantity(std::string_view text) {
  return Q(parse_count(text, units_of(Q())));
}

template <class Unit>
std::string to_string(Quantity<Unit> value) {
  const UnitTable& table = units_of(value);
  std::string best = fmt::format("{}{}", value.count(), table.decimal.front().name);
  if (value.count() == 0) return fmt::format("0{}", table.usual);
  for (const auto* list : {&table.binary, &table.decimal}) {
    for (const UnitName& unit : *list) {
      if (value.count() % unit.size != 0) continue;
      std::string text = fmt::format("{}{}", value.count() / unit.size, unit.name);
      if (text.size() <= best.size()) best = std::move(text);
    }
  }
  return best;
}

template <class Unit>
std::string approximately(Quantity<Unit> value) {
  const UnitTable& table = units_of(value);
  if (value.count() == 0) return fmt::format("0 {}", table.usual);
  UnitName best = table.decimal.front();
  for (const UnitName& unit : table.decimal) {
    if (value.over(Quantity<Unit>(unit.size)) >= 0.9995) best = unit;
  }
  const double number = value.over(Quantity<Unit>(best.size));
  if (number >= 100) return fmt::format("{:.0f} {}", number, best.name);
  return fmt::format("{:.3g} {}", number, best.name);
}

template Time parse_quantity(std::string_view);
template Bytes parse_quantity(std::string_view);
template Rate parse_quantity(std::string_view);
template std::string to_string(Time);
template std::string to_string(Bytes);
template std::string to_string(Rate);
template std::string approximately(Time);
template std::string approximately(Bytes);
template std::string approximately(Rate);

}  // namespace weir
