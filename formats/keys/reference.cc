#include <fmt/format.h>

#include <set>

#include "weir/formats/keys/generated.h"
#include "weir/formats/keys/scenario.h"

namespace weir::formats::keys {
namespace {

constexpr std::string_view kReferenceOpening = R"(# Keys

<!-- Generated from formats/keys/ by ./dev generate. -->

Every key of a [scenario](scenario.md) and a [policy](policy.md). Those pages explain them, and
give the [units](scenario.md#values). A key that is not listed here is refused, and so is one that
other keys leave without effect.
)";

std::string default_cell(const Default& fallback) {
  if (fallback.kind == Default::Kind::none) return fallback.prose;
  return fallback.kind == Default::Kind::required ? "Required" : fmt::format("`{}`", fallback.text);
}

std::string table_line(const Row& row, std::string_view takes) {
  return fmt::format("| `{}` | {} | {} | {} |\n", row.name, takes, default_cell(row.fallback),
                     row.help);
}

std::string table_of(const Section& section) {
  if (section.rows.empty()) return "";
  std::string table = "\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  if (section.selector != nullptr) {
    std::vector<std::string> links;
    links.reserve(section.kinds.size());
    for (const Section* kind : section.kinds) {
      links.push_back(kind->is_called(kind->title) ? fmt::format("[`{0}`](#{0})", kind->title)
                                                   : fmt::format("a [{0}](#{0})", kind->title));
    }
    table += table_line(*section.selector, fmt::to_string(fmt::join(links, ", ")));
  }
  for (const Row* row : section.rows) {
    if (row != section.selector) table += table_line(*row, describe(row->type));
  }
  return table;
}

}  // namespace

std::string reference_page() {
  std::vector<const Section*> sections = sections_from(of<ScenarioFile>());
  sections.push_back(&of<SizesFile>());
  std::string page(kReferenceOpening);
  std::set<const Section*> kinds;
  for (const Section* section : sections) {
    kinds.insert(section->kinds.begin(), section->kinds.end());
    page += fmt::format("\n{} {}\n\n{}.\n", kinds.contains(section) ? "###" : "##", section->title,
                        section->help);
    if (section->kind_names.size() > 1)
      page += fmt::format("Its `kind` is {}.\n", describe(one_of(section->kind_names)));
    page += table_of(*section);
  }
  return page;
}

}  // namespace weir::formats::keys
