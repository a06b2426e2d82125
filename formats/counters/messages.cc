#include "weir/formats/counters/messages.h"

#include <fmt/format.h>

#include "weir/core/error.h"

namespace weir::formats::counters {
namespace {

using nlohmann::json;

constexpr uint64_t kMostPortsOfSwitch = 4096;
constexpr uint64_t kLargestThreshold = uint64_t{1} << 40U;
constexpr uint64_t kLongestIntervalUs = 86'400'000'000;
constexpr uint64_t kFastestPortBps = 100'000'000'000'000;
constexpr size_t kFirstCounterColumn = 2;
constexpr size_t kFirstThresholdColumn = kFirstCounterColumn + kSwitchCounters;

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

Thresholds thresholds_from(const json& list, size_t first) {
  const auto size = [&](size_t place) {
    return Bytes(whole_number<int64_t>(list.at(first + place), kLargestThreshold));
  };
  return {size(0), size(1), list.at(first + 2).get<double>(), list.at(first + 3).get<double>()};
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
  return decoding("a list of thresholds", [&] { return thresholds_from(list, 0); });
}

json encode(const SwitchReading& reading) {
  json queues = json::array();
  for (const QueueReading& queue : reading.queues) {
    json& row = queues.emplace_back(json{queue.port, queue.priority});
    for (size_t i = 0; i < kSwitchCounters; ++i) {
      const std::optional<uint64_t> value = queue.counters[static_cast<SwitchCounter>(i)];
      row.push_back(value ? json(*value) : json());
    }
    for (json& value : encode(queue.thresholds)) row.push_back(std::move(value));
  }
  json flows = json::array();
  for (const auto& [key, ingress, dscp, bytes] : reading.flows)
    flows.push_back({ingress, key.source, key.destination, key.udp_source_port, dscp, bytes});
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
    reading.queues.reserve(list_in(message, "queues").size());
    for (const json& row : list_in(message, "queues")) {
      QueueReading& queue = reading.queues.emplace_back(
          QueueReading{whole_number<uint32_t>(row.at(0)),
                       whole_number<Priority>(row.at(1), kPriorities - 1),
                       {},
                       thresholds_from(row, kFirstThresholdColumn)});
      for (size_t i = 0; i < kSwitchCounters; ++i) {
        if (const json& value = row[kFirstCounterColumn + i]; !value.is_null())
          queue.counters.set(static_cast<SwitchCounter>(i), whole_number(value));
      }
    }
    for (const json& row : list_in(message, "flows")) {
      reading.flows.push_back(
          {{whole_number<uint32_t>(row.at(1)), whole_number<uint32_t>(row.at(2)),
            whole_number<uint16_t>(row.at(3))},
           whole_number<uint32_t>(row.at(0)),
           whole_number<uint8_t>(row.at(4), kHighestDscp),
           whole_number(row.at(5))});
    }
    for (const json& port : list_in(message, "down"))
      reading.down.push_back(whole_number<uint32_t>(port));
    return reading;
  });
}

}  // namespace weir::formats::counters
