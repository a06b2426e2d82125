// A scenario's `variants`: lists of overrides, each under a name.
#pragma once

#include <functional>

#include "weir/formats/keys/setting.h"
#include "weir/formats/text/text.h"

namespace weir::formats {

inline constexpr std::string_view kVariantOverride = "variant=";

bool names_a_variant(std::span<const std::string> overrides);
// A message, with the variant that it is about.
std::string in_variant(std::string_view text, const std::string& name);

// `visit` gets the overrides that give each variant, with `overrides` on top. An InputError that it
// throws gains the variant's name.
using VariantVisitor =
    std::function<void(const std::string& name, std::span<const std::string> overrides)>;
void for_each_variant(const SourceFile& file, std::span<const std::string> overrides,
                      const VariantVisitor& visit);

struct PlacedOverride {
  std::string assignment;
  Location where;
};

// A variant that the overrides name comes first, so that the others act on it.
std::vector<PlacedOverride> expand_variant(Node& root, std::span<const std::string> overrides);

}  // namespace weir::formats
