#include "weir/sdn-controller/drivers/sonic/nic_client.h"

#include "weir/json/dcqcn_tuning.h"
#include "weir/service/agent_calls.h"

namespace weir::sdn {

void NicClient::start_reading() {
  if (!is_busy())
    call(agent_calls::kNic, Json::object(), [this](const Json& reply) { take(reply); });
}

void NicClient::take(const Json& reply) {
  const MessageReader in(reply);
  Reading reading{{}, std::nullopt, decode_tuning(in, "dcqcn")};
  std::map<std::string, uint64_t> cnps;
  for (const auto& [device, counters] : in.at("hw_counters").items()) {
    for (const formats::counters::NicCounter& known : formats::counters::kNicCounters) {
      const auto value = counters.find(known.name);
      if (value != counters.end() && value->is_number_unsigned())
        reading.counters[device][std::string(known.name)] = value->get<uint64_t>();
    }
  }
  for (const auto& [device, counters] : reading.counters) {
    const auto handled = counters.find(formats::counters::kCnpsHandled);
    if (handled == counters.end()) continue;
    cnps[device] = handled->second;
    if (const auto before = cnps_.find(device); before != cnps_.end()) {
      reading.cnps = reading.cnps.value_or(0) +
                     formats::counters::growth_of_nic_counter(before->second, handled->second);
    }
  }
  cnps_ = std::move(cnps);
  reading_ = std::move(reading);
}

}  // namespace weir::sdn
