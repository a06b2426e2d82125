#include "weir/agent/switch/redis.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/os/wait.h"

namespace weir::agent {
namespace {

constexpr timeval kRedisTimeout{2, 0};
constexpr std::string_view kUnixScheme = "unix:";
constexpr std::string_view kLoopbackHost = "127.0.0.1:";

std::string text_of(const redisReply& reply) {
  return reply.str == nullptr ? "" : std::string(reply.str, reply.len);
}

}  // namespace

Redis::Redis(const std::string& address) : address_(address), context_(nullptr, redisFree) {
  if (address.starts_with(kUnixScheme)) return;
  if (address.starts_with(kLoopbackHost))
    port_ = parse_number<uint16_t>(address.substr(kLoopbackHost.size())).value_or(0);
  if (port_ == 0) {
    throw InputError(
        fmt::format("{} is not an address of this machine's Redis; write it like "
                    "unix:/var/run/redis/redis.sock "
                    "or 127.0.0.1:6379",
                    address));
  }
}

void Redis::fail(const std::string& why) {
  const std::string message = fmt::format("no answer from Redis at {}: {}", address_, why);
  context_.reset();
  throw RunError(message);
}

void Redis::connect() {
  context_.reset(port_ != 0 ? redisConnectWithTimeout("127.0.0.1", port_, kRedisTimeout)
                            : redisConnectUnixWithTimeout(address_.c_str() + kUnixScheme.size(),
                                                          kRedisTimeout));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), kRedisTimeout) != REDIS_OK)
    fail(context_->errstr);
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
}

std::vector<Redis::Reply> Redis::exchange(Db db, std::span<const Command> commands) {
  if (commands.empty()) return {};
  if (!context_) connect();
  redisAppendCommand(context_.get(), "SELECT %d", static_cast<int>(db));
  for (const Command& command : commands) {
    std::vector<const char*> words;
    std::vector<size_t> lengths;
    for (const std::string& word : command) {
      words.push_back(word.data());
      lengths.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                           lengths.data());
  }
  std::vector<Reply> replies;
  while (replies.size() <= commands.size()) {
    void* reply = nullptr;
    if (redisGetReply(context_.get(), &reply) != REDIS_OK) fail(context_->errstr);
    const redisReply& taken =
        *replies.emplace_back(static_cast<redisReply*>(reply), freeReplyObject);
    // A key that is no hash is no row of a table.
    if (taken.type == REDIS_REPLY_ERROR && !text_of(taken).starts_with("WRONGTYPE"))
      fail(text_of(taken));
  }
  replies.erase(replies.begin());
  return replies;
}

std::vector<Hash> Redis::hashes(Db db, std::span<const std::string> keys) {
  std::vector<Command> commands;
  for (const std::string& key : keys) commands.push_back({"HGETALL", key});
  std::vector<Hash> found;
  for (const Reply& reply : exchange(db, commands)) {
    Hash& hash = found.emplace_back();
    for (size_t i = 0; i + 1 < reply->elements; i += 2)
      hash[text_of(*reply->element[i])] = text_of(*reply->element[i + 1]);
  }
  return found;
}

// KEYS would hold up every other client of a server that has a million routes.
std::vector<std::string> Redis::scan(Db db, const std::string& prefix, std::string& cursor) {
  const Command command{"SCAN", cursor, "MATCH", prefix + '*', "COUNT", "5000"};
  const Reply reply = std::move(exchange(db, {&command, 1}).front());
  if (reply->elements != 2) fail("its reply to SCAN is malformed");
  cursor = text_of(*reply->element[0]);
  std::vector<std::string> page;
  page.reserve(reply->element[1]->elements);
  for (size_t i = 0; i < reply->element[1]->elements; ++i)
    page.push_back(text_of(*reply->element[1]->element[i]));
  return page;
}

std::vector<std::string> Redis::keys(Db db, const std::string& prefix) {
  std::vector<std::string> found;
  os::Deadline deadline;
  std::string cursor = "0";
  do {
    deadline.check("Redis to list its keys");
    std::ranges::move(scan(db, prefix, cursor), std::back_inserter(found));
  } while (cursor != "0");
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

Redis::Command Redis::set(const std::string& key, const Hash& fields) {
  Command command{"HSET", key};
  for (const auto& [field, value] : fields) command.insert(command.end(), {field, value});
  return command;
}

}  // namespace weir::agent
