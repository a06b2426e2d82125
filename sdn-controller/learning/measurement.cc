#include "weir/sdn-controller/learning/measurement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "weir/sdn-controller/guards/needs.h"

namespace weir::sdn {
namespace {

constexpr double kAllowedLate = 0.01;  // the objective is a 99th percentile
// A watermark speaks for a setting once this much of its span was under it.
constexpr Time kLeastWatermarkSpan = 200_ms;
// The most that one pause frame asks for: 65,535 quanta of 512 bits.
constexpr Bytes kLongestPause = 64_B * 65'535;

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string sign_of(const FabricView& view, const QueueSample& sum) {
  const std::string port = view.topology().port_name(sum.port);
  if (sum.drops > 0) return fmt::format("{} dropped {} packets", port, sum.drops);
  if (sum.marks > 0 && sum.packets > 0)
    return fmt::format("{} marked {:.2g}% of its packets", port,
                       std::min(99.0, 100 * share_of(sum.marks, sum.packets)));
  if (sum.pause_frames > 0) return fmt::format("{} sent {} pause frames", port, sum.pause_frames);
  return fmt::format("{} held {}", port, approximately(sum.watermark));
}

}  // namespace

bool shows_congestion(const QueueSample& sample) {
  return sample.marks + sample.pause_frames + sample.drops > 0 ||
         (!sample.knows({Figure::marks}) && sample.knows(needs::kAnyChangeOfThresholds) &&
          std::max(sample.watermark, sample.depth) > sample.thresholds.kmin);
}

void Measurement::add(const Telemetry& telemetry, const Cadence::Round& round) {
  if (round.length == Time()) return;
  length_ += round.length;
  bytes_ += round.bytes;
  if (round.ends_step) totals_.emplace_back(length_.over(1_s), bytes_);
  for (const QueueSample& sample : telemetry.queues) add(sample);
  for (const NicSample& nic : telemetry.nics) cnps_ += nic.cnps.value_or(0);
}

void Measurement::add(const QueueSample& sample) {
  const auto [entry, is_new] = queues_.try_emplace(view_->index(sample), Queue{sample});
  Queue& queue = entry->second;
  QueueSample& sum = queue.sum;
  if (!is_new) {
    sum.sent += sample.sent;
    sum.packets += sample.packets;
    sum.waited_over[kEdgeOfBound] += sample.waited_over[kEdgeOfBound];
    sum.marks += sample.marks;
    sum.drops += sample.drops;
    sum.pause_frames += sample.pause_frames;
    sum.pausing += sample.pausing;
    sum.unknown.add(sample.unknown);
    sum.thresholds = sample.thresholds;
    sum.watermark = sample.watermark;
  }
  const bool is_polled_apart = sample.watermark_span > Time();
  const Time until = is_polled_apart ? sample.watermark_at : sample.at;
  if (!sample.knows({Figure::watermark}) || until < settled_ + kLeastWatermarkSpan) return;
  queue.peak = queue.is_peak_own ? std::max(*queue.peak, sample.watermark) : sample.watermark;
  queue.is_peak_own = until - (is_polled_apart ? sample.watermark_span : sample.span) >= settled_;
}

Measurement::Fit Measurement::fit() const {
  const auto count = static_cast<double>(totals_.size());
  double mean_time = 0;
  double mean_bytes = 0;
  for (const auto& [time, bytes] : totals_) {
    mean_time += time / count;
    mean_bytes += bytes / count;
  }
  Fit line;
  for (const auto& [time, bytes] : totals_) {
    line.spread_of_times += std::pow(time - mean_time, 2);
    line.slope += (time - mean_time) * (bytes - mean_bytes);
  }
  line.slope = std::max(1.0, line.slope / line.spread_of_times);
  for (const auto& [time, bytes] : totals_)
    line.squared_residuals += std::pow((bytes - mean_bytes) / line.slope - (time - mean_time), 2);
  return line;
}

double Measurement::error() const {
  const Fit line = fit();
  return std::sqrt(line.squared_residuals / static_cast<double>(steps() - 1) /
                   line.spread_of_times);
}

Gain Measurement::gain_over(const Measurement& base) const {
  const Fit own = fit();
  const Fit other = base.fit();
  // Each has few points, and the job swings alike under both, so they share one variance.
  const double variance = (own.squared_residuals + other.squared_residuals) /
                          static_cast<double>(steps() + base.steps() - 2);
  const double ratio = own.slope / other.slope;
  return {ratio - 1,
          ratio * std::sqrt(variance / own.spread_of_times + variance / other.spread_of_times)};
}

double Measurement::shift_from(const Measurement& base) const {
  std::map<PortId, double> differences;
  for (const auto& [measurement, sign] : {std::pair(this, 1), std::pair(&base, -1)}) {
    for (const auto& [index, queue] : measurement->queues_) {
      if (view_->faces_host(queue.sum.port))
        differences[queue.sum.port] +=
            sign * queue.sum.sent.over(1_B) / std::max(1.0, measurement->bytes_);
    }
  }
  double shift = 0;
  for (const auto& [port, difference] : differences) shift += std::abs(difference) / 2;
  return shift;
}

// With no histogram, the marks give a bound: a packet that waited past the objective was marked at
// least as often as the ramp marks at that depth.
double Measurement::most_late_share(const Queue& queue) const {
  const QueueSample& sum = queue.sum;
  const std::optional<Objective>& objective = view_->class_of(sum).objective;
  if (!objective) return 0;
  if (sum.knows(needs::kLateShare)) return sum.late_share();
  const Bytes bound = bytes_sent_in(objective->queue_delay_p99, view_->rate(sum.port));
  if (queue.peak && *queue.peak <= bound) return 0;
  const auto& [kmin, kmax, pmax, alpha] = sum.thresholds;
  if (!sum.knows(needs::kLateShareByMarks) || !view_->class_of(sum).marks || bound <= kmin)
    return 1;
  const double chance = bound >= kmax ? 1 : pmax * (bound - kmin).over(kmax - kmin);
  return chance == 0 ? 1 : std::min(1.0, share_of(sum.marks, sum.packets) / chance);
}

double Measurement::most_paused_share(const QueueSample& sum) const {
  if (sum.knows({Figure::pausing})) return sum.pausing.over(length_);
  return std::min(1.0, static_cast<double>(sum.pause_frames) *
                           time_to_send(kLongestPause, view_->rate(sum.port)).over(length_));
}

QueuePressure Measurement::pressure() const {
  constexpr double kLeastBound = 1e-9;
  QueuePressure pressure;
  const QueueSample* worst = nullptr;
  const auto gravity = [](const QueueSample& sum) {
    return std::tuple(sum.drops, share_of(sum.marks, sum.packets), sum.pause_frames, sum.port);
  };
  for (const auto& [index, queue] : queues_) {
    const QueueSample& sum = queue.sum;
    const double late = most_late_share(queue) / kAllowedLate;
    const double allowed = std::max(kLeastBound, view_->class_of(sum).bounds().pause_share);
    pressure.marked = std::max(pressure.marked, share_of(sum.marks, sum.packets));
    pressure.late = std::max(pressure.late, late);
    pressure.paused = std::max(pressure.paused, most_paused_share(sum) / allowed);
    pressure.surely_paused = std::max(pressure.surely_paused, sum.pausing.over(length_) / allowed);
    pressure.drops_a_second += static_cast<double>(sum.drops) / length_.over(1_s);
    pressure.awaits_watermark |= late > 1 && !queue.is_peak_own && sum.knows({Figure::watermark}) &&
                                 !sum.knows(needs::kLateShare);
    if (shows_congestion(sum) && (worst == nullptr || gravity(sum) > gravity(*worst))) worst = &sum;
  }
  pressure.is_congested = worst != nullptr || cnps_ > 0;
  pressure.sign =
      worst != nullptr ? sign_of(*view_, *worst) : fmt::format("the NICs got {} CNPs", cnps_);
  return pressure;
}

}  // namespace weir::sdn
