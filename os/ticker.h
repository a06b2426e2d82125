#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace weir::os {

// Calls `tick` once a period, on a thread of its own, for as long as it lives.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds period, std::function<void()> tick)
      : thread_([period, action = std::move(tick)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any sleeper;
          std::unique_lock lock(mutex);
          while (!sleeper.wait_for(lock, stop, period, [&] { return stop.stop_requested(); }))
            action();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace weir::os
