#pragma once

#include <filesystem>
#include <map>

#include "weir/service/blocking_client.h"

namespace weir::sdn {

using StringMap = std::map<std::string, std::string>;

// A client for the Open_vSwitch database (RFC 7047).
class Ovsdb {
 public:
  // A row's UUID, and its watched columns as they now are.
  using RowListener = std::function<void(const std::string& uuid, const Json& row)>;

  explicit Ovsdb(os::Stream server);
  // Waits for the server to start.
  explicit Ovsdb(const std::filesystem::path& run_folder)
      : Ovsdb(os::Stream::connect(run_folder / kSocket, kServer)) {}

  static constexpr const char* kSocket = "db.sock";
  static constexpr const char* kServer = "ovsdb-server";

  // All or nothing. Returns one result for each operation, and throws RunError if any failed.
  Json transact(const Json& operations, os::Deadline deadline = os::Deadline());
  // Reports every row now, and each change later during the other calls.
  void watch(const std::string& table, const Json& columns, RowListener listener);
  void poll() { rpc_.poll(); }
  // Returns once every change committed so far has been reported.
  void catch_up();

  static Json encode_map(const StringMap& map);
  static StringMap decode_map(const Json& value);

 private:
  void report(const Json& table_updates);

  service::BlockingClient rpc_;
  std::map<std::string, RowListener> listeners_;  // by table
};

}  // namespace weir::sdn
