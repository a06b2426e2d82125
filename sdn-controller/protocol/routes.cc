#include "weir/sdn-controller/protocol/routes.h"

#include "weir/json/message_reader.h"

namespace weir::sdn {

Json encode_routes(const Routes& routes) {
  Json json{{"connections", Json::array()},
            {"down", routes.down},
            {"rerouted", routes.rerouted},
            {"any_traffic", routes.any_traffic}};
  for (const QueuePairSpec& qp : routes.queue_pairs) {
    if (qp.within_host) continue;
    json["connections"].push_back({{"source", qp.nic},
                                   {"destination", qp.peer_nic},
                                   {"udp_source_port", qp.udp_source_port}});
  }
  for (const auto& [host, egress] : routes.detours) {
    json["detours"].push_back({{"host", host}, {"egress", egress}});
  }
  return json;
}

Routes decode_routes(const Topology& topology, const Json& message) {
  const MessageReader all(message);
  Routes routes{{},
                all.indices("down", topology.port_count()),
                all.flag("rerouted"),
                all.flag("any_traffic")};
  for (const Json& item : all.list("connections")) {
    const MessageReader in(item);
    const QueuePairSpec qp{in.index("source", topology.port_count()),
                           in.index("destination", topology.port_count()),
                           static_cast<uint16_t>(in.index("udp_source_port", UINT16_MAX + 1)), 0};
    if (!topology.is_nic(qp.nic) || !topology.is_nic(qp.peer_nic))
      throw RunError("a connection must join two NICs");
    routes.queue_pairs.push_back(qp);
  }
  for (const Json& item : all.list("detours")) {
    const MessageReader in(item);
    routes.detours.push_back(
        {in.index("host", topology.host_count()), in.index("egress", topology.port_count())});
    if (topology.is_nic(routes.detours.back().egress))
      throw RunError("a detour must leave by a switch's port");
  }
  return routes;
}

}  // namespace weir::sdn
