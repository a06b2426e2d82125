#include "weir/service/net/server.h"

#include <gtest/gtest.h>

#include <chrono>

namespace weir::service {
namespace {

// A daemon's loop has no other sleep.
TEST(Server, WaitsOutItsTimeThoughItListensNowhere) {
  constexpr std::chrono::milliseconds kTick(5);
  Server server(std::nullopt);
  for (int round = 0; round < 2; ++round) {
    const auto start = std::chrono::steady_clock::now();
    server.run_for(kTick);
    EXPECT_GE(std::chrono::steady_clock::now() - start, kTick);
  }
}

}  // namespace
}  // namespace weir::service
