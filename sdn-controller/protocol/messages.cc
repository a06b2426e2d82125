#include "weir/sdn-controller/protocol/messages.h"

#include <map>

#include "weir/json/dcqcn_tuning.h"

namespace weir::sdn {
namespace {

constexpr size_t kAnyId = UINT32_MAX;
constexpr size_t kLongestReason = 500;
constexpr const char* kNoReason = "the tuner gave no reason";

// Of the figures from `first` to `last`.
Figures left_out(const MessageReader& in, Figure first, Figure last) {
  Figures figures;
  for (auto i = static_cast<size_t>(first); i <= static_cast<size_t>(last); ++i) {
    if (!in.has(kFigureKeys[i])) figures.add({static_cast<Figure>(i)});
  }
  return figures;
}

void leave_out(Json& json, Figures unknown) {
  for (const std::string& key : keys_of(unknown)) json.erase(key);
}

void put_thresholds(Json& json, const Thresholds& thresholds) {
  json["kmin_bytes"] = thresholds.kmin.count();
  json["kmax_bytes"] = thresholds.kmax.count();
  json["pmax"] = thresholds.pmax;
  json["pfc_alpha"] = thresholds.pfc_alpha;
}

// The guards judge the values, and give better reasons than a range could.
Thresholds get_thresholds(const MessageReader& in, const Thresholds& fallback) {
  return {in.quantity("kmin_bytes", fallback.kmin), in.quantity("kmax_bytes", fallback.kmax),
          in.number("pmax", 0, MessageReader::kLargest, fallback.pmax),
          in.number("pfc_alpha", 0, MessageReader::kLargest, fallback.pfc_alpha)};
}

Json encode(const FabricView& view, const QueueSample& queue) {
  Json json;
  json["port"] = queue.port;
  json["name"] = view.topology().port_name(queue.port);
  json["class"] = queue.traffic_class;
  json["time_us"] = to_us(queue.at);
  json["span_us"] = to_us(queue.span);
  json["depth_bytes"] = queue.depth.count();
  json["watermark_bytes"] = queue.watermark.count();
  json["sent_bytes"] = queue.sent.count();
  json["packets"] = queue.packets;
  json["waited_over"] = queue.waited_over;
  json["marks"] = queue.marks;
  json["drops"] = queue.drops;
  json["pause_frames"] = queue.pause_frames;
  json["paused_us"] = to_us(queue.paused);
  json["pausing_us"] = to_us(queue.pausing);
  json["watchdog"] = queue.watchdog;
  json["pool_used"] = queue.pool_used;
  if (queue.knows({Figure::thresholds})) put_thresholds(json, queue.thresholds);
  leave_out(json, queue.unknown);
  return json;
}

QueueSample decode_queue(const FabricView& view, const Json& json, Time now) {
  const MessageReader in(json);
  in.allow_keys({"port",         "name",        "class",           "time_us",
                 "span_us",      "depth_bytes", "watermark_bytes", "sent_bytes",
                 "packets",      "waited_over", "marks",           "drops",
                 "pause_frames", "paused_us",   "pausing_us",      "watchdog",
                 "pool_used",    "kmin_bytes",  "kmax_bytes",      "pmax",
                 "pfc_alpha"});
  const int given =
      in.has("kmin_bytes") + in.has("kmax_bytes") + in.has("pmax") + in.has("pfc_alpha");
  if (given % 4 != 0) throw RunError("a sample must have all four thresholds, or none");
  QueueSample queue{
      .port = in.index("port", view.topology().port_count()),
      .traffic_class = static_cast<ClassId>(in.index("class", view.policy().class_count())),
      .at = in.microseconds("time_us", now),
      .span = in.microseconds("span_us", view.settings().interval),
      .depth = in.quantity<Bytes>("depth_bytes"),
      .watermark = in.quantity<Bytes>("watermark_bytes"),
      .sent = in.quantity<Bytes>("sent_bytes"),
      .packets = in.count("packets"),
      .marks = in.count("marks"),
      .drops = in.count("drops"),
      .pause_frames = in.count("pause_frames"),
      .paused = in.microseconds("paused_us"),
      .pausing = in.microseconds("pausing_us"),
      .watchdog = in.flag("watchdog"),
      .pool_used = in.number("pool_used", 0, 1),
      .thresholds = get_thresholds(in, {}),
      .unknown = left_out(in, Figure::depth, Figure::sent)};
  // A reading with none before it shows no share of any time.
  if (queue.span == Time()) queue.unknown.add({Figure::sent, Figure::paused, Figure::pausing});
  if (view.topology().is_nic(queue.port))
    throw RunError(fmt::format("port {} is a NIC, and has no queue", queue.port));
  const Json& waits = in.list("waited_over");
  if (waits.empty()) queue.unknown.add({Figure::waited_over});
  if (!waits.empty() && waits.size() != kWaitEdges.size())
    throw RunError("\"waited_over\" must have a count for each of \"wait_edges\"");
  for (size_t i = 0; i < waits.size(); ++i) {
    queue.waited_over[i] = static_cast<uint64_t>(
        MessageReader::checked("waited_over", waits[i], 0, MessageReader::kLargest));
  }
  return queue;
}

Json encode(const FlowSample& flow) {
  Json json;
  json["flow"] = flow.id;
  json["destination"] = flow.destination;
  json["udp_source_port"] = flow.udp_source_port;
  json["class"] = flow.traffic_class;
  json["path"] = flow.path;
  json["sent_bytes"] = flow.sent.count();
  json["cnps"] = flow.cnps;
  json["backlogged"] = flow.backlogged;
  json["rate_bps"] = flow.rate.count();
  json["limit_bps"] = flow.limit.count();
  if (flow.qp_number) json["qp"] = *flow.qp_number;
  leave_out(json, flow.unknown);
  return json;
}

FlowSample decode_flow(const FabricView& view, const Json& json) {
  const MessageReader in(json);
  const Topology& topology = view.topology();
  in.allow_keys({"flow", "destination", "udp_source_port", "class", "path", "sent_bytes", "cnps",
                 "backlogged", "rate_bps", "limit_bps", "qp"});
  FlowSample flow{
      .id = in.index("flow", kAnyId),
      .destination = in.index("destination", topology.port_count()),
      .udp_source_port = static_cast<uint16_t>(in.index("udp_source_port", UINT16_MAX + 1)),
      .traffic_class = static_cast<ClassId>(in.index("class", view.policy().class_count())),
      .path = in.indices("path", topology.port_count()),
      .sent = in.quantity<Bytes>("sent_bytes"),
      .cnps = in.count("cnps"),
      .backlogged = in.flag("backlogged"),
      .rate = in.quantity<Rate>("rate_bps"),
      .limit = in.quantity("limit_bps", kUnknownLimit),
      .unknown = left_out(in, Figure::sent, Figure::limit)};
  if (in.has("qp")) flow.qp_number = in.index("qp", 1U << 24U);
  if (flow.path.empty() || !topology.is_nic(flow.source()) || !topology.is_nic(flow.destination)) {
    throw RunError(fmt::format(
        "flow {} must have a path that starts at a NIC, and a NIC as its destination", flow.id));
  }
  return flow;
}

ThresholdChange get_change(const MessageReader& in, const QueueSample& seen) {
  return {seen, get_thresholds(in, seen.thresholds), in.text("reason", kNoReason)};
}

FlowChange get_change(const MessageReader& in, const FlowSample& seen, size_t port_count) {
  return {seen, in.indices("path", port_count), in.quantity("limit_bps", seen.limit),
          in.quantity<Rate>("resume_bps"), in.text("reason", kNoReason)};
}

// For a line of a log.
void tidy(std::string& reason) {
  size_t length = std::min(reason.size(), kLongestReason);
  while (length < reason.size() && (reason[length] & 0xc0) == 0x80) --length;  // inside a character
  reason.resize(length);
  std::ranges::replace_if(
      reason, [](unsigned char c) { return c < ' '; }, ' ');
}

template <class Change>
Json encode_verdict(const Change& change, Json inputs) {
  return {{"reason", change.reason},
          {"outcome", kOutcomeNames[static_cast<size_t>(change.outcome)]},
          {"time_us", to_us(change.at)},
          {"inputs", std::move(inputs)}};
}

template <class Change>
Change with_verdict(const MessageReader& in, Change change) {
  change.outcome = in.choice<Outcome>("outcome", kOutcomeNames);
  change.at = in.microseconds("time_us");
  return change;
}

}  // namespace

std::vector<std::string> keys_of(Figures figures) {
  std::vector<std::string> keys;
  for (size_t i = 0; i < kFigureCount; ++i) {
    if (figures.has_any_of({static_cast<Figure>(i)})) keys.emplace_back(kFigureKeys[i]);
  }
  return keys;
}

Json encode_fabric(const FabricView& view) {
  const Topology& topology = view.topology();
  Json json{{"version", kProtocolVersion},
            {"interval_us", to_us(view.settings().interval)},
            {"delay_us", to_us(view.settings().delay)},
            {"wait_edges", kWaitEdges}};
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    json["nodes"].push_back({{"name", topology.node(node).name}, {"host", topology.is_host(node)}});
    if (!topology.is_host(node))
      json["nodes"].back()["pool_bytes"] = view.pool(topology.node(node).ports.front()).count();
  }
  for (PortId port = 0; port < topology.port_count(); ++port) {
    json["ports"].push_back({{"name", topology.port_name(port)},
                             {"node", view.owner(port)},
                             {"peer", far_port(port)},
                             {"rate_bps", view.rate(port).count()}});
  }
  for (const TrafficClass& each : view.policy().classes) {
    json["classes"].push_back({{"name", each.name},
                               {"lossless", each.lossless},
                               {"ecn", each.marks},
                               {"queue_delay_p99_us", to_us(each.bounds().queue_delay_p99)},
                               {"pause_share", each.bounds().pause_share}});
  }
  return json;
}

Json encode_telemetry(const FabricView& view, const Telemetry& telemetry) {
  Json json{{"time_us", to_us(telemetry.at)},
            {"queues", Json::array()},
            {"flows", Json::array()},
            {"down", telemetry.down},
            {"silent", telemetry.silent}};
  for (const QueueSample& queue : telemetry.queues) json["queues"].push_back(encode(view, queue));
  for (const FlowSample& flow : telemetry.flows) json["flows"].push_back(encode(flow));
  return json;
}

Telemetry decode_telemetry(const FabricView& view, const Json& message) {
  const MessageReader in(message);
  in.allow_keys({"time_us", "queues", "flows", "down", "silent"}).at("time_us");
  Telemetry telemetry{.at = in.microseconds("time_us"),
                      .down = in.indices("down", view.topology().port_count()),
                      .silent = in.indices("silent", view.topology().node_count())};
  for (const Json& queue : in.list("queues"))
    telemetry.queues.push_back(decode_queue(view, queue, telemetry.at));
  for (const Json& flow : in.list("flows")) telemetry.flows.push_back(decode_flow(view, flow));
  return telemetry;
}

Plan decode_proposals(const FabricView& view, const Json& message, const Telemetry& telemetry) {
  const MessageReader reply(message);
  reply.allow_keys({"round", "thresholds", "flows"});
  std::map<std::pair<PortId, size_t>, const QueueSample*> queues;
  for (const QueueSample& queue : telemetry.queues)
    queues[{queue.port, queue.traffic_class}] = &queue;
  std::map<QpId, const FlowSample*> flows;
  for (const FlowSample& flow : telemetry.flows) flows[flow.id] = &flow;

  Plan plan;
  for (const Json& item : reply.list("thresholds")) {
    const MessageReader in(item);
    in.allow_keys({"port", "class", "kmin_bytes", "kmax_bytes", "pmax", "pfc_alpha", "reason"});
    const std::pair<PortId, size_t> key(in.index("port", kAnyId), in.index("class", kAnyId));
    const auto queue = queues.extract(key);
    if (!queue)
      throw RunError(
          fmt::format("port {}, class {}, is not in this round's samples, or comes twice",
                      key.first, key.second));
    tidy(plan.thresholds.emplace_back(get_change(in, *queue.mapped())).reason);
  }
  for (const Json& item : reply.list("flows")) {
    const MessageReader in(item);
    in.allow_keys({"flow", "path", "limit_bps", "resume_bps", "reason"});
    const auto flow = flows.extract(in.index("flow", kAnyId));
    if (!flow)
      throw RunError(fmt::format("flow {} is not in this round's samples, or comes twice",
                                 in.index("flow", kAnyId)));
    tidy(plan.flows.emplace_back(get_change(in, *flow.mapped(), view.topology().port_count()))
             .reason);
  }
  return plan;
}

Json encode_plan(const FabricView& view, const Plan& plan) {
  Json json{{"thresholds", Json::array()}, {"flows", Json::array()}, {"alarms", Json::array()}};
  for (const ThresholdChange& change : plan.thresholds) {
    Json& item = json["thresholds"].emplace_back(encode_verdict(change, encode(view, change.seen)));
    item["port"] = change.seen.port;
    item["class"] = change.seen.traffic_class;
    put_thresholds(item, change.after);
  }
  for (const FlowChange& change : plan.flows) {
    json["flows"]
        .emplace_back(encode_verdict(change, encode(change.seen)))
        .update({{"flow", change.seen.id},
                 {"path", change.path},
                 {"limit_bps", change.limit.count()},
                 {"resume_bps", change.resume.count()}});
    if (change.limit == kUnknownLimit) json["flows"].back().erase("limit_bps");
    if (change.unpins) json["flows"].back()["unpins"] = true;
  }
  for (const NicChange& change : plan.nics) {
    json["nics"]
        .emplace_back(encode_verdict(change, {{"dcqcn", encode_tuning(change.before)}}))
        .update({{"host", change.host}, {"dcqcn", encode_tuning(change.after)}});
  }
  for (const Remark& remark : plan.remarks)
    json["remarks"].push_back({{"time_us", to_us(remark.at)}, {"text", remark.text}});
  for (const Alert& alert : plan.alerts) {
    json["alarms"].push_back({{"time_us", to_us(alert.at)},
                              {"kind", kAlertNames[static_cast<size_t>(alert.kind)]},
                              {"raised", alert.raised},
                              {"text", alert.text}});
  }
  return json;
}

Plan decode_plan(const FabricView& view, const Json& message) {
  const MessageReader all(message);
  Plan plan;
  for (const Json& item : all.list("thresholds")) {
    const MessageReader in(item);
    plan.thresholds.push_back(
        with_verdict(in, get_change(in, decode_queue(view, in.at("inputs"), Time()))));
  }
  for (const Json& item : all.list("flows")) {
    const MessageReader in(item);
    plan.flows.push_back(with_verdict(
        in, get_change(in, decode_flow(view, in.at("inputs")), view.topology().port_count())));
    plan.flows.back().unpins = in.flag("unpins");
  }
  for (const Json& item : all.list("nics")) {
    const MessageReader in(item);
    plan.nics.push_back(
        with_verdict(in, NicChange{in.index("host", view.topology().host_count()),
                                   decode_tuning(MessageReader(in.at("inputs")), "dcqcn"),
                                   decode_tuning(in, "dcqcn"), in.text("reason")}));
  }
  for (const Json& item : all.list("remarks")) {
    const MessageReader in(item);
    plan.remarks.push_back({in.microseconds("time_us"), in.text("text")});
  }
  for (const Json& item : all.list("alarms")) {
    const MessageReader in(item);
    plan.alerts.push_back({in.microseconds("time_us"), in.choice<Alert::Kind>("kind", kAlertNames),
                           in.flag("raised"), in.text("text")});
  }
  return plan;
}

}  // namespace weir::sdn
