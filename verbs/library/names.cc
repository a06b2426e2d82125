// The library's words and tables, which need no device.
#include <infiniband/verbs.h>

#include <algorithm>
#include <array>

#include "weir/verbs/status_names.h"

namespace weir::verbs::library {
namespace {

template <size_t kCount>
const char* name_at(const std::array<const char*, kCount>& names, int value) {
  return value >= 0 && value < static_cast<int>(kCount) ? names[static_cast<size_t>(value)]
                                                        : "unknown";
}

struct RateRow {
  ibv_rate rate;
  int multiple;  // of 2.5 Gb/s, as InfiniBand rounds it
  int mbps;
};

constexpr auto kRates = std::to_array<RateRow>({
    {IBV_RATE_2_5_GBPS, 1, 2500},       {IBV_RATE_5_GBPS, 2, 5000},
    {IBV_RATE_10_GBPS, 4, 10000},       {IBV_RATE_20_GBPS, 8, 20000},
    {IBV_RATE_30_GBPS, 12, 30000},      {IBV_RATE_40_GBPS, 16, 40000},
    {IBV_RATE_60_GBPS, 24, 60000},      {IBV_RATE_80_GBPS, 32, 80000},
    {IBV_RATE_120_GBPS, 48, 120000},    {IBV_RATE_14_GBPS, -1, 14062},
    {IBV_RATE_56_GBPS, -1, 56250},      {IBV_RATE_112_GBPS, -1, 112500},
    {IBV_RATE_168_GBPS, -1, 168750},    {IBV_RATE_25_GBPS, -1, 25781},
    {IBV_RATE_100_GBPS, -1, 103125},    {IBV_RATE_200_GBPS, -1, 206250},
    {IBV_RATE_300_GBPS, -1, 309375},    {IBV_RATE_28_GBPS, 11, 28125},
    {IBV_RATE_50_GBPS, 20, 53125},      {IBV_RATE_400_GBPS, 160, 425000},
    {IBV_RATE_600_GBPS, 240, 637500},   {IBV_RATE_800_GBPS, 320, 850000},
    {IBV_RATE_1200_GBPS, 480, 1275000},
});

template <class Member, class Value>
RateRow rate_row(Member member, Value value) {
  const auto* found = std::ranges::find(kRates, value, member);
  return found == kRates.end() || value == -1 ? RateRow{IBV_RATE_MAX, -1, -1} : *found;
}

}  // namespace

// People search for these words, so they are those that the real library prints.
extern "C" {

const char* ibv_wc_status_str(ibv_wc_status status) { return name_of_status(status); }

const char* ibv_event_type_str(ibv_event_type event) {
  return name_at(std::array{"CQ error", "local work queue catastrophic error",
                            "invalid request local work queue error",
                            "local access violation work queue error", "communication established",
                            "send queue drained", "path migrated", "path migration request error",
                            "local catastrophic error", "port active", "port error", "LID change",
                            "P_Key change", "SM change", "SRQ catastrophic error",
                            "SRQ limit reached", "last WQE reached"},
                 event);
}

const char* ibv_node_type_str(ibv_node_type node_type) {
  return node_type == IBV_NODE_CA ? "InfiniBand channel adapter" : "unknown";
}

const char* ibv_port_state_str(ibv_port_state port_state) {
  return name_at(
      std::array{"no state change (NOP)", "down", "init", "armed", "active", "active defer"},
      port_state);
}

int ibv_rate_to_mult(ibv_rate rate) { return rate_row(&RateRow::rate, rate).multiple; }
int ibv_rate_to_mbps(ibv_rate rate) { return rate_row(&RateRow::rate, rate).mbps; }
ibv_rate mult_to_ibv_rate(int mult) { return rate_row(&RateRow::multiple, mult).rate; }
ibv_rate mbps_to_ibv_rate(int mbps) { return rate_row(&RateRow::mbps, mbps).rate; }

}  // extern "C"

}  // namespace weir::verbs::library
