#include "weir/formats/scenario/own_algorithm.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "weir/bpf/cc/algorithm.h"
#include "weir/core/error.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/text/encoding.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr Bytes kLargestSource = 128_KiB;

bool is_in_identifier(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool has_identifier(const std::string& source, const std::string& name) {
  for (size_t at = source.find(name); at != std::string::npos; at = source.find(name, at + 1)) {
    if ((at == 0 || !is_in_identifier(source[at - 1])) &&
        !is_in_identifier(source[at + name.size()]))
      return true;
  }
  return false;
}

// Nothing unless it is a whole number of the unit.
template <class Q>
std::optional<int64_t> count_in(const Setting& field, Q unit) try {
  const int64_t count = parse_quantity<Q>(field.text()).count();
  return count % unit.count() == 0 ? std::optional(count / unit.count()) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

// In the units of bpf/cc/algorithm.h.
int64_t read_parameter(const Setting& field) {
  const std::string& text = field.text();
  if (text.ends_with('%')) return std::llround(field.number(0, 1000) * WEIR_ONE);
  if (text.find_first_not_of("+-0123456789") == std::string::npos)
    return field.integer(-INT64_MAX, INT64_MAX);
  for (const std::optional<int64_t> count :
       {count_in(field, 1_ns), count_in(field, 1_B), count_in(field, Rate(1))}) {
    if (count) return *count;
  }
  field.fail(fmt::format(
      "{} will not do as an integer for eBPF; use a whole number in decimal, a percentage, or "
      "whole nanoseconds, a size or a rate with its unit",
      in_quotes(text)));
}

void read_parameters(const Setting& section, OwnAlgorithm& out) {
  for (const auto& [name, value] : section.entries()) {
    if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos ||
        name.empty() || std::isupper(name.front()) == 0 || name.starts_with("WEIR_")) {
      value.fail("this becomes a macro; name it in capitals, such as GAIN, and not WEIR_...");
    }
    if (!has_identifier(out.source, name))
      value.fail(fmt::format("this has no effect, since {} never uses it; remove it", out.file));
    out.parameters[name] = read_parameter(value);
  }
}

std::string read_source(const Field& file) try {
  // In C, a byte that is not text is in a comment, or else the compiler refuses it.
  return boost::replace_all_copy(read_text_file(file.file_path(), kLargestSource), kUndecodable,
                                 "?");
} catch (const InputError& error) {
  file.fail(error.what());
}

}  // namespace

OwnAlgorithm read_own_algorithm(const Setting& section, const Setting& cc) {
  if (cc.is(Node::Kind::scalar)) cc.nest_under(keys::of<keys::AlgorithmFile>().file);
  const auto& key = cc.allow<keys::AlgorithmFile>();
  const Setting file = cc.at(key.file);
  if (!file.text().ends_with(".c")) file.fail("this takes a C file; give a name that ends in .c");
  // Another file in an override takes the place of the text of an earlier run.
  if (const auto old = cc.optional(key.source);
      old && file.where().is_override() && !old->where().is_override()) {
    cc.refuse(key.source, file, "for another file");
  }
  if (!cc.optional(key.source)) cc.with_default(key.source, read_source(file));
  const Setting source = cc.at(key.source);
  OwnAlgorithm out{file.text(), source.text()};
  if (std::ssize(out.source) > kLargestSource.count())
    source.fail(fmt::format("this is over {}; shorten it", to_string(kLargestSource)));
  if (const std::optional<Setting> parameters =
          section.optional(keys::of<keys::Class>().parameters))
    read_parameters(*parameters, out);
  out.has_telemetry = section.get(keys::of<keys::Class>().telemetry);
  return out;
}

}  // namespace weir::formats
