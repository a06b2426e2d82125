#include "weir/sdn-controller/ovs/json_rpc.h"

#include <gmock/gmock.h>

#include "weir/core/error.h"

namespace weir::sdn {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class JsonRpcTest : public ::testing::Test {
 protected:
  std::pair<os::Fd, os::Fd> ends = os::socket_pair();
  std::vector<Json> notified;
  JsonRpc client{os::Stream(std::move(ends.first), "the server"),
                 [this](const std::string& /*method*/, const Json& params) {
                   notified.push_back(params);
                   return Json();
                 }};
  std::optional<os::Stream> server{std::in_place, std::move(ends.second), "the client"};
};

TEST_F(JsonRpcTest, FindsMessagesAcrossReadsAndPastBracesInStrings) {
  server->write(R"({"method":"update","id":null,"params":["}\")");
  client.handle_available();
  EXPECT_TRUE(notified.empty());
  server->write(R"({\\"]} {"id":0,"result":7,"error":null})");
  EXPECT_EQ(client.call("ask", Json::array()), 7);
  EXPECT_EQ(notified.at(0).at(0), "}\"{\\");
}

TEST_F(JsonRpcTest, SaysWhoRefusedWhoIsSilentAndWhoHasGone) {
  const auto ask = [&] {
    client.call("ask", Json::array(), os::Deadline(std::chrono::milliseconds(100)));
  };
  server->write(R"({"id":0,"result":null,"error":"no"})");
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("the server refused 'ask': no")));
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("waited 0.1 s for the server to answer")));
  server.reset();
  EXPECT_THAT(ask, ThrowsMessage<RunError>(HasSubstr("the server")));
}

}  // namespace
}  // namespace weir::sdn
