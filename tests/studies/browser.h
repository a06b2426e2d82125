#pragma once

#include <nlohmann/json.hpp>

#include "weir/lab/net/namespace.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::test {

// Headless Chromium, over its DevTools pipe. As root it has a network namespace with no way out.
class Browser {
 public:
  using Json = nlohmann::json;

  Browser();
  void open(const std::filesystem::path& file);
  // The value of a JavaScript expression, or of the promise that it gives.
  Json evaluate(const std::string& expression);
  // As a phone, if it is narrower than 600 pixels.
  void resize(int width);
  void press(const std::string& key);
  // A finger goes up the screen from there.
  void swipe(double x, double y);
  void mouse(const std::string& type, double x, double y, int clicks = 1);

  // Console messages, exceptions, and requests for anything but the page itself.
  const std::vector<std::string>& complaints() const { return complaints_; }

 private:
  Json call(const std::string& method, const Json& params = Json::object());
  Json receive();

  os::TemporaryFolder profile_{"weir-browser-"};
  std::optional<lab::NetworkNamespace> network_;
  os::Fd pipe_;
  std::optional<os::Process> process_;
  std::string received_;
  std::string session_;
  std::string page_;
  int calls_ = 0;

  std::vector<std::string> complaints_;
};

}  // namespace weir::test
