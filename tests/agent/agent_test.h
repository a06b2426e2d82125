#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/command_test.h"
#include "weir/core/error.h"
#include "weir/json/json.h"
#include "weir/lab/net/namespace.h"

namespace weir::test {

using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr const char* kNear = "10.0.0.1";
inline constexpr const char* kFar = "10.0.0.2";

bool is_in_guest();

// The test runs in a network namespace whose interface "near" leads to "far" in another, and has a
// BPF file system of its own. Its agents keep their state in "state".
class AgentTest : public CommandTest {
 protected:
  void SetUp() override;
  void TearDown() override;
  // For a test that has to stay in the guest's first namespace.
  void set_up_far_end();

  Arguments agent_command(const Arguments& extra = {}) const;
  // Writes policy.yaml unless `policy` is empty, and returns once the agent listens.
  void launch(const std::string& policy, const Arguments& extra = {});
  void stop_agent(int signal);
  // From "near", as another program might.
  void remove_programs();
  std::string said() const { return text_of(path("said")); }
  // The one that it has logged after these words.
  std::string address_after(const std::string& words) const;

  // Throws RunError if the agent refuses.
  Json call(const std::string& method, const Json& params = Json::object()) const;
  Json push(const std::string& policy) const { return call("policy", {{"text", policy}}); }
  Json nic() const { return call("status")["interfaces"][0]; }
  // Empty if there is none of that kind.
  std::string problem(const std::string& kind) const;
  Outcome agent(Arguments arguments) const;

  // The output of a script that has to succeed.
  std::string here(const std::string& script) const;
  std::string there(const std::string& script) const;
  static void eventually(const std::function<bool()>& holds, const char* what);

  std::optional<lab::NetworkNamespace> far;
  std::optional<os::Process> daemon;
  std::map<std::string, std::string> agent_environment;
  Arguments agent_prefix;

 private:
  std::optional<lab::NetworkNamespace> near_;
  std::optional<lab::NetworkNamespace::Visit> visit_;
};

}  // namespace weir::test
