// A policy in a switch's own words. docs/reference/export.md is the reference.
#pragma once

#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/sonic/fragment.h"

namespace weir::formats {

// Each throws InputError.
void export_sonic(const Document& policy, Flags& flags, Draft& out);
void export_junos(const Document& policy, Flags& flags, Draft& out);
void export_nvue(const Document& policy, Flags& flags, Draft& out);
void export_eos(const Document& policy, Flags& flags, Draft& out);

// With the platform's headroom, from its pg_profile_lookup.ini.
void export_sonic_fragment(const Document& policy, std::vector<sonic::Fragment> lookup,
                           Flags& flags, Draft& out);

// `out` gets a JSON patch from the present configuration to the policy. Returns the one that undoes
// it.
std::string export_sonic_patch(const Document& policy, std::vector<sonic::Fragment> present,
                               Flags& flags, Draft& out);

}  // namespace weir::formats
