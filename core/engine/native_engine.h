#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <optional>
#include <vector>

#include <memory>
#include "weir/core/engine/engine.h"
#include "weir/core/engine/thread_team.h"

namespace weir {

inline constexpr unsigned kMostThreads = 256;

struct Threads {
  // As many of `cores` as pay for themselves, which for a small run is one.
  static Threads up_to(unsigned cores) { return {cores, false}; }
  static Threads exactly(unsigned count) { return {count, true}; }

  unsigned count = 1;
  bool is_exact = false;
};

// Weir's own engine: a conservative one. No packet reaches another node in less than the lookahead,
// so within a window of that length each node can take a turn of its own, in any order and on any
// thread. That pays on one thread too, since a node's state is fetched from memory once a turn.
class NativeEngine final : public Engine {
 public:
  explicit NativeEngine(Threads threads = {});

  // For a backend whose nodes must also keep in order with each other.
  void run_instant_by_instant() { has_windows_ = false; }
  // Runs what is due by `end`, unless stopped.
  void run_until(Time end);
  // kNever if there is none.
  Time next_time();
  Time now() const override { return now_; }

  // The most that any window was shared among.
  unsigned threads_used() const { return team_.size(); }
  uint64_t turns_of_other_threads() const;

 private:
  // A node that has had a turn lately is on the list of active ones, which each round looks
  // through. The others wait in a tree.
  struct Entry {
    Scheduler* node;
    Time due = kNever;
    uint32_t events = 0;  // of its last turn
    uint8_t idle_rounds = 0;
    bool is_active = false;
    bool has_mail = false;
  };
  using Wake = unsigned __int128;  // a time, and a node
  struct Failure {
    std::pair<Time, NodeIndex> time_and_node;
    std::exception_ptr error;
  };
  // A thread's share of a window.
  struct alignas(64) Partition {
    explicit Partition(Worker& own) : worker(own) {}

    // Its owner takes turns from the front, and a thread that has finished its own from the back.
    std::atomic<uint64_t> range = 0;
    alignas(64) Worker& worker;
    uint64_t turns_taken = 0;
    std::optional<Failure> failure;
  };

  void reschedule(Scheduler& node) override;
  // No node may call another.
  void on_outside_call() override { WEIR_ASSERT(!are_nodes_running_); }
  void add_entries();
  void set_waiting(NodeIndex index, Time due);
  Time first_waiting() const { return Time(static_cast<int64_t>(waiting_.least() >> 64U)); }
  void activate(NodeIndex index);
  // Fills `turns_`, and returns how many events they are likely to have.
  uint64_t choose_turns(bool is_window);
  void run_round();
  void run_instant();
  void run_window();
  unsigned threads_for(uint64_t events) const;
  void divide_turns(uint64_t events);
  void take_turns(unsigned member);
  void take_turn(uint32_t place, Partition& own);
  void gather();

  Threads threads_;
  bool has_windows_ = true;
  bool are_nodes_running_ = false;
  Time now_;
  Time last_;  // of this round
  std::vector<Entry> entries_;
  std::vector<NodeIndex> active_;
  bool is_sorted_ = true;
  WinnerTree<Wake> waiting_;
  Time earliest_mail_ = kNever;
  std::vector<NodeIndex> turns_;
  uint64_t events_so_far_ = 0;
  unsigned partitions_used_ = 1;
  std::deque<Worker> other_workers_;
  std::vector<std::unique_ptr<Partition>> partitions_;
  ThreadTeam team_;
};

}  // namespace weir
