#include "studies/browser.h"

#include <poll.h>
#include <sys/socket.h>

#include "weir/core/error.h"

namespace weir::test {

Browser::Browser() {
  std::array<int, 2> ends{};
  os::check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a pipe");
  pipe_ = os::Fd(ends[0]);
  const os::Fd theirs(ends[1]);
  const bool is_root = ::geteuid() == 0;
  std::optional<lab::NetworkNamespace::Visit> visit;
  if (is_root) visit.emplace(network_.emplace());
  process_.emplace(os::Command{
      .arguments = {"/bin/sh", "-c", R"(exec chromium "$@" 3<&0 4>&0 </dev/null >/dev/null 2>&1)",
                    "sh", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update",
                    "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                    "--remote-debugging-pipe", "--window-size=1100,900",
                    "--user-data-dir=" + profile_.path().string(),
                    is_root ? "--no-sandbox" : "--headless"},
      .environment = {{"HOME", profile_.path()}, {"TMPDIR", profile_.path()}},
      .input = theirs.get()});
  const Json target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
  session_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
  for (const char* domain : {"Page", "Runtime", "Log", "Network"})
    call(domain + std::string(".enable"));
}

void Browser::open(const std::filesystem::path& file) {
  page_ = "file://" + file.string();
  call("Page.navigate", {{"url", page_}});
  os::Deadline(std::chrono::minutes(2))
      .wait_until(
          [&] { return evaluate("location.href + document.readyState") == page_ + "complete"; },
          "the page");
}

Browser::Json Browser::evaluate(const std::string& expression) {
  Json answer = call("Runtime.evaluate",
                     {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (answer.contains("exceptionDetails")) throw RunError(answer.dump());
  return answer["result"]["value"];
}

void Browser::resize(int width) {
  const bool is_phone = width < 600;
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", is_phone}});
  call("Emulation.setTouchEmulationEnabled", {{"enabled", is_phone}});
}

void Browser::press(const std::string& key) {
  for (const char* type : {"keyDown", "keyUp"})
    call("Input.dispatchKeyEvent", {{"type", type}, {"key", key}});
}

void Browser::swipe(double x, double y) {
  const auto touch = [&](const char* type, const Json& points) {
    call("Input.dispatchTouchEvent", {{"type", type}, {"touchPoints", points}});
  };
  for (int step = 0; step <= 10; ++step)
    touch(step == 0 ? "touchStart" : "touchMove",
          Json::array({{{"x", x + 2 * step}, {"y", y - 15 * step}}}));
  touch("touchEnd", Json::array());
}

void Browser::mouse(const std::string& type, double x, double y, int clicks) {
  call("Input.dispatchMouseEvent", {{"type", type},
                                    {"x", x},
                                    {"y", y},
                                    {"button", clicks == 0 ? "none" : "left"},
                                    {"clickCount", clicks}});
}

Browser::Json Browser::call(const std::string& method, const Json& params) {
  Json request{{"id", ++calls_}, {"method", method}, {"params", params}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string text = request.dump() + '\0';
  os::check(::send(pipe_.get(), text.data(), text.size(), MSG_NOSIGNAL), "write to Chromium");
  for (int events = 0; events < 10'000; ++events) {
    Json message = receive();
    if (message.contains("error")) throw RunError(method + ": " + message.dump());
    if (message["id"] == calls_) return message["result"];
    const Json& event = message["method"];
    const bool is_request = event == "Network.requestWillBeSent" &&
                            message["params"]["request"]["url"] != page_ &&
                            message["params"]["request"]["url"] != "data:,";
    if (is_request || event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded")
      complaints_.push_back(message.dump());
  }
  throw RunError("Chromium does not answer " + method);
}

Browser::Json Browser::receive() {
  std::array<char, 65536> chunk{};
  while (received_.find('\0') == std::string::npos) {
    os::Deadline(std::chrono::minutes(2)).wait(pipe_.get(), POLLIN, "Chromium");
    const ssize_t count = ::read(pipe_.get(), chunk.data(), chunk.size());
    if (count <= 0) throw RunError("Chromium ended");
    received_.append(chunk.data(), count);
  }
  const size_t end = received_.find('\0');
  Json message = Json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  return message;
}

}  // namespace weir::test
