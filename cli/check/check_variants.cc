#include "weir/cli/check/check_variants.h"

#include <algorithm>

#include "weir/cli/check/check_algorithm.h"
#include "weir/experiments/wording.h"
#include "weir/formats/audit/audit.h"
#include "weir/formats/scenario/variants.h"

namespace weir::cli {

void check_variants(const formats::SourceFile& file, std::span<const std::string> overrides,
                    formats::Flags& flags, Checked& checked, formats::Findings& found) {
  const Checked base = checked;
  size_t count = 0;
  formats::for_each_variant(
      file, overrides, [&](const std::string& name, std::span<const std::string> its_overrides) {
        const formats::Document variant = formats::parse_document(file, its_overrides);
        Checked own{.files = {}, .warnings = variant.scenario.warnings};
        formats::Findings own_findings;
        check_own_algorithm(variant.scenario.policy, own);
        formats::audit_document(variant, flags, own_findings, own.notes);

        found.add_variant(name, own_findings);
        for (const std::string& warning : own.warnings) {
          if (std::ranges::count(base.warnings, warning) == 0)
            checked.warnings.push_back(formats::in_variant(warning, name));
        }
        for (const formats::Note& note : own.notes.notes) {
          if (std::ranges::count(base.notes.notes, note) == 0)
            checked.notes.note({note.kind, formats::in_variant(note.text, name)});
        }
        ++count;
      });
  checked.summary += ", in " + experiments::counted(count, "variant");
}

}  // namespace weir::cli
