#include "weir/cli/check/plan_view.h"

#include <fmt/format.h>

#include <cmath>

#include "weir/experiments/wording.h"
#include "weir/formats/convert/cable.h"
#include "weir/json/json.h"

namespace weir::cli {
namespace {

using experiments::counted;

constexpr int kPlanFormat = 1;

void print_term(std::string_view name, Bytes size, const std::string& how = "") {
  fmt::print("  {:<22}{:>12} B{}{}\n", name, size.count(), how.empty() ? "" : "   ", how);
}

std::string in_cells(const Chip& chip, Bytes size) {
  return fmt::format("{} cells", size.count() / chip.cell.count());
}

void print_answer(const BufferRequest& request, const BufferPlan& plan) {
  const std::string classes = counted(static_cast<size_t>(request.classes), "lossless class", "es");
  const std::string buffer =
      fmt::format("{}'s {}", request.chip.title, approximately(request.chip.buffer));
  if (!plan.fits()) {
    return fmt::print(
        "It does not fit: with {}, {} is {} short. {}\n", classes, buffer,
        approximately(plan.least_pool - plan.pool),
        plan.most_classes == 0
            ? "Use shorter cables or fewer ports, or share the headroom with --oversubscription."
            : fmt::format("It can carry {}.", plan.most_classes));
  }
  fmt::print("It fits: with {}, {} leaves a pool of {}. It can carry {}.\n", classes, buffer,
             approximately(plan.pool),
             counted(static_cast<size_t>(plan.most_classes), "lossless class", "es"));
  fmt::print(
      "{} can send to one without a drop, and {} can each send a burst of {} without a pause.\n",
      counted(static_cast<size_t>(plan.lossless_fan_in), "port"), plan.unpaused_fan_in,
      approximately(request.round_trip));
}

void print_headroom(const BufferRequest& request, const PlannedPorts& ports,
                    const PortsPlan& plan) {
  const Chip& chip = request.chip;
  const HeadroomSum& sum = plan.sum;
  fmt::print("\nHeadroom of {} at {}, with {} m of cable and an MTU of {}\n",
             counted(static_cast<size_t>(ports.count), "port"), approximately(ports.rate),
             formats::metres_of(ports.cable), request.mtu.count());
  print_term("the cable, both ways", sum.cable);
  print_term("until the peer stops", sum.reaction);
  print_term("frames under way", sum.frames);
  if (sum.in_chip != 0_B) print_term("inside the chip", sum.in_chip);
  print_term("in flight", sum.in_flight());
  print_term(
      "in cells", sum.in_flight().scaled(sum.waste),
      fmt::format("x {:.3f}, if {:.0f}% of the bytes take {:.2f} times their size in cells of {} B",
                  sum.waste, 100 * chip.small_share, sum.worst_waste, chip.cell.count()));
  if (sum.margin != 0_B) print_term("margin", sum.margin);
  if (ports.vendors) print_term("the platform's table", *ports.vendors);
  print_term("xoff", plan.headroom, in_cells(chip, plan.headroom));
}

void print_pools(const BufferRequest& request, const BufferPlan& plan) {
  const Chip& chip = request.chip;
  fmt::print("\nPools\n");
  print_term("buffer", chip.buffer);
  print_term("less reserves", plan.reserves,
             fmt::format("{} B for each lossless class of each port",
                         chip.in_whole_cells(chip.reserve).count()));
  print_term(
      "less headroom", plan.kept_headroom,
      request.oversubscription == 1
          ? "xoff for each of those"
          : fmt::format("shared: {} B / {}", plan.all_headroom.count(), request.oversubscription));
  print_term("shared pool", plan.pool,
             fmt::format("{}; it needs {} B, two frames for each", in_cells(chip, plan.pool),
                         plan.least_pool.count()));
}

void print_thresholds(const BufferRequest& request, const BufferPlan& plan) {
  const Chip& chip = request.chip;
  fmt::print("\nThresholds, with an alpha of {} (dynamic_th {})\n", chip.alpha,
             std::ilogb(chip.alpha));
  print_term("two senders pause at", plan.pause_point, "2 x alpha x pool / (1 + 2 x alpha)");
  for (size_t i = 0; i < plan.ports.size(); ++i) {
    const Rate rate = request.ports[i].rate;
    if (i > 0 && rate == request.ports.front().rate) continue;
    const auto drain = [&](Bytes depth) {
      return fmt::format("{}, or {}", in_cells(chip, depth),
                         approximately(time_to_send(depth, rate)));
    };
    print_term("Kmin at " + approximately(rate), plan.ports[i].kmin, drain(plan.ports[i].kmin));
    print_term("Kmax at " + approximately(rate), plan.ports[i].kmax,
               drain(plan.ports[i].kmax) +
                   (plan.ports[i].is_ecn_lowered ? "; lowered to the pause point" : ""));
  }
}

}  // namespace

void print_plan(const BufferRequest& request, const BufferPlan& plan) {
  print_answer(request, plan);
  for (size_t i = 0; i < plan.ports.size(); ++i)
    print_headroom(request, request.ports[i], plan.ports[i]);
  print_pools(request, plan);
  if (plan.fits()) print_thresholds(request, plan);
  if (!request.ports.front().vendors)
    fmt::print(
        "\nSome platforms' tables have more headroom. Name pg_profile_lookup.ini, and the plan "
        "keeps to it.\n");
}

void print_plan_as_json(const BufferRequest& request, const BufferPlan& plan) {
  Json ports = Json::array();
  for (size_t i = 0; i < plan.ports.size(); ++i) {
    const PortsPlan& own = plan.ports[i];
    ports.push_back({{"count", request.ports[i].count},
                     {"rate_bps", request.ports[i].rate.count()},
                     {"cable_m", formats::metres_of(request.ports[i].cable)},
                     {"in_flight_bytes", own.sum.in_flight().count()},
                     {"cell_waste", own.sum.waste},
                     {"headroom_bytes", own.headroom.count()},
                     {"kmin_bytes", plan.fits() ? Json(own.kmin.count()) : Json()},
                     {"kmax_bytes", plan.fits() ? Json(own.kmax.count()) : Json()}});
  }
  const Json whole{{"format", kPlanFormat},
                   {"fits", plan.fits()},
                   {"chip", request.chip.name},
                   {"buffer_bytes", request.chip.buffer.count()},
                   {"cell_bytes", request.chip.cell.count()},
                   {"ports", ports},
                   {"reserve_bytes", plan.reserves.count()},
                   {"headroom_pool_bytes", plan.kept_headroom.count()},
                   {"pool_bytes", plan.pool.count()},
                   {"alpha", request.chip.alpha},
                   {"most_lossless_classes", plan.most_classes},
                   {"lossless_fan_in", plan.lossless_fan_in},
                   {"unpaused_fan_in", plan.unpaused_fan_in}};
  fmt::print("{}\n", whole.dump(2));
}

}  // namespace weir::cli
