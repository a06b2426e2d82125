#include "weir/formats/control_files.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "weir/formats/results/result_json.h"
#include "weir/formats/text/csv.h"

namespace weir::formats {
namespace {

using Json = nlohmann::ordered_json;

std::string_view name_of(Outcome outcome) { return kOutcomeNames[static_cast<size_t>(outcome)]; }

std::string rate_cell(Rate rate) {
  return rate <= Rate() ? "" : fmt::format("{:.3f}", rate.over(1_Gbps));
}

std::string switches_on(const Topology& topology, const Path& path) {
  std::vector<std::string_view> names;
  for (size_t hop = 1; hop < path.size(); ++hop) names.push_back(topology.owner_name(path[hop]));
  return fmt::format("{}", fmt::join(names, " "));
}

// The largest amounts first.
std::string workload_name(const Scenario& scenario, const FlowOrigin& origin) {
  return origin.workload ? scenario.workloads[*origin.workload].name : "(exec)";
}

template <class Amount>
Json flows_json(const Scenario& scenario, const RunResult& result,
                const std::map<QpId, Amount>& amounts, const char* key, Amount unit) {
  std::vector<std::pair<QpId, Amount>> ranked(amounts.begin(), amounts.end());
  std::ranges::stable_sort(ranked,
                           [](const auto& a, const auto& b) { return a.second > b.second; });
  Json flows = Json::array();
  for (const auto& [qp, amount] : ranked) {
    const FlowOrigin& origin = result.origins.at(qp);
    flows.push_back({{"workload", workload_name(scenario, origin)},
                     {"src", scenario.topology.rank_name(origin.source)},
                     {"dst", scenario.topology.rank_name(origin.destination)},
                     {key, amount.over(unit)}});
  }
  return flows;
}

Json incident_json(const Scenario& scenario, const RunResult& result, const Incident& incident) {
  const Topology& topology = scenario.topology;
  Json pauses = Json::array();
  for (const auto& [port, pause] : incident.pauses) {
    pauses.push_back({{"port", topology.port_name(port)},
                      {"behind", topology.port_name(pause.after)},
                      {"paused_us", to_us(pause.duration)}});
  }
  const Time busy = time_to_send(incident.sent, topology.port(incident.port).link.rate);
  return {{"cause", kCauseNames[static_cast<size_t>(incident.cause)]},
          {"port", topology.port_name(incident.port)},
          {"peer", topology.owner_name(far_port(incident.port))},
          {"class", scenario.policy.classes[incident.traffic_class].name},
          {"from_us", to_us(incident.from)},
          {"until_us", to_us(incident.until)},
          {"duration_us", to_us(incident.duration)},
          {"queue_peak_bytes", incident.peak.count()},
          {"utilisation", std::round(busy.over(incident.duration) * 1e4) / 1e4},
          {"paused_us", to_us(incident.root_paused)},
          {"ecn_marks", incident.marks},
          {"drops", incident.drops},
          {"most_flows", incident.most_flows},
          {"flows", flows_json(scenario, result, incident.flows, "sent_bytes", 1_B)},
          {"pauses", pauses},
          {"victims", flows_json(scenario, result, incident.victims, "paused_us", 1_us)}};
}

}  // namespace

std::string decisions_csv(const Scenario& scenario, const RunResult& result) {
  std::string csv =
      "time_us,port,class,kmin_bytes,kmax_bytes,pmax,pfc_alpha,old_kmin_bytes,old_kmax_bytes,old_"
      "pmax,old_pfc_alpha,reason,outcome,"
      "sampled_us,depth_bytes,watermark_bytes,packets,late_packets,marks,drops,paused_share,"
      "pausing_share,pool_used\n";
  const auto cells = [](const Thresholds& t) {
    return fmt::format("{},{},{},{}", t.kmin.count(), t.kmax.count(), t.pmax, t.pfc_alpha);
  };
  for (const ThresholdChange& change : result.control.thresholds) {
    const QueueSample& seen = change.seen;
    csv += fmt::format(
        "{},{},{},{},{},{},{},", to_us(change.at), scenario.topology.port_name(seen.port),
        csv_text(scenario.policy.classes[seen.traffic_class].name), cells(change.after),
        cells(seen.thresholds), csv_text(change.reason), name_of(change.outcome));
    const auto count = [&](Figure figure, auto value) {
      return seen.knows({figure}) ? std::to_string(value) : "";
    };
    const auto share = [&](Figure figure, double value) {
      return seen.knows({figure}) ? fmt::format("{:.4f}", value) : "";
    };
    csv += fmt::format(
        "{},{},{},{},{},{},{},{},{},{}\n", to_us(seen.at), count(Figure::depth, seen.depth.count()),
        count(Figure::watermark, seen.watermark.count()), count(Figure::packets, seen.packets),
        count(Figure::waited_over, seen.waited_over[kEdgeOfBound]),
        count(Figure::marks, seen.marks), count(Figure::drops, seen.drops),
        share(Figure::paused, seen.paused_share()), share(Figure::pausing, seen.pausing_share()),
        share(Figure::pool_used, seen.pool_used));
  }
  return csv;
}

std::string flow_decisions_csv(const Scenario& scenario, const RunResult& result) {
  const Topology& topology = scenario.topology;
  std::string csv =
      "time_us,workload,src,dst,class,path,limit_gbps,resume_gbps,old_path,old_limit_gbps,reason,"
      "outcome,sent_bytes,cnps,rate_gbps\n";
  for (const FlowChange& change : result.control.flows) {
    const FlowSample& seen = change.seen;
    const FlowOrigin& origin = result.origins.at(seen.id);
    csv +=
        fmt::format("{},{},{},{},{},", to_us(change.at), csv_text(workload_name(scenario, origin)),
                    topology.rank_name(origin.source), topology.rank_name(origin.destination),
                    csv_text(scenario.policy.classes[seen.traffic_class].name));
    csv += fmt::format(
        "{},{},{},{},{},{},{},{},{},{}\n",
        change.unpins ? "" : switches_on(topology, change.moves() ? change.path : seen.path),
        rate_cell(change.limit), rate_cell(change.resume), switches_on(topology, seen.path),
        rate_cell(seen.limit), csv_text(change.reason), name_of(change.outcome), seen.sent.count(),
        seen.knows({Figure::cnps}) ? std::to_string(seen.cnps) : "", rate_cell(seen.rate));
  }
  return csv;
}

std::string nic_decisions_csv(const Scenario& scenario, const RunResult& result) {
  std::string csv =
      "time_us,host,additive_step_gbps,hyper_step_gbps,increase_period_us,gain,alpha_period_us,"
      "reason,outcome\n";
  for (const NicChange& change : result.control.nics) {
    const std::optional<DcqcnTuning>& after = change.after;
    csv +=
        fmt::format("{},{},{},{},{}\n", to_us(change.at), scenario.topology.node(change.host).name,
                    after ? fmt::format("{},{},{},{},{}", rate_cell(after->additive_step),
                                        rate_cell(after->hyper_step), to_us(after->increase_period),
                                        after->gain, to_us(after->alpha_period))
                          : ",,,,",
                    csv_text(change.reason), name_of(change.outcome));
  }
  return csv;
}

std::string learning_csv(const RunResult& result) {
  std::string csv = "time_us,text\n";
  for (const Remark& remark : result.control.remarks)
    csv += fmt::format("{},{}\n", to_us(remark.at), csv_text(remark.text));
  return csv;
}

std::string alarms_csv(const RunResult& result) {
  std::string csv = "time_us,kind,state,text\n";
  for (const Alert& alert : result.control.alerts) {
    csv +=
        fmt::format("{},{},{},{}\n", to_us(alert.at), kAlertNames[static_cast<size_t>(alert.kind)],
                    alert.raised ? "raised" : "cleared", csv_text(alert.text));
  }
  return csv;
}

std::string incidents_json(const Scenario& scenario, const RunResult& result) {
  Json json{{"format", kResultFormat}, {"incidents", Json::array()}};
  for (const Incident& incident : result.incidents)
    json["incidents"].push_back(incident_json(scenario, result, incident));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace weir::formats
