#include "weir/formats/scenario/variants.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/formats/keys/scenario.h"
#include "weir/formats/scenario/parts.h"

namespace weir::formats {
namespace {

constexpr size_t kMostVariants = 32;

// In the file's order.
std::vector<std::pair<std::string, Setting>> variants_of(Node& root) {
  const std::optional<Setting> section =
      Setting(root).optional(keys::of<keys::ScenarioFile>().variants);
  if (!section) return {};
  std::vector<std::pair<std::string, Setting>> variants = section->entries();
  if (variants.size() > kMostVariants)
    section->fail(fmt::format("a scenario has at most {} variants; remove some", kMostVariants));
  for (const auto& [name, list] : variants) {
    for (const Setting& item : list.one_or_more()) {
      if (item.is(Node::Kind::mapping) || item.text().find('=') == std::string::npos ||
          item.text().starts_with("variant"))
        item.fail(
            "this is not KEY=VALUE for a key of the scenario; write it like transport.kind=uec");
    }
  }
  return variants;
}

}  // namespace

bool names_a_variant(std::span<const std::string> overrides) {
  return std::ranges::any_of(
      overrides, [](const std::string& one) { return one.starts_with(kVariantOverride); });
}

std::string in_variant(std::string_view text, const std::string& name) {
  return fmt::format("{} (in the variant {})", text, in_quotes(name));
}

void for_each_variant(const SourceFile& file, std::span<const std::string> overrides,
                      const VariantVisitor& visit) {
  if (names_a_variant(overrides))
    throw InputError("--set variant chooses one variant, and this takes them all; leave it out");
  Node root = parse_scenario_file(file.text, file.path);
  for (const auto& [name, field] : variants_of(root)) {
    std::vector<std::string> own{std::string(kVariantOverride) + name};
    own.insert(own.end(), overrides.begin(), overrides.end());
    try {
      visit(name, own);
    } catch (const InputError& error) {
      throw InputError(in_variant(error.what(), name));
    }
  }
}

std::vector<PlacedOverride> expand_variant(Node& root, std::span<const std::string> overrides) {
  const std::vector<std::pair<std::string, Setting>> variants = variants_of(root);
  std::vector<PlacedOverride> own;
  std::vector<PlacedOverride> others;
  for (const std::string& assignment : overrides) {
    const Location argument = Location::of_argument("--set " + assignment);
    if (!assignment.starts_with(kVariantOverride)) {
      others.push_back({assignment, argument});
      continue;
    }
    Node name{.kind = Node::Kind::scalar,
              .where = argument,
              .text = assignment.substr(kVariantOverride.size())};
    if (variants.empty())
      name.where.fail("this scenario has no `variants`; add them, or leave this out");
    Words names;
    for (const auto& variant : variants) names.push_back(variant.first);
    own.clear();
    for (const Setting& item : variants[Field(name, "").choice(names)].second.one_or_more())
      own.push_back({item.text(), {item.where().source, item.where().line, true}});
  }
  own.insert(own.end(), others.begin(), others.end());
  return own;
}

}  // namespace weir::formats
