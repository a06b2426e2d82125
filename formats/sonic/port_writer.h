#pragma once

#include <functional>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/sonic/editor.h"
#include "weir/formats/sonic/lossless_profiles.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {

// One port, and what is to become of it. Only the settings in which `wanted` differs from `typical`
// are written, so a port that is unlike the others stays so in the rest.
struct PortChange {
  PortSettings port;
  PortSettings typical;  // of its rate
  PortSettings wanted;
  std::string suffix;  // for the names of this rate's profiles
  std::function<PlatformProfile()> platform_profile;
};

void write_port(const Document& policy, PortChange change, Editor& editor, Flags& flags,
                Draft& notes);

}  // namespace weir::formats::sonic
