#pragma once

#include <deque>

#include "weir/sdn-controller/drivers/switch_driver.h"
#include "weir/service/net/client.h"

namespace weir::sdn {

// The calls to one agent, made in turn and without waiting. It logs each new kind of trouble once.
class AgentLink : Immovable {
 public:
  // Either may throw RunError, which counts as the agent's failure.
  using Use = std::function<void(const Json& result)>;
  using Fail = std::function<void(const std::string& why)>;

  // Throws InputError.
  AgentLink(std::string name, const std::string& address,
            const std::optional<service::TlsFiles>& tls, DriverLog log)
      : name_(std::move(name)), client_(address, tls), log_(std::move(log)) {}

  void call(const char* method, Json params, Use use, Fail fail = {});
  bool is_busy() const { return !calls_.empty(); }
  // Whether its last call succeeded.
  bool is_answering() const { return is_answering_; }
  std::optional<std::string_view> why_read_only() const { return client_.why_read_only(); }
  void log(std::string_view text) const;

 private:
  struct Call {  // NOLINT(bugprone-exception-escape): moving a Json does not throw
    const char* method;
    Json params;
    Use use;
    Fail fail;
  };

  void start_next();
  void finish(const service::Client::Reply& reply);

  std::string name_;
  service::Client client_;
  DriverLog log_;
  std::deque<Call> calls_;  // the first is under way
  bool is_answering_ = false;
  std::string trouble_;
};

}  // namespace weir::sdn
