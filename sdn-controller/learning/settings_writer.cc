#include "weir/sdn-controller/learning/settings_writer.h"

#include <algorithm>
#include <cmath>

#include "weir/sdn-controller/guards/change_in_words.h"
#include "weir/sdn-controller/guards/needs.h"
#include "weir/sdn-controller/guards/scope.h"
#include "weir/sdn-controller/learning/measurement.h"

namespace weir::sdn {
namespace {

constexpr int kAttempts = 3;
// Beyond it one port could take most of the pool.
constexpr double kHighestLearntAlpha = 2;

}  // namespace

bool SettingsWriter::Attempts::take(Time now, Time patience) {
  if (left == 0 || now < next) return false;
  --left;
  next = now + patience;
  return true;
}

void SettingsWriter::want(const Settings& settings, std::string reason) {
  wanted_ = settings;
  reason_ = std::move(reason);
  for (auto& [index, queue] : queues_) queue.attempts.left = kAttempts;
  hosts_.clear();
}

Thresholds SettingsWriter::wanted_for(const QueueSample& sample, const Thresholds& first) const {
  const TrafficClass& traffic_class = view_.class_of(sample);
  Thresholds wanted = first;
  if (wanted_.ecn_factor != 1 && traffic_class.reacts_to_marks()) {
    const Bytes deepest =
        std::max({first.kmax, view_.pool(sample.port) / 2, view_.largest_frame()});
    wanted.kmax = std::clamp(first.kmax.scaled(wanted_.ecn_factor), view_.largest_frame(), deepest);
    // To SONiC a threshold of 0 is the whole buffer.
    wanted.kmin = std::clamp(first.kmin.scaled(wanted_.ecn_factor), 1_B, wanted.kmax);
  }
  if (wanted_.alpha_factor != 1 && traffic_class.lossless && !view_.pfc_of(sample).threshold) {
    const double raised = std::exp2(std::floor(std::log2(first.pfc_alpha * wanted_.alpha_factor)));
    wanted.pfc_alpha = std::max(first.pfc_alpha, std::min(raised, kHighestLearntAlpha));
  }
  return wanted;
}

SettingsWriter::Progress SettingsWriter::write_thresholds(const Telemetry& telemetry, Plan& plan) {
  Progress progress;
  const bool is_as_found = wanted_.ecn_factor == 1 && wanted_.alpha_factor == 1;
  if (is_as_found && queues_.empty()) return progress;
  for (const QueueSample& sample : telemetry.queues) {
    if (!sample.knows(needs::kAnyChangeOfThresholds)) continue;
    auto entry = queues_.find(view_.index(sample));
    if (entry == queues_.end()) {
      if (is_as_found || !shows_congestion(sample)) continue;
      entry = queues_.emplace(view_.index(sample), Queue{sample.thresholds, {kAttempts}}).first;
    }
    Queue& queue = entry->second;
    const Thresholds wanted = wanted_for(sample, queue.first);
    const size_t in_scope = writes_to(view_.settings(), view_.owner(sample.port)) ? 1 : 0;
    if (wanted != sample.thresholds) {
      progress.behind += in_scope;
      const bool may_yet_arrive =
          sample.thresholds == queue.replaced &&
          telemetry.at < queue.attempts.next + write_allowance(view_.settings());
      if (may_yet_arrive || !queue.attempts.take(telemetry.at, patience())) continue;
      queue.replaced = sample.thresholds;
      plan.thresholds.push_back(
          {sample, wanted, reason_ + "; " + change_in_words(sample.thresholds, wanted)});
    } else if (wanted != queue.first) {
      progress.there += in_scope;
    }
  }
  return progress;
}

SettingsWriter::Progress SettingsWriter::write_nics(const Telemetry& telemetry, Plan& plan) {
  Progress progress;
  for (const NicSample& nic : telemetry.nics) {
    const NodeId leaf = view_.topology().neighbour(view_.topology().node(nic.host).ports.front());
    const bool is_in_scope = writes_to(view_.settings(), leaf);
    if (nic.tuning == wanted_.dcqcn) {
      progress.there += is_in_scope ? 1 : 0;
      hosts_.erase(nic.host);  // so that an agent which starts again gets it again
      continue;
    }
    progress.behind += is_in_scope ? 1 : 0;
    Attempts& attempts =
        hosts_.try_emplace(nic.host, Attempts{is_in_scope ? kAttempts : 1}).first->second;
    if (!attempts.take(telemetry.at, patience())) continue;
    plan.nics.push_back({nic.host, nic.tuning, wanted_.dcqcn, reason_,
                         is_in_scope ? Outcome::applied : Outcome::shadow,
                         telemetry.at + view_.settings().delay});
  }
  return progress;
}

}  // namespace weir::sdn
