#include "weir/sdn-controller/drivers/sonic/switch_client.h"

#include <fmt/format.h>

#include "weir/formats/counters/messages.h"
#include "weir/json/message_reader.h"
#include "weir/service/switch_calls.h"

namespace weir::sdn {

void SwitchClient::start_reading(Time now, PriorityMask priorities) {
  if (is_busy()) return;
  // Whatever answers after an outage may be another switch.
  if (!is_described_ || !is_answering()) {
    call(switch_calls::kDescribe, Json::object(), [this](const Json& reply) {
      formats::counters::SwitchDescription described = formats::counters::decode_description(reply);
      has_new_layout_ |=
          !description_ || described.layout() != layout_ || described.name != description_->name;
      layout_ = described.layout();
      description_ = std::move(described);
      is_described_ = true;
    });
  }
  Json wanted = Json::array();
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    if ((priorities & mask_of(priority)) != 0) wanted.push_back(priority);
  }
  call(switch_calls::kRead, {{"priorities", std::move(wanted)}},
       [this, now](const Json& reply) { take(reply, now); });
}

void SwitchClient::take(const Json& reply, Time at) {
  const MessageReader in(reply);
  is_described_ = in.at("layout") == layout_;
  if (!is_described_) return;
  reading_ = formats::counters::decode_reading(reply, at);
  if (!std::exchange(has_logged_gaps_, true)) log_gaps(*reading_);
  // Each has its number, and the agent repeats the last few.
  const Json& complaints = in.list("complaints");
  const auto last_logged = std::find(complaints.begin(), complaints.end(), last_complaint_);
  for (auto next = last_logged == complaints.end() ? complaints.begin() : last_logged + 1;
       next != complaints.end(); ++next) {
    if (next->is_array() && next->size() == 2 && next->back().is_string())
      log(next->back().get<std::string>());
    last_complaint_ = *next;
  }
}

void SwitchClient::log_gaps(const SwitchReading& reading) const {
  for (const formats::counters::Gap& gap : formats::counters::find_gaps(reading))
    log(fmt::format("it does not count {}. To turn on: {}", gap.what, gap.to_turn_on));
}

}  // namespace weir::sdn
