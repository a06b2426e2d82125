#pragma once

#include "weir/json/json.h"
#include "weir/lab/lab.h"

namespace weir::lab {

// Of each port of a switch, by priority. Throws InputError if the lab has no such switch.
Json describe_switch(Lab& lab, const std::string& name);

}  // namespace weir::lab
