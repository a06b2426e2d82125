#include "weir/agent/departure_times.h"

#include <bpf/bpf.h>

#include <span>

#include "weir/agent/bpf_objects.h"
#include "weir/bpf/host_maps.h"

namespace weir::agent {
namespace {

uint32_t entries_of(const os::Fd& map) {
  bpf_map_info info{};
  uint32_t size = sizeof(info);
  return map && bpf_obj_get_info_by_fd(map.get(), &info, &size) == 0 ? info.max_entries : 0;
}

void reset_queue_pairs(const os::Fd& map) {
  const uint32_t slots = entries_of(map);
  for (uint32_t slot = 0; slot < slots; ++slot) {
    weir_qp_state state{};
    bpf_map_lookup_elem_flags(map.get(), &slot, &state, BPF_F_LOCK);
    if (std::exchange(state.next_departure, 0) != 0)
      bpf_map_update_elem(map.get(), &slot, &state, BPF_F_LOCK);
  }
}

void reset_flows(const os::Fd& map) {
  const uint32_t count = entries_of(map);
  if (count == 0) return;
  const Mapping<weir_flow_bucket> buckets = map_array<weir_flow_bucket>(map.get(), count);
  for (weir_flow_bucket& bucket : std::span(buckets.get(), count)) {
    for (weir_flow& flow : bucket.ways) flow.next_departure = 0;
  }
}

}  // namespace

void reset_departure_times(const Pins& pins) {
  const os::Fd shared = pins.open("shared");
  if (!shared) return;
  const Mapping<weir_shared> host = map_array<weir_shared>(shared.get(), 1);
  if (host[0].layout != WEIR_MAP_LAYOUT) return;
  // First, or the others would take up their times again.
  for (weir_class_clock& clock : host[0].clocks) clock.next_departure = 0;
  reset_queue_pairs(pins.open("states"));
  for (const char* name : {"flows", "lanes"}) reset_flows(pins.open(name));
}

}  // namespace weir::agent
