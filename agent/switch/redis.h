#pragma once

#include <memory>

#include "weir/formats/dumps/databases.h"

struct redisContext;
struct redisReply;

namespace weir::agent {

using formats::dumps::Db;
using formats::dumps::Hash;

// A SONiC switch's Redis server. It connects whenever it has to, and waits 2 s at most for a reply.
class Redis final : public formats::dumps::Databases {
 public:
  using Command = std::vector<std::string>;

  // "unix:PATH", or "127.0.0.1:PORT". Throws InputError.
  explicit Redis(const std::string& address);

  std::vector<Hash> hashes(Db db, std::span<const std::string> keys) override;
  std::vector<std::string> keys(Db db, const std::string& prefix) override;
  // One page of those. The cursor starts as "0", and is that again after the last.
  std::vector<std::string> scan(Db db, const std::string& prefix, std::string& cursor);
  // In one round trip, and in order.
  void run(Db db, std::span<const Command> commands) { exchange(db, commands); }
  // SONiC acts on each command by itself, so this sets all the fields in one.
  static Command set(const std::string& key, const Hash& fields);
  static Command remove(const std::string& key) { return {"DEL", key}; }

 private:
  using Reply = std::unique_ptr<redisReply, void (*)(void*)>;

  void connect();
  std::vector<Reply> exchange(Db db, std::span<const Command> commands);
  [[noreturn]] void fail(const std::string& why);

  std::string address_;
  int port_ = 0;  // of TCP
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace weir::agent
