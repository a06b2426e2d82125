#include "weir/core/config/buffer_plan.h"

#include <algorithm>
#include <functional>

#include "weir/core/config/policy.h"

namespace weir {
namespace {

Bytes down_to_cells(const Chip& chip, Bytes size) {
  return chip.cell * (size.count() / chip.cell.count());
}

BufferPlan divide_buffer(const BufferRequest& request, int64_t classes) {
  const Chip& chip = request.chip;
  BufferPlan plan;
  Bytes largest;
  for (const PlannedPorts& ports : request.ports) {
    const HeadroomSum sum = size_headroom(chip, ports.rate, ports.cable * 2, request.mtu);
    const Bytes headroom = std::max(sum.total, chip.in_whole_cells(ports.vendors.value_or(0_B)));
    const int64_t ingresses = ports.count * classes;
    plan.ports.push_back({sum, headroom});
    plan.reserves += chip.in_whole_cells(chip.reserve) * ingresses;
    plan.all_headroom += headroom * ingresses;
    // So that each ingress can hold a frame while it sends another on.
    plan.least_pool += chip.in_whole_cells(request.mtu) * 2 * ingresses;
    largest = std::max(largest, headroom);
  }
  plan.kept_headroom = std::max(
      largest, chip.in_whole_cells(plan.all_headroom.scaled(1 / request.oversubscription)));
  plan.pool = down_to_cells(chip, chip.buffer - plan.reserves - plan.kept_headroom);
  return plan;
}

void set_thresholds(const BufferRequest& request, BufferPlan& plan) {
  const Chip& chip = request.chip;
  const EcnProfile usual;
  plan.pause_point = down_to_cells(chip, plan.pool.scaled(2 * chip.alpha / (1 + 2 * chip.alpha)));
  for (size_t i = 0; i < plan.ports.size(); ++i) {
    PortsPlan& own = plan.ports[i];
    const Bytes kmax = usual.kmax.at(request.ports[i].rate);
    own.is_ecn_lowered = kmax > plan.pause_point;
    own.kmax = down_to_cells(chip, std::min(kmax, plan.pause_point));
    own.kmin =
        down_to_cells(chip, usual.kmin.at(request.ports[i].rate).scaled(own.kmax.over(kmax)));
  }
}

// The ports that need most are taken first, and every lossless class of each is busy.
void count_fan_in(const BufferRequest& request, BufferPlan& plan) {
  std::vector<Bytes> headrooms;
  Rate fastest;
  for (size_t i = 0; i < plan.ports.size(); ++i) {
    headrooms.insert(headrooms.end(), static_cast<size_t>(request.ports[i].count),
                     plan.ports[i].headroom * request.classes);
    fastest = std::max(fastest, request.ports[i].rate);
  }
  std::ranges::sort(headrooms, std::greater());
  headrooms.pop_back();  // the receiver's
  Bytes used;
  for (const Bytes each : headrooms)
    plan.lossless_fan_in += (used += each) <= plan.kept_headroom ? 1 : 0;
  // N ingresses that each hold a burst are below alpha x (pool - N x burst).
  const double bursts =
      plan.pool.over(bytes_sent_in(request.round_trip, fastest)) - 1 / request.chip.alpha;
  plan.unpaused_fan_in =
      static_cast<int64_t>(std::clamp(bursts, 0.0, static_cast<double>(headrooms.size())));
}

}  // namespace

BufferPlan plan_buffer(const BufferRequest& request) {
  BufferPlan plan = divide_buffer(request, request.classes);
  while (plan.most_classes < kPriorities && divide_buffer(request, plan.most_classes + 1).fits())
    ++plan.most_classes;
  if (!plan.fits()) return plan;
  set_thresholds(request, plan);
  count_fan_in(request, plan);
  return plan;
}

}  // namespace weir
