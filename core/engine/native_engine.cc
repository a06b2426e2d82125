#include "weir/core/engine/native_engine.h"

#include <algorithm>
#include <iterator>

#include "weir/core/prefetch.h"

namespace weir {
namespace {

constexpr unsigned __int128 kNoWake = static_cast<unsigned __int128>(kNever.count()) << 64U;
// What a turn costs beside its events, counted in events.
constexpr uint32_t kCostOfTurn = 4;
constexpr uint64_t kEventsInCache = 2000;  // of one window

}  // namespace

NativeEngine::NativeEngine(Threads threads)
    : threads_(threads),
      waiting_(0, kNoWake),
      team_([this](unsigned member) { take_turns(member); }) {
  WEIR_ASSERT(threads.count > 0 && threads.count <= kMostThreads);
  partitions_.push_back(std::make_unique<Partition>(main_worker_));
}

uint64_t NativeEngine::turns_of_other_threads() const {
  uint64_t turns = 0;
  for (size_t i = 1; i < partitions_.size(); ++i) turns += partitions_[i]->turns_taken;
  return turns;
}

void NativeEngine::add_entries() {
  WEIR_ASSERT(entries_.empty());
  for (Scheduler& node : nodes_) entries_.push_back({&node});
  waiting_ = WinnerTree<Wake>(nodes_.size(), kNoWake);
}

void NativeEngine::set_waiting(NodeIndex index, Time due) {
  waiting_.set(index, static_cast<Wake>(due.count()) << 64U | index);
}

void NativeEngine::reschedule(Scheduler& node) {
  Entry& entry = entries_[node.index()];
  const Time due = node.next_time();
  if (std::exchange(entry.due, due) != due && !entry.is_active) set_waiting(node.index(), due);
}

void NativeEngine::activate(NodeIndex index) {
  Entry& entry = entries_[index];
  if (std::exchange(entry.is_active, true)) return;
  if (entry.due != kNever) set_waiting(index, kNever);
  active_.push_back(index);
  is_sorted_ = false;
}

Time NativeEngine::next_time() {
  if (entries_.size() != nodes_.size()) add_entries();
  settle();
  earliest_mail_ = std::min(earliest_mail_, std::exchange(main_worker_.earliest_mail, kNever));
  if (!main_worker_.reports.empty()) return now_;
  Time next = std::min({coordinator().next_time(), earliest_mail_, first_waiting()});
  for (const NodeIndex index : active_) next = std::min(next, entries_[index].due);
  return next;
}

void NativeEngine::run_until(Time end) {
  while (!is_stopped()) {
    const Time next = next_time();
    if (next > end || next == kNever) return;
    now_ = last_ = next;
    if (main_worker_.reports.empty() && coordinator().next_time() > now_) {
      if (has_windows_) {
        last_ = std::min({now_ + lookahead() - Time(1), coordinator().next_time() - Time(1),
                          horizon_(now_), end});
      }
      run_round();
      now_ = last_;
    }
    coordinate(now_);
    visit_if_due();
  }
}

void NativeEngine::run_round() try {
  are_nodes_running_ = true;
  last_ > now_ ? run_window() : run_instant();
  are_nodes_running_ = false;
} catch (...) {
  are_nodes_running_ = false;
  throw;
}

uint64_t NativeEngine::choose_turns(bool is_window) {
  // Traffic comes in bursts, and to leave the list and come back costs more than to be passed over.
  constexpr uint8_t kIdleRoundsOnList = 32;
  while (first_waiting() <= last_) activate(static_cast<NodeIndex>(waiting_.least()));
  if (is_window && !std::exchange(is_sorted_, true)) std::ranges::sort(active_);
  turns_.clear();
  earliest_mail_ = kNever;
  uint64_t events = 0;
  size_t kept = 0;
  for (const NodeIndex index : active_) {
    Entry& entry = entries_[index];
    if (std::exchange(entry.has_mail, false) || entry.due <= last_) {
      turns_.push_back(index);
      events += entry.events + kCostOfTurn;
      entry.idle_rounds = 0;
    } else if (!is_window || ++entry.idle_rounds >= kIdleRoundsOnList) {
      entry.is_active = false;
      if (entry.due != kNever) set_waiting(index, entry.due);
      continue;
    }
    active_[kept++] = index;
  }
  active_.resize(kept);
  return events;
}

void NativeEngine::run_instant() {
  choose_turns(false);
  for (const NodeIndex index : turns_) {
    Entry& entry = entries_[index];
    entry.node->run_until(last_, main_worker_);
    entry.due = entry.node->next_time();
  }
}

unsigned NativeEngine::threads_for(uint64_t events) const {
  // Fewer than these take less time than it does to share them out, or to start a thread.
  constexpr uint64_t kEventsForThread = 250;
  constexpr uint64_t kEventsOfSmallRun = 2'000'000;
  uint64_t threads = std::min<uint64_t>(threads_.count, turns_.size());
  if (!threads_.is_exact)
    threads = events_so_far_ < kEventsOfSmallRun ? 1 : std::min(threads, events / kEventsForThread);
  return static_cast<unsigned>(std::max<uint64_t>(1, threads));
}

// Into runs of neighbours, so that a node stays on one core and most of its packets do too.
void NativeEngine::divide_turns(uint64_t events) {
  const unsigned threads = partitions_used_;
  uint64_t end = 0;
  uint64_t given = 0;
  for (unsigned member = 0; member < threads; ++member) {
    const uint64_t begin = end;
    if (member + 1 == threads) end = turns_.size();
    for (; end < turns_.size() && given * threads < events * (member + 1); ++end)
      given += entries_[turns_[end]].events + kCostOfTurn;
    partitions_[member]->range.store(begin << 32U | end, std::memory_order_relaxed);
  }
}

void NativeEngine::run_window() {
  const uint64_t events = choose_turns(true);
  events_so_far_ += events;
  partitions_used_ = threads_for(events);
  while (partitions_.size() < partitions_used_)
    partitions_.push_back(std::make_unique<Partition>(other_workers_.emplace_back(cells_)));
  for (unsigned member = 0; member < partitions_used_; ++member) {
    partitions_[member]->worker.prefetches = events > kEventsInCache;
    partitions_[member]->worker.has_company = partitions_used_ > 1;
  }
  if (partitions_used_ > 1) {
    divide_turns(events);
    team_.run(partitions_used_);
  } else {
    for (uint32_t place = 0; place < turns_.size(); ++place) take_turn(place, *partitions_.front());
  }
  main_worker_.prefetches = main_worker_.has_company = false;
  gather();
}

void NativeEngine::take_turns(unsigned member) {
  for (unsigned i = 0; i < partitions_used_; ++i) {
    std::atomic<uint64_t>& shared = partitions_[(member + i) % partitions_used_]->range;
    for (uint64_t range = shared.load(std::memory_order_relaxed);;) {
      const auto begin = static_cast<uint32_t>(range >> 32U);
      const auto end = static_cast<uint32_t>(range);
      if (begin == end) break;
      const uint64_t rest = i == 0 ? range + (uint64_t{1} << 32U) : range - 1;
      if (!shared.compare_exchange_weak(range, rest, std::memory_order_relaxed)) continue;
      take_turn(i == 0 ? begin : end - 1, *partitions_[member]);
      range = rest;
    }
  }
}

void NativeEngine::take_turn(uint32_t place, Partition& own) {
  Entry& entry = entries_[turns_[place]];
  if (place + 1 < turns_.size()) prefetch(entries_[turns_[place + 1]].node, sizeof(Scheduler));
  ++own.turns_taken;
  try {
    entry.events = entry.node->run_until(last_, own.worker);
    entry.due = entry.node->next_time();
  } catch (...) {
    const std::pair where(entry.node->now(), turns_[place]);
    if (!own.failure || where < own.failure->time_and_node)
      own.failure = {where, std::current_exception()};
  }
}

void NativeEngine::gather() {
  const Failure* first = nullptr;  // so that the error does not depend on the threads either
  for (unsigned member = 0; member < partitions_used_; ++member) {
    const std::optional<Failure>& failure = partitions_[member]->failure;
    if (failure && (first == nullptr || failure->time_and_node < first->time_and_node))
      first = &*failure;
    Worker& worker = partitions_[member]->worker;
    for (const NodeIndex index : worker.mailed) {
      activate(index);
      entries_[index].has_mail = true;
    }
    worker.mailed.clear();
    earliest_mail_ = std::min(earliest_mail_, std::exchange(worker.earliest_mail, kNever));
    if (member == 0) continue;
    std::ranges::move(worker.reports, std::back_inserter(main_worker_.reports));
    worker.reports.clear();
  }
  if (first != nullptr) std::rethrow_exception(first->error);
}

}  // namespace weir
