// Workloads of independent flows.
#include <fmt/format.h>

#include "weir/core/workload/arrivals.h"
#include "weir/formats/scenario/patterns.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr double kMostArrivals = 2e6;

SizeDistribution read_points(const Setting& list) {
  std::vector<SizeDistribution::Point> points;
  for (const Setting& item : list.items()) {
    const std::vector<Setting> cells = item.items();
    if (cells.size() != 2) item.fail("a point is a size and a share; write it like [10KB, 15%]");
    const SizeDistribution::Point below =
        points.empty() ? SizeDistribution::Point{} : points.back();
    points.push_back({cells[0].quantity(below.size, keys::kPointSize.most),
                      cells[1].number(below.share, keys::kPointShare.most)});
  }
  if (points.empty() || points.back().share != 1) {
    list.fail("a distribution ends with its largest size; add a last point at 100%");
  }
  return SizeDistribution(std::move(points));
}

std::vector<uint32_t> read_earlier_flows(const Setting& field,
                                         const std::map<std::string, uint32_t>& named) {
  std::vector<uint32_t> flows;
  for (const Setting& item : field.one_or_more()) {
    const auto found = named.find(item.text());
    if (found == named.end())
      item.fail(fmt::format("no flow above is named {}; list it first", in_quotes(item.text())));
    flows.push_back(found->second);
  }
  return flows;
}

void check_arrivals(const Setting& duration, double expected) {
  if (expected < 1) {
    duration.fail(
        fmt::format("only {:.2g} arrivals are expected in this time; lengthen it", expected));
  }
  if (expected <= kMostArrivals) return;
  duration.fail(fmt::format(
      "this makes about {:.1f} million arrivals, and the limit is 2 million; shorten it",
      expected / 1e6));
}

RdmaOperation read_operation(const Setting& section, const keys::Key<RdmaOperation>& key,
                             const Scenario& scenario) {
  const RdmaOperation operation = section.get(key);
  if (operation != RdmaOperation::write && !scenario.transport.is_reliable_connection()) {
    section.at(key).fail(
        fmt::format("{} has only one way to send; remove this", name_of(scenario.transport.kind)));
  }
  return operation;
}

}  // namespace

SizeDistribution read_distribution(const Setting& field) {
  if (field.is(Node::Kind::list)) return read_points(field);
  if (field.text().empty() || std::isalpha(static_cast<unsigned char>(field.text().front())) != 0) {
    return field.row_of(named_distributions()).sizes;
  }
  return SizeDistribution({{keys::kSize.read(field), 1}});
}

Patterns read_patterns(const WorkloadSource& source, const keys::Incast& key) {
  const Topology& topology = source.topology();
  const RankId receiver = read_rank(source.section.at(key.receiver), topology);
  const Setting listed = source.section.at(key.senders);
  const Bytes size = source.section.get(key.size);
  const RdmaOperation operation = read_operation(source.section, key.operation, source.scenario);
  std::vector<FlowSpec> flows;
  for (const RankId sender : read_ranks(listed, topology)) {
    if (listed.is_word("all") && topology.host_of(sender) == topology.host_of(receiver)) continue;
    if (sender == receiver) {
      listed.fail(topology.rank_name(sender) + " is also the receiver; remove it from the senders");
    }
    flows.push_back({sender, receiver, size, Time(), {}, operation});
  }
  if (flows.empty()) listed.fail("there is no sender; list at least one host");
  return {std::make_shared<FlowList>(std::move(flows))};
}

Patterns read_patterns(const WorkloadSource& source, const keys::Flows& key) {
  const Setting list = source.section.at(key.flows);
  std::vector<FlowSpec> flows;
  std::map<std::string, uint32_t> named;
  for (const Setting& item : list.items()) {
    const auto& own = item.allow<keys::OneFlow>();
    FlowSpec& flow = flows.emplace_back(FlowSpec{read_rank(item.at(own.src), source.topology()),
                                                 read_rank(item.at(own.dst), source.topology()),
                                                 item.get(own.size), Time()});
    item.update(own.start, flow.start);
    flow.operation = read_operation(item, own.operation, source.scenario);
    if (const auto after = item.optional(own.after)) flow.after = read_earlier_flows(*after, named);
    const std::optional<std::string> name = item.given(own.name);
    if (name && !named.emplace(*name, flows.size() - 1).second)
      item.at(own.name).fail("another flow has this name; give each one of its own");
    if (flow.source == flow.destination)
      item.fail("src and dst are the same host; choose two different ones");
  }
  if (flows.empty()) list.fail("the list is empty; add a flow");
  return {std::make_shared<FlowList>(std::move(flows))};
}

Patterns read_patterns(const WorkloadSource& source, const keys::Poisson& key) {
  const Setting& section = source.section;
  const Topology& topology = source.topology();
  const Setting hosts = section.at(key.hosts);
  std::vector<RankId> ranks = read_ranks(hosts, topology);
  if (ranks.size() < 2) hosts.fail("flows need somewhere to go; list at least two hosts");
  const Rate line_rate =
      topology.port(topology.node(topology.host_of(ranks[0])).ports[0]).link.rate;
  const PoissonSettings settings{std::move(ranks), read_distribution(section.at(key.sizes)),
                                 line_rate.scaled(section.get(key.load)),
                                 section.get(key.duration)};
  check_arrivals(section.at(key.duration), settings.expected_flows());
  return {std::make_shared<FlowList>(poisson_flows(settings, source.draws(Draw::arrivals)))};
}

Patterns read_patterns(const WorkloadSource& source, const keys::Requests& key) {
  const Setting& section = source.section;
  const Setting servers = section.at(key.servers);
  const Setting clients = section.at(key.clients);
  Inference::Settings settings{.clients = read_ranks(clients, source.topology()),
                               .servers = read_ranks(servers, source.topology()),
                               .requests_per_second = section.get(key.requests_per_second),
                               .duration = section.get(key.duration),
                               .request_sizes = read_distribution(section.at(key.request)),
                               .reply_sizes = read_distribution(section.at(key.reply)),
                               .service = section.get(key.service),
                               .target = section.given(key.target),
                               .replies_apart = source.topology().has_fast_domain()};
  std::vector<bool> serves(source.topology().rank_count());
  for (const RankId server : settings.servers) serves[server] = true;
  const size_t both = std::erase_if(settings.clients, [&](RankId rank) { return serves[rank]; });
  if ((both != 0 && !clients.is_word("all")) || settings.clients.empty() ||
      settings.servers.empty()) {
    servers.fail("clients and servers are two sets of hosts; give each some, and none to both");
  }
  check_arrivals(section.at(key.duration),
                 settings.requests_per_second * settings.duration.over(1_s));
  return {std::make_shared<Inference>(settings, source.draws(Draw::arrivals))};
}

}  // namespace weir::formats
