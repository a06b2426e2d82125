#include "weir/service/blocking_client.h"

#include <gmock/gmock.h>

#include "weir/core/error.h"

namespace weir::service {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class BlockingClientTest : public ::testing::Test {
 protected:
  std::pair<os::Fd, os::Fd> ends = os::socket_pair();
  std::vector<Json> notified;
  BlockingClient client{
      os::Stream(std::move(ends.first), "the server"),
      [this](const std::string& /*method*/, const Json& params) { notified.push_back(params); }};
  std::optional<os::Stream> server{std::in_place, std::move(ends.second), "the client"};
};

TEST_F(BlockingClientTest, FindsMessagesAcrossReadsAndPastBracesInStrings) {
  server->write(R"({"method":"update","id":null,"params":["}\")");
  client.poll();
  EXPECT_TRUE(notified.empty());
  server->write(R"({\\"]} {"id":0,"result":7,"error":null})");
  EXPECT_EQ(client.call("ask", Json::array()), 7);
  EXPECT_EQ(notified.at(0).at(0), "}\"{\\");
}

TEST_F(BlockingClientTest, SaysWhoRefusedWhoIsSilentAndWhoHasGone) {
  const auto ask = [&] {
    client.call("ask", Json::array(), os::Deadline(std::chrono::milliseconds(100)));
  };
  server->write(R"({"id":0,"result":null,"error":"no"})");
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("the server refused 'ask': no")));
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("waited 0.1 s for the server to answer")));
  server.reset();
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("the server")));
}

TEST_F(BlockingClientTest, ReadsTheSameWhereverAMessageIsCut) {
  const Json params = Json::parse(R"([{"a": [1.5e3, true, null]}, "\u00e9\\", -12])");
  const std::string message = dump({{"method", "update"}, {"id", nullptr}, {"params", params}});
  for (size_t cut = 1; cut < message.size(); ++cut) {
    server->write(message.substr(0, cut));
    client.poll();
    ASSERT_EQ(notified.size(), 2 * (cut - 1)) << cut;
    server->write(message.substr(cut) + message);
    client.poll();
    ASSERT_EQ(notified.size(), 2 * cut) << cut;
  }
  EXPECT_THAT(notified, ::testing::Each(params));
}

TEST_F(BlockingClientTest, AReplyThatComesTooLateIsNotTakenForTheNext) {
  server->write(R"({"id":0,"result":"la)");
  EXPECT_THROW(client.call("ask", Json::array(), os::Deadline(std::chrono::milliseconds(10))),
               RunError);
  const std::string large(50'000, 'x');  // of several reads
  server->write(R"(te"})" + dump({{"id", 1}, {"result", large}}));
  EXPECT_EQ(client.call("ask", Json::array()), large);
}

TEST_F(BlockingClientTest, AnswersAKeepalive) {
  server->write(R"({"method":"echo","params":[4],"id":"e"})");
  client.poll();
  std::string reply;
  server->read_available(reply);
  EXPECT_EQ(Json::parse(reply), Json({{"id", "e"}, {"result", {4}}, {"error", nullptr}}));
  EXPECT_TRUE(notified.empty());
}

TEST_F(BlockingClientTest, AnErrorWithNoIdIsTheCallsOwn) {
  server->write(R"({"id":null,"result":null,"error":"too long"})");
  EXPECT_THAT([&] { client.call("ask", Json::array()); },
              ThrowsMessage<RunError>(HasSubstr("refused 'ask': too long")));
}

TEST(JsonStream, RefusesWhatIsNotAnObjectWithoutWaitingForItsEnd) {
  for (const std::string& text :
       {std::string("HTTP/1.1 400"), std::string("[1]"), std::string("{]"), std::string("{\0", 2),
        "{\"a\":" + std::string(32, '[')}) {
    auto [near, far] = os::socket_pair();
    JsonStream stream(os::Stream(std::move(near), "the server"));
    os::Stream peer(std::move(far), "the client");
    peer.write(text);
    EXPECT_THAT([&] { stream.try_read(); }, ThrowsMessage<RunError>(HasSubstr("not JSON"))) << text;
  }
}

TEST(ParseMessage, Takes32LevelsAndNoMore) {
  const auto nested = [](size_t depth, const std::string& inside = "") {
    return parse_message(std::string(depth, '[') + inside + std::string(depth, ']'));
  };
  EXPECT_TRUE(nested(32).is_array());
  EXPECT_TRUE(nested(31, "{}, [], \"[[[{{{\"").is_array());
  EXPECT_TRUE(nested(33).is_discarded());
  EXPECT_TRUE(nested(32, "{}").is_discarded());
  EXPECT_TRUE(nested(1'000'000).is_discarded());
  EXPECT_TRUE(parse_message("{} {}").is_discarded());
}

}  // namespace
}  // namespace weir::service
