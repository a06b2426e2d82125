// What is generated from the table of keys. `./dev generate` writes these to schema/ and docs/.
#pragma once

#include <string>

namespace weir::formats::keys {

// As JSON Schema, draft 2020-12. The first also takes a part of a scenario.
std::string scenario_schema();
std::string policy_schema();

// As Markdown.
std::string reference_page();

}  // namespace weir::formats::keys
