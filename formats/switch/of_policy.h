#pragma once

#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats {

// Where a key of a class was written, as in {"ecn", "kmin"}; or as near to that as there is.
Location location_of_class(const Document& document, ClassId id, const Words& path = {});
Location location_of(const Document& document, const Words& path);

// A port of this rate under the document's policy.
PortSettings port_settings_of(const Document& document, Rate rate, const PortPlace& place = {});

// One for each kind of switch in its topology. A policy alone has what --rate, --cable, --radix and
// --buffer say.
std::vector<SwitchSettings> switch_settings_of(const Document& document, Flags& flags,
                                               Draft& notes);

}  // namespace weir::formats
