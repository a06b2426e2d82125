#include "weir/cli/check/check_algorithm.h"

#include <fmt/format.h>
#include <unistd.h>

#include "weir/core/error.h"
#include "weir/core/topology/topology.h"
#include "weir/lab/hosts/algorithm_object.h"

namespace weir::cli {

void check_own_algorithm(const Policy& policy, Checked& checked) {
  const OwnAlgorithm* own = policy.own_algorithm();
  if (own == nullptr) return;
  const lab::AlgorithmObject code(policy);
  for (std::string& warning : code.warnings()) checked.warnings.push_back(std::move(warning));
  std::optional<agent::HostPrograms> host;
  try {
    host.emplace(Policy{}, agent::LoadOptions{.line_rate = LinkSpec{}.rate});
  } catch (const MissingFeature&) {
    return checked.notes.omitted(
        fmt::format("whether the kernel's verifier takes {}, since {}", own->file,
                    ::geteuid() == 0 ? "this kernel loads no eBPF" : "that needs root"));
  }
  code.load(*host);
}

}  // namespace weir::cli
