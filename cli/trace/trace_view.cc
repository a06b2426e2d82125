#include "weir/cli/trace/trace_view.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "weir/agent/policy_encoding.h"
#include "weir/agent/trace/expression.h"
#include "weir/json/json.h"

namespace weir::cli {
namespace {

using Output = agent::TraceRequest::Output;

constexpr const char* kEventRow = "{:<17}{:<14}{:<12}{:<23} {:<23} {:>8}  {}\n";

std::string endpoint_text(const weir_address& encoded, uint16_t port) {
  const IpAddress address = agent::decode(encoded);
  if (address == IpAddress{}) return "-";
  return address.is_v4() ? fmt::format("{}:{}", to_string(address), port)
                         : fmt::format("[{}]:{}", to_string(address), port);
}

std::string detail_of(const weir_event& event) {
  const auto rate = [](uint64_t bps) { return approximately(Rate(static_cast<int64_t>(bps))); };
  if (event.kinds == 1U << WEIR_EVENT_RATE)
    return fmt::format("{} to {}", rate(event.old_rate_bps), rate(event.rate_bps));
  if (event.kinds == 1U << WEIR_EVENT_CNP_RECEIVED) return "at " + rate(event.rate_bps);
  if (event.kinds == 1U << WEIR_EVENT_CNP_SENT) return "for this packet";
  const std::string size = fmt::format(
      "{}B{}", event.bytes, event.packets > 1 ? fmt::format(" in {} packets", event.packets) : "");
  if (event.kinds == 1U << WEIR_EVENT_MARK) return fmt::format("{}, DSCP {}", size, event.dscp);
  return fmt::format("{}, held {}", size,
                     approximately(1_ns * static_cast<int64_t>(event.delay_ns)));
}

struct Bar {
  uint64_t from;
  uint64_t to;
  uint64_t count;
};

// From the first that is not empty to the last.
std::vector<Bar> bars_of(const agent::Tally& tally) {
  std::vector<Bar> bars;
  for (size_t width = 0; width < tally.by_bit_width.size(); ++width) {
    const uint64_t from = width == 0 ? 0 : uint64_t{1} << (width - 1);
    if (!bars.empty() || tally.by_bit_width[width] != 0)
      bars.push_back({from, width == 0 ? 0 : from + (from - 1), tally.by_bit_width[width]});
  }
  while (!bars.empty() && bars.back().count == 0) bars.pop_back();
  return bars;
}

void print_histogram(std::string_view kind, const std::string& value,
                     const std::vector<Bar>& bars) {
  if (bars.empty()) return;
  fmt::print("\n{}, by {}\n", kind, value);
  const uint64_t tallest = std::ranges::max(bars, {}, &Bar::count).count;
  for (const auto& [from, to, count] : bars)
    fmt::print("{:>12} to {:<12}{:>12}  {}\n", from, to, count,
               std::string((40 * count + tallest - 1) / tallest, '#'));
}

}  // namespace

TraceView::TraceView(const agent::TraceRequest& request, bool is_json)
    : request_(request),
      is_json_(is_json),
      boot_time_(std::chrono::system_clock::now().time_since_epoch() -
                 std::chrono::steady_clock::now().time_since_epoch()) {}

std::string TraceView::class_of(const weir_event& event) const {
  for (const auto& [name, priority] : request_.classes) {
    if (priority == event.priority) return name;
  }
  return event.priority == WEIR_NO_CLASS ? "-" : fmt::format("priority {}", event.priority);
}

void TraceView::print_heading() const {
  if (!is_json_ && request_.output == Output::events)
    fmt::print(kEventRow, "time", "event", "class", "source", "destination", "qp", "");
}

void TraceView::print_event(const weir_event& event) const {
  const std::string_view kind =
      agent::kEventNames.at(static_cast<size_t>(std::countr_zero(event.kinds)));
  const int64_t time_us = (boot_time_.count() + static_cast<int64_t>(event.time_ns)) / 1000;
  // Not fmt::print, which would throw through libbpf if the reader had gone.
  std::string line;
  if (is_json_) {
    line = dump({{"kind", kind},
                 {"time_us", time_us},
                 {"priority", event.priority},
                 {"source", to_string(agent::decode(event.source))},
                 {"sport", event.source_port},
                 {"destination", to_string(agent::decode(event.destination))},
                 {"dport", event.destination_port},
                 {"protocol", event.protocol},
                 {"dscp", event.dscp},
                 {"qp", event.queue_pair},
                 {"packets", event.packets},
                 {"bytes", event.bytes},
                 {"delay_ns", event.delay_ns},
                 {"rate_bps", event.rate_bps},
                 {"old_rate_bps", event.old_rate_bps}}) +
           '\n';
  } else {
    line = fmt::format(
        kEventRow,
        fmt::format("{:%H:%M:%S}.{:06}", fmt::localtime(time_us / 1'000'000), time_us % 1'000'000),
        kind, class_of(event), endpoint_text(event.source, event.source_port),
        endpoint_text(event.destination, event.destination_port),
        event.queue_pair == 0 ? "-" : std::to_string(event.queue_pair), detail_of(event));
  }
  std::fputs(line.c_str(), stdout);
}

void TraceView::print_counts(const std::array<agent::Tally, WEIR_EVENT_KINDS>& tallies) const {
  Json totals = Json::object();
  std::string summary;
  for (size_t kind = 0; kind < tallies.size(); ++kind) {
    if ((request_.kinds >> kind & 1U) == 0) continue;
    const agent::Tally& tally = tallies[kind];
    const std::string name(agent::kEventNames[kind]);
    totals[name] = {{"count", tally.count}, {"not_shown", tally.not_shown}};
    for (const auto& [from, to, count] : bars_of(tally))
      totals[name]["histogram"].push_back({{"from", from}, {"to", to}, {"count", count}});
    if (!is_json_) print_histogram(name, request_.value, bars_of(tally));
    summary += fmt::format("{:<14}{:>12}{}\n", name, tally.count,
                           tally.not_shown == 0
                               ? ""
                               : fmt::format("  ({} came too fast to be shown)", tally.not_shown));
  }
  fmt::print("{}", is_json_ ? dump({{"totals", totals}}) + '\n' : '\n' + summary);
}

}  // namespace weir::cli
