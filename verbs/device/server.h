#pragma once

#include <sys/socket.h>

#include <functional>
#include <set>

#include "weir/verbs/device/session.h"
#include "weir/verbs/device/shared_page.h"

namespace weir::verbs {

// A program's wish to run a script on another host.
struct LaunchRequest {
  NodeId from;
  uid_t user;
  size_t workload;
  std::string host;
  std::string script;
  std::vector<os::Fd> streams;
  std::function<void(int status)> report_end;
};

// The sockets on which the programs of a lab's hosts reach their devices and the lab's clock.
class Server : Immovable {
 public:
  struct Hooks {
    // Threads of this host may have been woken. `process` is 0 unless it is a program with news.
    std::function<void(NodeId host, pid_t process)> stirred;
    // Throws Refusal.
    std::function<void(LaunchRequest)> launch;
    // A queue pair has gone, so its program may be about to look at the counters.
    std::function<void()> wound_up;
  };

  // `longest_wait` is the most virtual time that a program should ask to wait for.
  Server(Hooks hooks, Time longest_wait);
  ~Server();

  // In the calling thread's network namespace.
  void listen(NodeId host, Adapter& adapter);
  // Readable while a program waits for an answer.
  int fd() const { return sockets_.get(); }
  // Answers what has been asked, without waiting. False if there was nothing.
  bool serve(Time now);

  int64_t cycles_per_us() const { return clock_->cycles_per_us; }
  // What programs' clocks read.
  void show_time(Time now) { clock_->now_ps = (now + skipped_).count(); }
  // Moves those clocks on to the next wake, while the fabric's stays at `now`.
  void skip_to_next_wake(Time now);
  void show_fabric_busy(bool is_busy) { clock_->is_fabric_busy = is_busy ? 1 : 0; }
  // The earliest that a program waits for; kNever if none does.
  Time next_wake() const { return deadlines_.empty() ? kNever : deadlines_.begin()->first; }
  // Wakes those whose time has come, or that have news.
  void wake_programs(Time now);

  // Those that have a queue pair, whose peer may write to their memory.
  std::vector<pid_t> connected_processes(NodeId host) const;
  // Whether a program of that host polls for a completion.
  bool has_poller(NodeId host) const;

 private:
  struct Client {
    Client(os::Fd its_socket, NodeId its_host, Adapter& its_adapter)
        : socket(std::move(its_socket)), host(its_host), adapter(its_adapter) {}

    os::Fd socket;
    NodeId host;
    Adapter& adapter;
    bool is_listener = false;
    ucred peer{};
    Time deadline = kNever;
    std::optional<SharedPage<ProgramPage>> page;
    std::optional<Session> session;
  };
  using ClientId = uint32_t;

  Client& add_client(os::Fd socket, NodeId host, Adapter& adapter);
  void accept_clients(Client& listener);
  // False if it has gone, or talks nonsense.
  bool serve_client(Time now, ClientId id, Client& client);
  // Nothing if the answer is to come later, or never.
  std::optional<Answer> answer(Time now, ClientId id, Client& client, const Decoded& decoded,
                               std::vector<os::Fd> descriptors);
  Answer greet(ClientId id, Client& client, const Hello& hello, std::vector<os::Fd> descriptors);
  void launch(ClientId id, const Client& client, const Decoded& decoded,
              std::vector<os::Fd> streams);
  // By the fabric's clock, of a time by the programs'.
  Time deadline_of(Time now, int64_t time_ps) const;
  static bool reply(const Client& client, const Answer& answer);
  void set_deadline(ClientId id, Client& client, Time deadline);
  void drop(Time now, ClientId id);

  Hooks hooks_;
  os::Fd sockets_;  // an epoll set
  SharedPage<ClockPage> clock_;
  std::set<std::pair<Time, ClientId>> deadlines_;
  std::set<ClientId> with_news_;
  std::map<ClientId, Client> clients_;
  ClientId last_id_ = 0;
  Time skipped_;
  std::vector<uint8_t> message_;
};

}  // namespace weir::verbs
