#include "weir/formats/sonic/typical_port.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace weir::formats::sonic {

bool are_alike(const PortSettings& a, const PortSettings& b) {
  const auto kind = [](const QueueSettings& queue) {
    return std::tuple(queue.lossless.value, queue.ecn.value.has_value(), queue.strict, queue.weight,
                      queue.queue, queue.group);
  };
  return a.priority_of == b.priority_of && a.watchdog == b.watchdog &&
         std::ranges::equal(a.queues, b.queues, {}, kind, kind);
}

bool are_the_same(const PortSettings& a, const PortSettings& b) {
  return a.rate == b.rate && a.queues == b.queues && a.is_shut_down == b.is_shut_down &&
         are_alike(a, b);
}

const PortSettings* typical_port(const SwitchSettings& device, std::optional<Rate> rate) {
  struct Group {
    const PortSettings* first;
    size_t size;
  };
  std::vector<Group> groups;
  for (const PortSettings& port : device.ports) {
    if (rate && port.rate != rate) continue;
    const auto group = std::ranges::find_if(
        groups, [&](const Group& other) { return are_the_same(port, *other.first); });
    if (group == groups.end()) {
      groups.push_back({&port, port.count});
    } else {
      group->size += port.count;
    }
  }
  const auto best = std::ranges::max_element(groups, {}, [](const Group& group) {
    return std::tuple(group.first->has_pfc(), !group.first->is_shut_down, group.size);
  });
  return best == groups.end() ? nullptr : best->first;
}

}  // namespace weir::formats::sonic
