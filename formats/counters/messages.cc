#include "weir/formats/counters/messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "weir/core/error.h"

namespace weir::formats::counters {
namespace {

using nlohmann::json;

constexpr uint64_t kMostPortsOfSwitch = 4096;
constexpr uint64_t kLargestThreshold = uint64_t{1} << 40U;
constexpr uint64_t kLongestIntervalUs = 86'400'000'000;
constexpr uint64_t kFastestPortBps = 100'000'000'000'000;
constexpr std::string_view kAbsent = "- ";

template <class Whole = uint64_t>
Whole whole_number(const json& value, uint64_t most = std::numeric_limits<Whole>::max()) {
  const bool is_whole = value.is_number_unsigned() || (value.is_number_integer() && value >= 0);
  if (!is_whole || value.get<uint64_t>() > most)
    throw RunError(fmt::format("a value is not a whole number from 0 to {}", most));
  return static_cast<Whole>(value.get<uint64_t>());
}

const json::array_t& list_in(const json& message, const char* key) {
  return message.at(key).get_ref<const json::array_t&>();
}

// Takes the numbers of a string, each of which ends with a space. A fabric has hundreds of
// thousands in a round, and as JSON's own they take twice as long to read.
class NumberReader {
 public:
  explicit NumberReader(const json& text) : rest_(text.get_ref<const std::string&>()) {}

  bool is_done() const { return rest_.empty(); }

  template <class Number = uint64_t>
  Number next(Number most = std::numeric_limits<Number>::max()) {
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc() || end == rest_.end() || *end != ' ' ||
        std::clamp(value, Number(), most) != value)
      throw RunError(fmt::format("a reading lacks a number from 0 to {}", most));
    rest_ = {end + 1, rest_.end()};
    return value;
  }

  std::optional<uint64_t> next_unless_absent() {
    if (!rest_.starts_with(kAbsent)) return next();
    rest_.remove_prefix(kAbsent.size());
    return std::nullopt;
  }

 private:
  std::string_view rest_;
};

QueueReading next_queue(NumberReader& numbers) {
  const auto size = [&] { return Bytes(static_cast<int64_t>(numbers.next(kLargestThreshold))); };
  QueueReading queue{numbers.next<uint32_t>(), numbers.next<Priority>(kPriorities - 1)};
  for (size_t i = 0; i < kSwitchCounters; ++i)
    queue.counters.set(static_cast<SwitchCounter>(i), numbers.next_unless_absent());
  queue.thresholds = {size(), size(), numbers.next<double>(), numbers.next<double>()};
  return queue;
}

template <class Decode>
auto decoding(std::string_view what, const Decode& decode) try {
  return decode();
} catch (const json::exception& error) {
  throw RunError(fmt::format("{} is malformed ({})", what, error.what()));
}

}  // namespace

json encode(const SwitchDescription& description) {
  json ports = json::array();
  for (const PortDescription& port : description.ports) {
    ports.push_back({{"name", port.name},
                     {"speed_bps", port.speed.count()},
                     {"neighbour", port.neighbour},
                     {"neighbour_port", port.neighbour_port},
                     {"leads_to_switch", port.leads_to_switch},
                     {"addresses", port.addresses}});
  }
  return {{"name", description.name},
          {"queue_interval_us", to_ns(description.queue_interval) / 1000},
          {"ports", std::move(ports)}};
}

SwitchDescription decode_description(const json& message) {
  return decoding("a switch's description", [&] {
    SwitchDescription description{
        message.at("name"),
        {},
        1_us * whole_number<int64_t>(message.at("queue_interval_us"), kLongestIntervalUs)};
    if (list_in(message, "ports").size() > kMostPortsOfSwitch)
      throw RunError(fmt::format("a switch has at most {} ports", kMostPortsOfSwitch));
    for (const json& port : list_in(message, "ports")) {
      description.ports.push_back(
          {port.at("name"), Rate(whole_number<int64_t>(port.at("speed_bps"), kFastestPortBps)),
           port.at("neighbour"), port.at("neighbour_port"), port.at("leads_to_switch")});
      for (const json& address : list_in(port, "addresses"))
        description.ports.back().addresses.push_back(whole_number<uint32_t>(address));
    }
    return description;
  });
}

json encode(const Thresholds& thresholds) {
  return {thresholds.kmin.count(), thresholds.kmax.count(), thresholds.pmax, thresholds.pfc_alpha};
}

Thresholds decode_thresholds(const json& list) {
  return decoding("a list of thresholds", [&] {
    const auto size = [&](size_t place) {
      return Bytes(whole_number<int64_t>(list.at(place), kLargestThreshold));
    };
    return Thresholds{size(0), size(1), list.at(2).get<double>(), list.at(3).get<double>()};
  });
}

json encode(const SwitchReading& reading) {
  std::string queues;
  for (const QueueReading& queue : reading.queues) {
    queues += fmt::format("{} {} ", queue.port, queue.priority);
    for (size_t i = 0; i < kSwitchCounters; ++i) {
      const std::optional<uint64_t> value = queue.counters[static_cast<SwitchCounter>(i)];
      queues += value ? fmt::format("{} ", *value) : std::string(kAbsent);
    }
    const auto& [kmin, kmax, pmax, alpha] = queue.thresholds;
    queues += fmt::format("{} {} {} {} ", kmin.count(), kmax.count(), pmax, alpha);
  }
  std::string flows;
  for (const auto& [key, ingress, dscp, bytes] : reading.flows) {
    flows += fmt::format("{} {} {} {} {} {} ", key.source, key.destination, key.udp_source_port,
                         ingress, dscp, bytes);
  }
  return {{"clock_ns", reading.clock_ns},
          {"watermark_interval_us", to_ns(reading.watermark_interval) / 1000},
          {"queues", std::move(queues)},
          {"flows", std::move(flows)},
          {"down", reading.down}};
}

SwitchReading decode_reading(const json& message, Time at) {
  return decoding("a switch's reading", [&] {
    SwitchReading reading{
        at, whole_number(message.at("clock_ns")),
        1_us * whole_number<int64_t>(message.at("watermark_interval_us"), kLongestIntervalUs)};
    for (NumberReader numbers(message.at("queues")); !numbers.is_done();)
      reading.queues.push_back(next_queue(numbers));
    for (NumberReader numbers(message.at("flows")); !numbers.is_done();) {
      reading.flows.push_back(
          {{numbers.next<uint32_t>(), numbers.next<uint32_t>(), numbers.next<uint16_t>()},
           numbers.next<uint32_t>(),
           numbers.next<uint8_t>(kHighestDscp),
           numbers.next()});
    }
    for (const json& port : list_in(message, "down"))
      reading.down.push_back(whole_number<uint32_t>(port));
    return reading;
  });
}

}  // namespace weir::formats::counters
