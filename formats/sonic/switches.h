// Which files are of one switch. Every command that takes several asks here.
#pragma once

#include <vector>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/sonic/config_db.h"

namespace weir::formats::sonic {

// Each switch's, in their order. An ASIC counts as a switch, since it has buffers and profiles of
// its own; --ports leaves out those that have none of its ports.
std::vector<std::vector<Fragment>> group_by_switch(std::vector<Fragment> fragments, Flags& flags);

// Throws InputError if they are of several.
ConfigDb only_switch(std::vector<Fragment> fragments, Flags& flags);

}  // namespace weir::formats::sonic
