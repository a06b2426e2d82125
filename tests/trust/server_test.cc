#include "weir/service/net/server.h"

#include "trust/trust_test.h"
#include "weir/core/error.h"
#include "weir/os/stream.h"

namespace weir::test {
namespace {

constexpr const char* kNext = "{\"method\": \"next\", \"params\": [1]}\n";

class Peers : public TrustTest {
 protected:
  // Up to the end of the answer's first line.
  std::string ask(const std::string& request) {
    os::Stream stream = os::Stream::connect(path("socket"), "the server");
    return ask(stream, request);
  }

  std::string ask(os::Stream& stream, const std::string& request) {
    stream.write(request);
    std::string answer;
    for (os::Deadline deadline; answer.find('\n') == std::string::npos;) {
      deadline.check("an answer");
      server.run_for(std::chrono::milliseconds(1));
      stream.read_available(answer);
    }
    return answer;
  }

  service::Dispatcher calls{{{"next", service::Access::write,
                              [](const Json& params, const service::Caller& /*caller*/) {
                                return Json(params.at(0).get<int>() + 1);
                              }}},
                            [this](std::string_view line) { log.emplace_back(line); }};
  std::vector<std::string> log;
  service::Server server{std::nullopt};
};

TEST_F(Peers, ALibrarysExceptionIsTheCallsError) {
  server.serve_rpc("unix:" + path("socket"), 1000, calls);
  EXPECT_THAT(ask(R"({"method": "next", "params": ["one"]})"
                  "\n"),
              HasSubstr("type must be number"));
  EXPECT_THAT(ask(kNext), HasSubstr("\"result\":2"));
}

TEST_F(Peers, ACallThatIsTooLongIsToldSo) {
  server.serve_rpc("unix:" + path("socket"), 1000, calls);
  EXPECT_THAT(ask(std::string(5000, ' ') + kNext), HasSubstr("longer than 1000 bytes"));
}

TEST_F(Peers, ACallThatIsNestedTooDeeplyIsRefused) {
  server.serve_rpc("unix:" + path("socket"), 100'000, calls);
  const std::string params = std::string(20'000, '[') + std::string(20'000, ']');
  EXPECT_THAT(ask(R"({"method": "next", "params": )" + params + "}\n"),
              HasSubstr("not a JSON object"));
}

TEST_F(Peers, IdleAndSlowClientsMakeRoomAndABusyOneKeepsItsPlace) {
  server.serve_rpc("unix:" + path("socket"), 1000, calls);
  os::Stream busy = os::Stream::connect(path("socket"), "the server");
  std::vector<os::Stream> others;
  for (int i = 0; i < 150; ++i) {
    others.push_back(os::Stream::connect(path("socket"), "the server"));
    if (i % 2 == 0) others.back().write("{");
    ASSERT_THAT(ask(busy, kNext), HasSubstr("\"result\":2"));
  }
  EXPECT_EQ(log.size(), 1) << "a caller is logged once for each method";
  EXPECT_THAT(ask(kNext), HasSubstr("\"result\":2"));
  std::string nothing;
  EXPECT_THROW(others.front().read_available(nothing), RunError);
}

TEST_F(Peers, RefusalsCannotFillTheLog) {
  service::Caller stranger{.name = "a stranger"};
  for (int i = 0; i < 100; ++i) EXPECT_THROW(calls.dispatch(stranger, "next", {1}), RunError);
  ASSERT_EQ(log.size(), 10);
  EXPECT_THAT(log[0], HasSubstr("refused 'next' to a stranger"));
}

TEST_F(Peers, APageThatFailsIsAnErrorPage) {
  server.serve_http("unix:" + path("socket"),
                    {{"/bad", []() -> service::HttpResponse { throw std::logic_error("no"); }},
                     {"/good", [] { return service::HttpResponse{"ok"}; }}});
  EXPECT_THAT(ask("GET /bad HTTP/1.1\r\n\r\n"), HasSubstr("HTTP/1.1 500"));
  EXPECT_THAT(ask("GET /good HTTP/1.1\r\n\r\n"), HasSubstr("HTTP/1.1 200"));
  EXPECT_THAT(ask("GET /good HTTP/1.1\r\nCookie: " + std::string(20'000, 'x') + "\r\n\r\n"),
              HasSubstr("HTTP/1.1 431"));
}

}  // namespace
}  // namespace weir::test
