#pragma once

#include <ns3/pcap-file-wrapper.h>

#include <deque>
#include <string>
#include <vector>

#include "weir/core/fabric/fabric.h"
#include "weir/core/wire/packet_codec.h"
#include "weir/ns3-scenarios/model/fabric_device.h"
#include "weir/sim/simulated_hosts.h"

namespace weir::sim {

// Writes the frames that devices send and receive to pcap files, as Ethernet has them.
class Capture : Immovable {
 public:
  Capture(const FabricContext& context, const TrafficPlan& plan, Fabric& fabric,
          SimulatedHosts& hosts);

  // The file is closed by Simulator::Destroy(). Throws RunError if it cannot be written.
  void add(FabricDevice& device, const std::string& path);

 private:
  struct File {
    void write(const Packet& packet);

    Capture& capture;
    ns3::Ptr<ns3::PcapFileWrapper> pcap;
    std::string path;
    PortId sender;  // the end of the link that these frames leave
  };

  void encode(const Packet& packet, PortId sender);
  void encode_payload(const Packet& carrier, const Payload& payload);
  void encode_opaque(const Packet& packet, PortId sender);
  void begin_frame(PortId to, PortId from, uint16_t ether_type, size_t length);

  const FabricContext& context_;
  const TrafficPlan& plan_;
  Fabric& fabric_;
  SimulatedHosts& hosts_;
  PacketCodec codec_;
  std::deque<File> files_;
  std::vector<uint8_t> frame_;
};

}  // namespace weir::sim
