#include "weir/core/config/chip.h"

#include <algorithm>
#include <array>
#include <utility>

#include "weir/core/packet.h"

namespace weir {
namespace {

constexpr Bytes kQuantum = 64_B;

// By IEEE 802.3, as SONiC tabulates them.
constexpr auto kResponseQuanta = std::to_array<std::pair<Rate, int>>({{10_Gbps, 67},
                                                                      {25_Gbps, 80},
                                                                      {40_Gbps, 118},
                                                                      {50_Gbps, 147},
                                                                      {100_Gbps, 394},
                                                                      {200_Gbps, 453},
                                                                      {400_Gbps, 905}});

using enum Chip::Maker;

// clang-format off
constexpr auto kChips = std::to_array<Chip>({
    {"tomahawk3", "Tomahawk 3", broadcom, 12'800_Gbps, 67'117'468_B, 254_B, 2540_B, 0.16, 0.25, 6_KB},
    {"tomahawk4", "Tomahawk 4", broadcom, 25'600_Gbps, 113'620'296_B, 254_B, 9144_B, 1, 1},
    {"tomahawk5", "Tomahawk 5", broadcom, 51'200_Gbps, 167'546'528_B, 254_B, 18'796_B, 1, 1, 5200_B},
    {"spectrum", "Spectrum", nvidia, 3200_Gbps, 13'945'824_B, 96_B, 19_KiB, 0.5, 1, 820_B},
    {"spectrum2", "Spectrum-2", nvidia, 6400_Gbps, 34'287'552_B, 144_B, 19_KiB, 0.5, 1, 820_B},
    {"spectrum3", "Spectrum-3", nvidia, 12'800_Gbps, 60'817'392_B, 144_B, 19_KiB, 0.5, 1, 820_B},
    {"spectrum4", "Spectrum-4", nvidia, 51'200_Gbps, 158'229'504_B, 192_B, 19_KiB, 1, 1, 820_B, 120_ns},
    {"spectrum5", "Spectrum-5", nvidia, 51'200_Gbps, 136'209'408_B, 192_B, 19_KiB, 0.1176, 1, 820_B, 120_ns},
});
// clang-format on

// These tables allow one time at every speed, and count a frame's preamble and gap.
HeadroomSum broadcom_terms(const Chip& chip, Rate rate, Time round_trip, Bytes largest_frame) {
  constexpr Time kReaction = 2200_ns;
  // 10G and 40G are sized as the 25G and 50G that the same lanes can carry.
  const Rate sized = rate <= 25_Gbps ? 25_Gbps : rate <= 50_Gbps ? 50_Gbps : rate;
  return {bytes_sent_in(round_trip, sized), bytes_sent_in(kReaction, sized), largest_frame * 2,
          chip.pipeline, chip.cell.over(kMinimumFrame + kPreambleAndGap)};
}

HeadroomSum nvidia_terms(const Chip& chip, Rate rate, Time round_trip, Bytes largest_frame) {
  // One lossless frame of 1 KiB, and twice that since the tables round each term up.
  constexpr Bytes kMargin = 3_KiB;
  // Where a cell is small, the worst frame is a byte longer than one.
  const double worst = chip.cell > kMinimumFrame * 2 ? chip.cell.over(kMinimumFrame)
                                                     : (chip.cell * 2).over(chip.cell + 1_B);
  return {.cable = bytes_sent_in(round_trip, rate),
          .reaction = pause_response(rate),
          .frames = largest_frame,
          .in_chip = chip.pipeline + bytes_sent_in(chip.transit, rate),
          .worst_waste = worst,
          .margin = kMargin};
}

}  // namespace

Bytes pause_response(Rate rate) {
  int quanta = 2;
  for (const auto& [from, its] : kResponseQuanta) quanta = rate >= from ? its : quanta;
  return kQuantum * quanta;
}

Bytes least_headroom(Rate rate, Time round_trip, Bytes largest_frame) {
  // One frame holds up the pause frame, and the peer has just begun another.
  return bytes_sent_in(round_trip, rate) + pause_response(rate) + largest_frame * 2;
}

Bytes Chip::in_whole_cells(Bytes size) const {
  return cell * ((size.count() + cell.count() - 1) / cell.count());
}

std::span<const Chip> chips() { return kChips; }

HeadroomSum size_headroom(const Chip& chip, Rate rate, Time round_trip, Bytes largest_frame) {
  HeadroomSum sum = (chip.maker == broadcom ? broadcom_terms : nvidia_terms)(chip, rate, round_trip,
                                                                             largest_frame);
  sum.waste = 1 + chip.small_share * (sum.worst_waste - 1);
  // A maker's sum for few small frames can be less than the link's own.
  sum.total = chip.in_whole_cells(std::max(sum.in_flight().scaled(sum.waste) + sum.margin,
                                           least_headroom(rate, round_trip, largest_frame)));
  return sum;
}

}  // namespace weir
