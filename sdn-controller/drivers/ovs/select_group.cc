#include "weir/sdn-controller/drivers/ovs/select_group.h"

#include "weir/sdn-controller/drivers/ovs/openflow_writer.h"

namespace weir::sdn {
namespace {

using namespace openflow;

constexpr uint16_t kAddOrModify = 0x8000;  // an extension of OVS
constexpr uint8_t kSelect = 1;
constexpr uint16_t kBucketBytes = 32;
constexpr uint16_t kBucketActionBytes = 16;
constexpr uint16_t kWeight = 0;

// Netronome's extension, as OVS has it.
Writer selection_method(uint32_t salt) {
  constexpr uint16_t kExperimenter = 0xffff;
  constexpr uint32_t kNetronome = 0x154d;
  constexpr uint32_t kSelectionMethod = 1;
  constexpr uint32_t kHashInAscii = 0x68617368;
  Writer out(kExperimenter);
  out.put(4, kNetronome).put(4, kSelectionMethod).pad();
  out.put(4, kHashInAscii).put(4, 0).put(8, 0).put(8, salt);
  // The values are masks.
  for (const Field address : {kIpSource, kIpDestination}) out.field(address, 4, UINT32_MAX);
  for (const Field port : {kTcpSource, kTcpDestination, kUdpSource, kUdpDestination}) {
    out.field(port, 2, UINT16_MAX);
  }
  return out;
}

}  // namespace

std::string encode_group_mod(uint8_t version, const SelectGroup& group) {
  Writer out = message(version, kGroupMod);
  out.put(2, kAddOrModify).put(1, kSelect).put(1, 0).put(4, group.id);
  out.put(2, group.outputs.size() * kBucketBytes).put(2, 0).put(4, kAny);
  for (const uint32_t output : group.outputs) {
    // A bucket is named for its port, so a flow stays where it is when another port goes.
    out.put(2, kBucketBytes).put(2, kBucketActionBytes).put(4, output);
    out.append(output_action(output)).append(Writer(kWeight).put(2, 1).pad());
  }
  return out.append(selection_method(group.salt)).pad().finish();
}

}  // namespace weir::sdn
