#include "weir/agent/daemon/policy/policy_store.h"

#include <fmt/format.h>
#include <malloc.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "weir/agent/daemon/nic/pacer.h"
#include "weir/agent/daemon/process/command_name.h"
#include "weir/os/trust.h"

namespace weir::agent {

PolicyStore::PolicyStore(const Options& options, const std::optional<PolicyText>& last_good)
    : options_(options) {
  read_file();
  if (last_good && (file_error_ || last_good->overridden_file == file_text_)) {
    try {
      load(*last_good);
    } catch (const InputError&) {
      // Other options may have made it bad, and then only the file is left.
    }
  }
  if (text_.text.empty()) throw InputError(file_error_.value_or(""));
  changes_ = 0;
}

bool PolicyStore::load(PolicyText text) {
  const bool differs = text.text != text_.text;
  if (differs || text.text.empty()) {
    Policy policy = options_.reader.parse(text.text, text.name);
    check_rates(policy, options_.pacer);
    // The first policy is held to its interfaces as they are taken up.
    if (!text_.text.empty() && std::ranges::any_of(policy.classes, &TrafficClass::has_cap))
      std::ranges::for_each(options_.devices, require_room_to_pace);
    policy_ = std::move(policy);
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    ::SHA256(reinterpret_cast<const unsigned char*>(text.text.data()), text.text.size(),
             digest.data());
    hash_ = fmt::format("{:02x}", fmt::join(digest, ""));
    ++changes_;
    ::malloc_trim(0);  // parsing takes many times the memory that the policy does
  }
  text_ = std::move(text);
  return differs;
}

bool PolicyStore::push(const std::string& text, const std::string& name) try {
  if (std::ssize(text) > kLargestPolicy.count()) {
    throw InputError(
        fmt::format("{} is larger than the limit of {}", name, to_string(kLargestPolicy)));
  }
  return load({name, text, file_text_});
} catch (const InputError&) {
  ++refusals_;
  throw;
}

void PolicyStore::read_file() try {
  file_text_ = text_of_file();
  if (text_.overridden_file != file_text_) load({options_.policy_file, file_text_});
  file_error_.reset();
} catch (const Error& error) {
  ++refusals_;
  file_error_ = error.what();
}

std::string PolicyStore::text_of_file() const {
  os::require_not_squatted(options_.policy_file);
  return options_.reader.read_text(options_.policy_file);
}

std::optional<std::string> PolicyStore::difference_from_file() const try {
  if (file_error_) return std::nullopt;
  // A pipe can be read only once.
  std::error_code absent;
  const bool is_pipe = std::filesystem::is_other(options_.policy_file, absent);
  const std::string present = is_pipe ? file_text_ : text_of_file();
  if (present == text_.text) return std::nullopt;
  const std::string file = options_.policy_file.string();
  if (text_.overridden_file == present) {
    return fmt::format(
        "the running policy came by a call, and is not that of {0}; save it there, or go back "
        "with `{1} policy {0}`",
        file, command_name());
  }
  return fmt::format("{} has changed, and is not the running policy; reload the agent with SIGHUP",
                     file);
} catch (const Error& error) {
  return fmt::format("the running policy cannot be compared with its file: {}", error.what());
}

}  // namespace weir::agent
