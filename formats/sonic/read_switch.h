#pragma once

#include "weir/formats/convert/conversion.h"
#include "weir/formats/sonic/config_db.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {

inline constexpr Bytes kUsualMtu = 9100_B;

// It has one port or more. --rate and --cable stand in where the files have neither.
SwitchSettings read_whole_switch(ConfigDb& config, Flags& flags, Draft& notes);
// The same, but --ports keeps only some.
SwitchSettings read_switch(ConfigDb& config, Flags& flags, Draft& notes);

}  // namespace weir::formats::sonic
