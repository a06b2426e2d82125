// What a row of WRED_PROFILE does to packets that can be marked.
#pragma once

#include <string>
#include <string_view>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {

// A field of the green ramp, and the one that takes its place for marks where a profile has both.
struct RampField {
  std::string_view common;
  std::string_view of_marks;
};
inline constexpr RampField kMinThreshold{"green_min_threshold", "ecn_green_min_threshold"};
inline constexpr RampField kMaxThreshold{"green_max_threshold", "ecn_green_max_threshold"};
inline constexpr RampField kProbability{"green_drop_probability", "ecn_green_mark_probability"};

// `name` is the profile's. If it does not mark, `advice` gets why.
Placed<std::optional<Marking>> read_marking(const Field& profile, const std::string& name,
                                            Advice& advice, Draft& notes);

}  // namespace weir::formats::sonic
