// A lossless group's buffer profile follows its port's speed and cable, and the chip.
#pragma once

#include <optional>
#include <string>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/sonic/config_db.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {

struct NamedLink {
  std::optional<Rate> rate;
  std::optional<Time> cable;
};

// Of a name such as "pg_lossless_100000_40m_profile".
NamedLink link_in_name(const std::string& name, const Location& where);
// One from which the port's speed and cable can be read back, as far as they are known.
std::string lossless_profile_name(Priority group, const PortSettings& port);

// The lookup table's row for the port. That fills in the speed or the cable, if the port has none.
Node* look_up(ConfigDb& config, PortSettings& port, Flags& flags, Draft& notes);

// What the platform gives a lossless group of one port.
struct PlatformProfile {
  // Of BUFFER_PROFILE: with `xoff`, or with a `headroom_type` that leaves it to the switch. Empty
  // if the files do not say.
  Json fields = Json::object();
  std::string name{};  // if the switch has it already
};

// `all` has each of the switch's ports, since one with a like link can tell.
PlatformProfile find_platform_profile(ConfigDb& config, PortSettings port,
                                      const SwitchSettings& all, Flags& flags, Draft& notes);

}  // namespace weir::formats::sonic
