#include "weir/formats/chakra/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "weir/core/error.h"
#include "weir/formats/chakra/dependents.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/text/text.h"

namespace weir::formats::chakra {
namespace {

// Each node that still waits does so for another that still waits.
[[noreturn]] void refuse_cycle(const Trace& trace, const std::vector<uint32_t>& waits,
                               const Texts& texts) {
  const auto still_waits = [&](uint32_t node) { return waits[node] != 0; };
  const auto next = [&](uint32_t node) {
    return *std::ranges::find_if(trace.dependencies_of(trace.nodes[node]), still_waits);
  };
  uint32_t start = 0;
  while (!still_waits(start)) ++start;
  for (std::vector<bool> seen(waits.size()); !seen[start]; start = next(start)) seen[start] = true;
  std::vector<std::string> ids;
  for (uint32_t node = next(start); node != start; node = next(node))
    ids.push_back(std::to_string(trace.nodes[node].id));
  trace.fail(trace.nodes[start], texts,
             fmt::format("it depends on itself{}{}; remove one dependency of that cycle",
                         ids.empty()       ? ""
                         : ids.size() == 1 ? ", by way of node "
                                           : ", by way of nodes ",
                         some_of(ids, 8)));
}

}  // namespace

std::string Trace::place_of(const TraceNode& node, const Texts& texts) const {
  return fmt::format("{}: node {}{}", path.string(), node.id,
                     node.name == 0 ? "" : ' ' + in_quotes(texts[node.name]));
}

void Trace::fail(const TraceNode& node, const Texts& texts,
                 std::string_view problem_and_remedy) const {
  throw InputError(fmt::format("{}: {}", place_of(node, texts), problem_and_remedy));
}

void sort_by_dependencies(Trace& trace, const Texts& texts) {
  const Dependents dependents(trace);
  using Ready = std::pair<uint64_t, uint32_t>;  // id and place
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
  std::vector<uint32_t> waits(trace.nodes.size());
  for (uint32_t node = 0; node < waits.size(); ++node) {
    waits[node] = trace.nodes[node].dependency_count;
    if (waits[node] == 0) ready.emplace(trace.nodes[node].id, node);
  }
  std::vector<TraceNode> sorted;
  sorted.reserve(waits.size());
  std::vector<uint32_t> new_place(waits.size());
  while (!ready.empty()) {
    const uint32_t node = ready.top().second;
    ready.pop();
    new_place[node] = static_cast<uint32_t>(sorted.size());
    sorted.push_back(trace.nodes[node]);
    for (const uint32_t later : dependents.of(node)) {
      if (--waits[later] == 0) ready.emplace(trace.nodes[later].id, later);
    }
  }
  if (sorted.size() < waits.size()) refuse_cycle(trace, waits, texts);
  trace.nodes = std::move(sorted);
  for (uint32_t& earlier : trace.dependencies) earlier = new_place[earlier];
}

}  // namespace weir::formats::chakra
