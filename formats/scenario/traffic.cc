// Workloads of independent flows.
#include <fmt/format.h>

#include "weir/core/workload/arrivals.h"
#include "weir/formats/scenario/patterns.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr double kMostArrivals = 2e6;

SizeDistribution read_points(const Field& list) {
  std::vector<SizeDistribution::Point> points;
  for (const Field& item : list.items()) {
    const std::vector<Field> cells = item.items();
    if (cells.size() != 2) item.fail("a point is a size and a share; write it like [10KB, 15%]");
    const SizeDistribution::Point below =
        points.empty() ? SizeDistribution::Point{} : points.back();
    points.push_back(
        {cells[0].quantity(below.size, kLargestSize), cells[1].number(below.share, 1)});
  }
  if (points.empty() || points.back().share != 1) {
    list.fail("a distribution ends with its largest size; add a last point at 100%");
  }
  return SizeDistribution(std::move(points));
}

std::vector<uint32_t> read_earlier_flows(const Field& field,
                                         const std::map<std::string, uint32_t>& named) {
  std::vector<uint32_t> flows;
  for (const Field& item : field.one_or_more()) {
    const auto found = named.find(item.text());
    if (found == named.end())
      item.fail(fmt::format("no flow above is named {}; list it first", in_quotes(item.text())));
    flows.push_back(found->second);
  }
  return flows;
}

Time read_duration(const Field& section) {
  return section.required("duration", "10ms").quantity(1_us, kLongestTime);
}

void check_arrivals(const Field& section, double expected) {
  if (expected < 1) {
    section.required("duration", "")
        .fail(fmt::format("only {:.2g} arrivals are expected in this time; lengthen it", expected));
  }
  if (expected <= kMostArrivals) return;
  section.required("duration", "")
      .fail(fmt::format(
          "this makes about {:.1f} million arrivals, and the limit is 2 million; shorten it",
          expected / 1e6));
}

}  // namespace

SizeDistribution read_distribution(const Field& field) {
  if (field.is(Node::Kind::list)) return read_points(field);
  if (field.text().empty() || std::isalpha(static_cast<unsigned char>(field.text().front())) != 0) {
    return field.row_of(named_distributions()).sizes;
  }
  return SizeDistribution({{field.quantity(1_B, kLargestSize), 1}});
}

Patterns read_incast(const WorkloadSource& source) {
  const Topology& topology = source.topology();
  const RankId receiver = read_rank(source.section.required("receiver", "h0"), topology);
  const Field listed = source.section.with_default("senders", "all");
  const Bytes size = read_size(source.section);
  std::vector<FlowSpec> flows;
  for (const RankId sender : read_ranks(listed, topology)) {
    if (listed.is_word("all") && topology.host_of(sender) == topology.host_of(receiver)) continue;
    if (sender == receiver) {
      listed.fail(topology.rank_name(sender) + " is also the receiver; remove it from the senders");
    }
    flows.push_back({sender, receiver, size, Time()});
  }
  if (flows.empty()) listed.fail("there is no sender; list at least one host");
  return {std::make_shared<FlowList>(std::move(flows))};
}

Patterns read_flows(const WorkloadSource& source) {
  static const Words keys{"src", "dst", "size", "start", "name", "after"};
  const Field list = source.section.required("flows", "[{src: h1, dst: h0, size: 4MB}]");
  std::vector<FlowSpec> flows;
  std::map<std::string, uint32_t> named;
  for (const Field& item : list.items()) {
    item.allow_keys(keys);
    FlowSpec& flow = flows.emplace_back(FlowSpec{
        read_rank(item.required("src", "h1"), source.topology()),
        read_rank(item.required("dst", "h0"), source.topology()), read_size(item), Time()});
    item.update("start", flow.start, Time(), kLongestTime);
    if (const auto after = item.optional("after")) flow.after = read_earlier_flows(*after, named);
    const std::optional<Field> name = item.optional("name");
    if (name && !named.emplace(name->name(), flows.size() - 1).second)
      name->fail("another flow has this name; give each one of its own");
    if (flow.source == flow.destination)
      item.fail("src and dst are the same host; choose two different ones");
  }
  if (flows.empty()) list.fail("the list is empty; add a flow");
  return {std::make_shared<FlowList>(std::move(flows))};
}

Patterns read_poisson(const WorkloadSource& source) {
  const Field& section = source.section;
  const Topology& topology = source.topology();
  const Field hosts = section.with_default("hosts", "all");
  std::vector<RankId> ranks = read_ranks(hosts, topology);
  if (ranks.size() < 2) hosts.fail("flows need somewhere to go; list at least two hosts");
  const Rate line_rate =
      topology.port(topology.node(topology.host_of(ranks[0])).ports[0]).link.rate;
  const PoissonSettings settings{
      std::move(ranks), read_distribution(section.required("sizes", "web-search")),
      line_rate.scaled(section.required("load", "30%").number(0.0001, 1)), read_duration(section)};
  check_arrivals(section, settings.expected_flows());
  return {std::make_shared<FlowList>(poisson_flows(settings, source.draws(Draw::arrivals)))};
}

Patterns read_inference(const WorkloadSource& source) {
  const Field& section = source.section;
  const Field servers = section.required("servers", "[h0]");
  const Field clients = section.with_default("clients", "all");
  Inference::Settings settings{
      .clients = read_ranks(clients, source.topology()),
      .servers = read_ranks(servers, source.topology()),
      .requests_per_second = section.required("requests_per_second", "10000").number(0.001, 1e9),
      .duration = read_duration(section),
      .request_sizes = read_distribution(section.required("request", "4KB")),
      .reply_sizes = read_distribution(section.required("reply", "256KB")),
      .service = section.quantity_or("service", Time(), Time(), 60_s),
      .target = std::nullopt,
      .replies_apart = source.topology().ranks_per_host() > 1};
  if (const auto target = section.optional("target"))
    settings.target = target->quantity(1_ns, 60_s);
  std::vector<bool> serves(source.topology().rank_count());
  for (const RankId server : settings.servers) serves[server] = true;
  const size_t both = std::erase_if(settings.clients, [&](RankId rank) { return serves[rank]; });
  if ((both != 0 && !clients.is_word("all")) || settings.clients.empty() ||
      settings.servers.empty()) {
    servers.fail("clients and servers are two sets of hosts; give each some, and none to both");
  }
  check_arrivals(section, settings.requests_per_second * settings.duration.over(1_s));
  return {std::make_shared<Inference>(settings, source.draws(Draw::arrivals))};
}

}  // namespace weir::formats
