#include "weir/core/engine/scheduler.h"

#include <utility>

#include <array>
#include "weir/core/engine/channel.h"
#include "weir/core/engine/engine.h"
#include "weir/core/prefetch.h"

namespace weir {

Scheduler::Scheduler(Engine& engine, NodeIndex index, uint32_t ports)
    : order_(1 + 2 * size_t{ports}, kNothing),
      ports_(ports),
      sources_(1 + 2 * size_t{ports}),
      engine_(engine),
      index_(index) {
  WEIR_ASSERT(sources_.size() < size_t{1} << kSourceBits);
}

Time Scheduler::now() const { return is_running_ ? now_ : engine_.now(); }

Time Scheduler::distant_time() const {
  return order_.least() == kNothing ? kNever : std::ranges::min(sources_, {}, &Source::at).at;
}

void Scheduler::move_epoch() {
  epoch_ = next_time();
  for (uint32_t source = 0; source < sources_.size(); ++source)
    set_time(source, sources_[source].at);
}

void Scheduler::enter_from_outside() {
  now_ = engine_.now();
  worker_ = &engine_.touch(*this);
}

uint32_t Scheduler::add_port(PacketSink& receiver, Event& transmitter) {
  WEIR_ASSERT(ports_added_ < ports_);
  set_receiver(ports_added_, receiver);
  sources_[1 + ports_ + ports_added_].target = &transmitter;
  return ports_added_++;
}

void Scheduler::schedule(Time at, Event& event) {
  admit(at);
  timers_.push({at, timers_set_++, &event});
  if (at < sources_[0].at) set_time(0, at);
}

void Scheduler::report(Time now, std::function<void(Time at)> handle) {
  admit(now);
  worker_->reports.push_back({now, index_, std::move(handle)});
}

void Scheduler::fire_timer() {
  Event& event = *timers_.top().event;
  timers_.pop();
  set_time(0, timers_.empty() ? kNever : timers_.top().at);
  event.fire(now_);
}

void Scheduler::receive(uint32_t source) {
  Source& channel = sources_[source];
  InFlight* const arrived = channel.first;
  channel.first = arrived->next;
  prefetch(channel.first);
  set_time(source, arrived->next_at);
  ++arrivals_;
  static_cast<PacketSink*>(channel.target)->arrive(now_, arrived->packet);
  worker_->cells.give_back(arrived);
}

// Walks several channels side by side, so that their waits for memory overlap.
void Scheduler::announce_packets(Time last) const {
  struct Cursor {
    const InFlight* at;
    const PacketSink* receiver;
    QpId last_qp;
  };
  std::array<Cursor, 32> cursors;
  for (uint32_t source = 1; source <= ports_;) {
    size_t count = 0;
    for (; source <= ports_ && count < cursors.size(); ++source) {
      const Source& channel = sources_[source];
      if (channel.at > last) continue;
      prefetch(channel.first);
      prefetch(channel.target);
      cursors[count++] = {channel.first, static_cast<const PacketSink*>(channel.target), kNoQp};
    }
    while (count > 0) {
      size_t kept = 0;
      for (size_t i = 0; i < count; ++i) {
        const auto [at, receiver, last_qp] = cursors[i];
        prefetch(at->next);
        if (at->packet.qp != last_qp) receiver->expect(at->packet);
        cursors[kept] = {at->next, receiver, at->packet.qp};
        kept += at->next_at <= last ? 1 : 0;
      }
      count = kept;
    }
  }
}

// A busy transmitter asks for its next time at once, so its key is left until then.
void Scheduler::transmit(uint32_t source) {
  Source& transmitter = sources_[source];
  transmitter.at = kNever;
  static_cast<Event*>(transmitter.target)->fire(now_);
  if (transmitter.at == kNever) order_.set(source, kNothing);
}

uint32_t Scheduler::run_until(Time last, Worker& worker) {
  worker_ = &worker;
  collect_mail();
  if (next_time() > last) return 0;
  if (static_cast<uint64_t>((last - epoch_).count()) > kBeyondReach / 2) [[unlikely]]
    move_epoch();
  if (worker.prefetches) announce_packets(last);
  const uint64_t end = static_cast<uint64_t>((last - epoch_).count() + 1) << kSourceBits;
  uint32_t events = 0;
  is_running_ = true;
  for (uint64_t key = order_.least(); key < end; key = order_.least(), ++events) {
    now_ = epoch_ + Time(static_cast<int64_t>(key >> kSourceBits));
    const uint32_t source = source_of(key);
    if (source > ports_) {
      transmit(source);
    } else if (source > 0) {
      receive(source);
    } else {
      fire_timer();
      // Only the coordinator stops a run, and all its events are timers.
      if (engine_.is_stopped()) break;
    }
  }
  is_running_ = false;
  post_mail();
  return events;
}

bool Scheduler::add_to_mailbox(Mail& mail, bool has_company) {
  Mail* earlier = mail.next = mailbox_.load(std::memory_order_relaxed);
  if (!has_company) mailbox_.store(&mail, std::memory_order_relaxed);
  while (has_company && !mailbox_.compare_exchange_weak(earlier, &mail, std::memory_order_release,
                                                        std::memory_order_relaxed))
    mail.next = earlier;
  return earlier == nullptr;
}

void Scheduler::post_mail() {
  for (Channel* channel = std::exchange(loaded_channels_, nullptr); channel != nullptr;
       channel = channel->next_loaded_) {
    Mail* const mail =
        worker_->cells.make<Mail>(nullptr, channel->first_, std::exchange(channel->last_, nullptr),
                                  channel->first_at_, channel->port_);
    worker_->earliest_mail = std::min(worker_->earliest_mail, mail->at);
    Scheduler& receiver = *channel->receiver_;
    if (receiver.add_to_mailbox(*mail, worker_->has_company))
      worker_->mailed.push_back(receiver.index_);
  }
}

void Scheduler::collect_mail() {
  Mail* mail = mailbox_.load(std::memory_order_relaxed);
  if (mail == nullptr) return;
  if (worker_->has_company) {
    mail = mailbox_.exchange(nullptr, std::memory_order_acquire);
  } else {
    mailbox_.store(nullptr, std::memory_order_relaxed);
  }
  // The mailbox has the newest first.
  Mail* oldest = nullptr;
  while (mail != nullptr) {
    prefetch(mail->first);
    Mail* const earlier = std::exchange(mail->next, oldest);
    oldest = std::exchange(mail, earlier);
  }
  while (oldest != nullptr) {
    WEIR_ASSERT(oldest->at >= now_);
    Source& channel = sources_[1 + oldest->port];
    if (channel.first == nullptr) {
      channel.first = oldest->first;
      set_time(1 + oldest->port, oldest->at);
    } else {
      channel.last->next = oldest->first;
      channel.last->next_at = oldest->at;
    }
    channel.last = oldest->last;
    worker_->cells.give_back(std::exchange(oldest, oldest->next));
  }
}

}  // namespace weir
