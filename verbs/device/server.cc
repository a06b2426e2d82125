#include "weir/verbs/device/server.h"

#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/epoll.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cmath>

#include "weir/core/error.h"
#include "weir/core/scenario/scenario.h"
#include "weir/verbs/datagrams.h"

namespace weir::verbs {
namespace {

// The real counter's, for programs that ask the processor for its rate.
int64_t measure_cycles_per_us() {
#if defined(__x86_64__)
  using Clock = std::chrono::steady_clock;
  // The best of a few, since this thread may be interrupted between its two readings.
  const auto read_both = [] {
    std::tuple<uint64_t, uint64_t, Clock::time_point> best{UINT64_MAX, 0, {}};
    for (int tries = 0; tries < 8; ++tries) {
      const uint64_t before = __builtin_ia32_rdtsc();
      const Clock::time_point time = Clock::now();
      best = std::min(best, {__builtin_ia32_rdtsc() - before, before, time});
    }
    return best;
  };
  const auto [first_spread, first_cycles, first_time] = read_both();
  ::usleep(2000);
  const auto [last_spread, last_cycles, last_time] = read_both();
  return std::llround(static_cast<double>(last_cycles - first_cycles) /
                      std::chrono::duration<double, std::micro>(last_time - first_time).count());
#else
  return 0;
#endif
}

// Any other file could keep the engine waiting.
bool is_in_proc(const os::Fd& file) {
  struct statfs status {};
  return ::fstatfs(file.get(), &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Server::Server(Hooks hooks, Time longest_wait)
    : hooks_(std::move(hooks)),
      sockets_(os::check(::epoll_create1(EPOLL_CLOEXEC), "create an epoll set")),
      message_(sizeof(Request) + kLongestTail) {
  clock_->longest_wait_ps = longest_wait.count();
  clock_->cycles_per_us = measure_cycles_per_us();
  using std::chrono::nanoseconds;
  clock_->realtime_origin_ns =
      nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  clock_->monotonic_origin_ns =
      nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Server::~Server() = default;

Server::Client& Server::add_client(os::Fd socket, NodeId host, Adapter& adapter) {
  epoll_event interest{.events = EPOLLIN, .data = {.u32 = ++last_id_}};
  os::check(::epoll_ctl(fd(), EPOLL_CTL_ADD, socket.get(), &interest), "watch a program's socket");
  return clients_.try_emplace(last_id_, std::move(socket), host, adapter).first->second;
}

void Server::listen(NodeId host, Adapter& adapter) {
  constexpr const char* kDoing = "open the socket of a host's RDMA device";
  os::Fd socket(
      os::check(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), kDoing));
  os::check(with_device_address(socket.get(), ::bind), kDoing);
  os::check(::listen(socket.get(), SOMAXCONN), kDoing);
  add_client(std::move(socket), host, adapter).is_listener = true;
}

void Server::accept_clients(Client& listener) {
  os::Fd socket(::accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) {
    if (errno == EMFILE) throw RunError("the hosts' programs hold too many sockets to the device");
    return;
  }
  Client& client = add_client(std::move(socket), listener.host, listener.adapter);
  socklen_t length = sizeof(client.peer);
  os::check(::getsockopt(client.socket.get(), SOL_SOCKET, SO_PEERCRED, &client.peer, &length),
            "learn who uses an RDMA device");
}

bool Server::serve(Time now) {
  std::array<epoll_event, 64> ready;
  const int count = ::epoll_wait(fd(), ready.data(), static_cast<int>(ready.size()), 0);
  for (size_t i = 0; std::cmp_less(i, count); ++i) {
    const ClientId id = ready[i].data.u32;
    Client& client = clients_.at(id);
    hooks_.stirred(client.host, 0);
    if (client.is_listener) {
      accept_clients(client);
    } else if (!serve_client(now, id, client)) {
      drop(now, id);
    }
  }
  return count > 0;
}

bool Server::serve_client(Time now, ClientId id, Client& client) {
  std::array parts{part_of_message(message_.data(), message_.size())};
  Descriptors given;
  const ssize_t length = receive_message(client.socket.get(), parts, given);
  if (length < 0) return errno == EAGAIN || errno == EINTR;
  std::vector<os::Fd> descriptors(given.numbers.begin(), given.numbers.begin() + given.count);
  const std::optional<Decoded> decoded =
      decode_request(std::span(message_).first(static_cast<size_t>(length)));
  if (!decoded) return false;
  try {
    const std::optional<Answer> made = answer(now, id, client, *decoded, std::move(descriptors));
    return !made || reply(client, *made);
  } catch (const Refusal& refusal) {
    return reply(client, {refusal.error});
  }
}

std::optional<Answer> Server::answer(Time now, ClientId id, Client& client, const Decoded& decoded,
                                     std::vector<os::Fd> descriptors) {
  const Request& request = decoded.request;
  if (std::holds_alternative<GetClock>(request)) return Answer::of(Nothing(), clock_.fd());
  if (const auto* hello = std::get_if<Hello>(&request))
    return greet(id, client, *hello, std::move(descriptors));
  if (const auto* sleep = std::get_if<SleepUntil>(&request)) {
    require(!client.session, EPROTO);
    set_deadline(id, client, deadline_of(now, sleep->time_ps));
  } else if (const auto* wake = std::get_if<WakeAt>(&request)) {
    require(client.session.has_value(), EPROTO);
    set_deadline(id, client, std::min(client.deadline, deadline_of(now, wake->time_ps)));
  } else if (std::holds_alternative<Launch>(request)) {
    launch(id, client, decoded, std::move(descriptors));
  } else {
    require(client.session.has_value(), EPROTO);
    const bool had_queue_pairs = client.session->has_queue_pairs();
    Answer made = client.session->answer(now, decoded);
    if (had_queue_pairs && !client.session->has_queue_pairs()) hooks_.wound_up();
    return made;
  }
  return std::nullopt;
}

Answer Server::greet(ClientId id, Client& client, const Hello& hello,
                     std::vector<os::Fd> descriptors) {
  require(!client.session && descriptors.size() == 1 && is_in_proc(descriptors[0]), EPROTO);
  client.page.emplace();
  Program program{id, {}, std::move(descriptors[0]), [this, id, &client] {
                    ++(*client.page)->news;
                    ++(*client.page)->wakes;
                    with_news_.insert(id);
                  }};
  if (hello.workload != kNoWorkload) program.workload = hello.workload;
  client.session.emplace(client.adapter, std::move(program));
  return Answer::of(static_cast<uint32_t>(client.adapter.devices().size()), client.page->fd());
}

void Server::launch(ClientId id, const Client& client, const Decoded& decoded,
                    std::vector<os::Fd> streams) {
  const std::string text(decoded.tail.begin(), decoded.tail.end());
  const size_t end_of_host = text.find('\0');
  require(streams.size() == kMostDescriptors && end_of_host != std::string::npos, EPROTO);
  hooks_.launch({client.host, client.peer.uid, std::get<Launch>(decoded.request).workload,
                 text.substr(0, end_of_host), text.substr(end_of_host + 1), std::move(streams),
                 [this, id](int32_t status) {
                   const auto found = clients_.find(id);
                   if (found == clients_.end()) return;
                   reply(found->second, Answer::of(status));
                   hooks_.stirred(found->second.host, 0);
                 }});
}

bool Server::reply(const Client& client, const Answer& answer) {
  std::array parts{part_of_message(&answer.error, sizeof(answer.error)),
                   part_of_message(answer.reply.data(), answer.reply.size())};
  return send_message(client.socket.get(), parts,
                      {&answer.descriptor, answer.descriptor < 0 ? 0U : 1U});
}

void Server::set_deadline(ClientId id, Client& client, Time deadline) {
  deadlines_.erase({client.deadline, id});
  client.deadline = deadline;
  if (deadline != kNever) deadlines_.emplace(deadline, id);
}

Time Server::deadline_of(Time now, int64_t time_ps) const {
  return std::max(now, std::clamp(Time(time_ps), Time(), kLongestRun) - skipped_);
}

void Server::skip_to_next_wake(Time now) {
  const Time gap = next_wake() - now;
  skipped_ += gap;
  for (const auto& [deadline, id] : std::set(deadlines_))
    set_deadline(id, clients_.at(id), deadline - gap);
  show_time(now);
}

void Server::drop(Time now, ClientId id) {
  Client& client = clients_.at(id);
  if (client.session) {
    client.session->close(now);
    hooks_.wound_up();
  }
  set_deadline(id, client, kNever);
  with_news_.erase(id);
  // A child that this process is starting may still hold the socket, and keep it in the set.
  ::epoll_ctl(fd(), EPOLL_CTL_DEL, client.socket.get(), nullptr);
  clients_.erase(id);
}

void Server::wake_programs(Time now) {
  const auto wake = [&](ClientId id, Client& client) {
    if (client.deadline == kNever) return;
    set_deadline(id, client, kNever);
    if (!client.page) return static_cast<void>(reply(client, Answer::of(Nothing())));
    ++(*client.page)->wakes;
    ::syscall(SYS_futex, &(*client.page)->wakes, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  };
  for (const ClientId id : std::exchange(with_news_, {})) {
    Client& client = clients_.at(id);
    wake(id, client);
    hooks_.stirred(client.host, client.peer.pid);
  }
  while (next_wake() <= now) {
    const ClientId id = deadlines_.begin()->second;
    Client& client = clients_.at(id);
    wake(id, client);
    hooks_.stirred(client.host, 0);
  }
}

std::vector<pid_t> Server::connected_processes(NodeId host) const {
  std::vector<pid_t> processes;
  for (const auto& [id, client] : clients_) {
    if (client.host == host && client.session && client.session->has_queue_pairs())
      processes.push_back(client.peer.pid);
  }
  return processes;
}

bool Server::has_poller(NodeId host) const {
  return std::ranges::any_of(deadlines_, [&](const auto& deadline) {
    const Client& client = clients_.at(deadline.second);
    return client.host == host && client.session;
  });
}

}  // namespace weir::verbs
