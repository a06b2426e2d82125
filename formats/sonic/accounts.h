// What is left of a switch's files once read_switch() has taken its part.
#pragma once

#include "weir/formats/convert/ledger.h"
#include "weir/formats/sonic/config_db.h"

namespace weir::formats::sonic {

// Those that bear on marks, drops or pauses, and that Weir does not model.
void note_unmodelled_tables(const ConfigDb& config, Draft& notes);
// Names those, the other tables and the rows that were not used. The ledger gets the rest.
// A topology holds a switch's pools and cables.
void account_for(ConfigDb& config, bool is_in_topology, Ledger& ledger, Draft& notes);

// Names the values of earlier files that later ones replace.
void note_overrides(const ConfigDb& config, Draft& notes);

}  // namespace weir::formats::sonic
