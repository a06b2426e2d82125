#pragma once

#include "weir/agent/daemon/config/options.h"
#include "weir/agent/daemon/config/state_folder.h"

namespace weir::agent {

// Which policy is to be in force: the file's, one that a call gave, or else the last good one.
class PolicyStore {
 public:
  // Throws InputError if the file is bad and there is no good policy from before.
  PolicyStore(const Options& options, const std::optional<PolicyText>& last_good);

  // Throws InputError, and changes nothing, if the policy is bad. False if it is the same.
  bool push(const std::string& text, const std::string& name);
  // If the file is bad, the policy stays and file_error() says why. So does one that a call gave,
  // if the file has not changed since.
  void read_file();

  // Why the policy is not what the file holds at this moment, and what to do. Nothing if it is, or
  // if file_error() says why already.
  std::optional<std::string> difference_from_file() const;

  const Policy& policy() const { return policy_; }
  const PolicyText& text() const { return text_; }
  // The SHA-256 of the text, in hexadecimal.
  const std::string& hash() const { return hash_; }
  const std::optional<std::string>& file_error() const { return file_error_; }
  uint64_t changes() const { return changes_; }
  uint64_t refusals() const { return refusals_; }

 private:
  bool load(PolicyText text);
  std::string text_of_file() const;

  const Options& options_;
  Policy policy_;
  PolicyText text_;
  std::string hash_;
  std::string file_text_;
  std::optional<std::string> file_error_;
  uint64_t changes_ = 0;
  uint64_t refusals_ = 0;
};

}  // namespace weir::agent
