#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <string>

namespace weir::service {

// A bounded number of connections. A new one is always admitted, and if need be another is evicted:
// the longest idle of the origin that holds the most. So idle or slow clients keep nobody out.
class ConnectionLimit {
 public:
  struct Connection {
    std::string origin;
    std::function<void()> disconnect;  // which has to release()
  };
  using Slot = std::list<Connection>::iterator;

  static constexpr size_t kSlots = 64;

  Slot admit(Connection connection) {
    if (connections_.size() == kSlots) evict_one();
    return connections_.insert(connections_.end(), std::move(connection));
  }
  void note_activity(Slot slot) { connections_.splice(connections_.end(), connections_, slot); }
  void release(Slot slot) { connections_.erase(slot); }

  void evict_one() {
    std::map<std::string, size_t> held;
    for (const Connection& connection : connections_) ++held[connection.origin];
    const auto idlest = std::ranges::max_element(
        connections_, {}, [&](const Connection& connection) { return held[connection.origin]; });
    if (idlest == connections_.end()) return;
    const std::function<void()> disconnect = std::move(idlest->disconnect);
    disconnect();
  }

 private:
  std::list<Connection> connections_;  // the longest idle first
};

}  // namespace weir::service
