#include "weir/sdn-controller/drivers/sonic/agent_link.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/wait.h"

namespace weir::sdn {

void AgentLink::call(const char* method, Json params, Use use, Fail fail) {
  calls_.push_back({method, std::move(params), std::move(use), std::move(fail)});
  if (calls_.size() == 1) start_next();
}

void AgentLink::start_next() {
  client_.start(calls_.front().method, calls_.front().params, os::kDefaultTimeout,
                [this](const service::Client::Reply& reply) { finish(reply); });
}

void AgentLink::finish(const service::Client::Reply& reply) {
  std::string trouble = reply.error;
  try {
    if (trouble.empty()) calls_.front().use(reply.result);
  } catch (const RunError& error) {
    trouble = error.what();
  }
  is_answering_ = trouble.empty();
  if (std::exchange(trouble_, trouble) != trouble)
    log(is_answering_ ? "it answers again" : trouble);
  // What waits behind a failure rests on a reading that is now old.
  do {
    if (!is_answering_ && calls_.front().fail) calls_.front().fail(trouble);
    calls_.pop_front();
  } while (!is_answering_ && !calls_.empty());
  if (!calls_.empty()) start_next();
}

void AgentLink::log(std::string_view text) const {
  constexpr size_t kLongestLogged = 500;
  std::string line = fmt::format("the agent of {}: {}", name_, text.substr(0, kLongestLogged));
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' '; }, ' ');
  log_(line);
}

}  // namespace weir::sdn
