#include "weir/formats/import/flows.h"

#include <algorithm>

namespace weir::formats {
namespace {

// Nothing unless they are an incast.
std::set<uint32_t> incast_senders(const std::vector<ImportedFlow>& flows) {
  std::set<uint32_t> senders;
  for (const ImportedFlow& flow : flows) {
    const ImportedFlow& first = flows.front();
    if (flow.destination != first.destination || flow.size != first.size ||
        flow.start != first.start || !flow.after.empty() || !senders.insert(flow.source).second) {
      return {};
    }
  }
  return senders;
}

std::string as_ranges(const std::set<uint32_t>& hosts) {
  std::vector<std::string> ranges;
  for (const uint32_t host : hosts) {
    if (!hosts.contains(host - 1)) {
      ranges.push_back(fmt::format("h{}", host));
    } else if (!hosts.contains(host + 1)) {
      ranges.back() += fmt::format("-h{}", host);
    }
  }
  return fmt::format("[{}]", fmt::join(ranges, ", "));
}

}  // namespace

void write_flows(const std::vector<ImportedFlow>& flows, const std::vector<std::string>& keys,
                 Draft& out, const HostRanks& ranks) {
  const std::set<uint32_t> senders = incast_senders(flows);
  const bool is_incast = senders.size() > 2 && ranks.most() == 1;
  out.line("  - kind: {}", is_incast ? "incast" : "flows");
  for (const std::string& key : keys) out.line("    {}", key);
  if (is_incast) {
    const ImportedFlow& flow = flows.front();
    out.line("    senders: {}\n    receiver: h{}\n    size: {}", as_ranges(senders),
             flow.destination, to_string(flow.size));
    if (flow.start > Time()) out.line("    start: {}", to_string(flow.start));
    return;
  }
  std::vector<bool> is_awaited(flows.size());
  for (const ImportedFlow& flow : flows) {
    for (const uint32_t earlier : flow.after) is_awaited[earlier] = true;
  }
  const auto name_of = [&](uint32_t rank) {
    return ranks.most() == 1
               ? fmt::format("h{}", rank)
               : fmt::format("h{}.{}", ranks.host_of(rank), ranks.place_in_host(rank));
  };
  out.line("    flows:");
  for (size_t i = 0; i < flows.size(); ++i) {
    const ImportedFlow& flow = flows[i];
    std::string more = flow.start > Time() ? ", start: " + to_string(flow.start) : "";
    if (is_awaited[i]) more += fmt::format(", name: f{}", i);
    if (!flow.after.empty()) more += fmt::format(", after: [f{}]", fmt::join(flow.after, ", f"));
    out.line("      - {{src: {}, dst: {}, size: {}{}}}", name_of(flow.source),
             name_of(flow.destination), to_string(flow.size), more);
  }
}

}  // namespace weir::formats
