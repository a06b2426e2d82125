#include "weir/formats/import/nccl_settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <map>
#include <optional>
#include <set>

#include "weir/core/parse_number.h"
#include "weir/core/workload/collectives/nccl_tuning.h"
#include "weir/core/workload/collectives/planning.h"
#include "weir/formats/keys/transport.h"
#include "weir/formats/keys/workloads.h"

namespace weir::formats::nccl {
namespace {

constexpr const char* kRetryCount = "NCCL_IB_RETRY_CNT";

// What a list such as "Tree", "^Ring,Tree" or "ring;allreduce:tree" allows this collective.
std::set<std::string> allowed_by(const std::string& list, const Program& program,
                                 const std::set<std::string>& all) {
  std::set<std::string> allowed = all;
  std::vector<std::string> clauses;
  boost::split(clauses, boost::to_lower_copy(list), boost::is_any_of(";"));
  for (std::string& clause : clauses) {
    const size_t colon = clause.find(':');
    if (colon != std::string::npos && find_program(clause.substr(0, colon)) != &program) continue;
    clause.erase(0, colon + 1);
    if (clause.empty()) continue;
    std::set<std::string> named;
    boost::split(named, clause, boost::is_any_of(",^"));
    allowed = all;
    std::erase_if(allowed, [&](const std::string& each) {
      return named.contains(each) == clause.starts_with('^');
    });
  }
  return allowed;
}

// A run's NCCL_ variables, and which of them have been asked for.
class Variables {
 public:
  Variables(const Run& run, Draft& notes) : unread_(run.settings), notes_(notes) {}

  std::optional<Node> take(const std::string& name) {
    const auto found = unread_.extract(name);
    if (found.empty() || found.mapped().text.empty()) return std::nullopt;
    return found.mapped();
  }

  // An echoed command may have "$QPS" for a value, and that is no reason to refuse its log.
  std::optional<int64_t> number(const std::string& name, int64_t least, int64_t most) {
    const std::optional<Node> node = take(name);
    if (!node) return std::nullopt;
    const std::optional<int64_t> value = parse_number<int64_t>(node->text);
    if (value && *value >= least && *value <= most) return value;
    notes_.ignored(fmt::format("{}: {} of {}, since Weir takes {} to {}", node->where.text(), name,
                               in_quotes(node->text), least, most));
    return std::nullopt;
  }

  std::optional<uint32_t> count(const std::string& name, const keys::Values<uint32_t>& range) {
    const std::optional<int64_t> value = number(name, range.least, range.most);
    return value ? std::optional(static_cast<uint32_t>(*value)) : std::nullopt;
  }

  void name_the_rest() const {
    std::vector<std::string> names;
    names.reserve(unread_.size());
    for (const auto& [name, node] : unread_) names.push_back(in_quotes(name));
    if (!names.empty())
      notes_.ignored(some_of(names, names.size()) + ", which a workload has no key for");
  }

 private:
  std::map<std::string, Node> unread_;
  Draft& notes_;
};

std::string one_or_list(std::string_view key, const std::vector<std::string>& words) {
  return words.size() == 1 ? fmt::format("{}: {}", key, words.front())
                           : fmt::format("{}: [{}]", key, fmt::join(words, ", "));
}

bool is_shaped_for_nvls(const Job& job) {
  std::vector<RankId> ranks;
  for (const Seat& seat : job.seats) ranks.push_back(seat.host * job.gpus_per_host() + seat.gpu);
  const CollectiveCall call{.kind = usual_algorithms(job.program->kind).front(),
                            .size = 0_B,
                            .group_size = job.groups.size,
                            .stride = job.groups.stride};
  return suits_nvls(shape_of(call, ranks, HostRanks(job.gpus_per_host())));
}

class SettingsReader {
 public:
  SettingsReader(const Job& job, const Hardware& hardware, Draft& notes)
      : job_(job), hardware_(hardware), notes_(notes), variables_(*job.run, notes) {}

  std::vector<std::string> read() && {
    const Program& program = *job_.program;
    // The others are made of sends and receives, for which NCCL has no choice to make.
    const bool is_tuned = std::set<std::string_view>{"all_reduce", "all_gather", "reduce_scatter",
                                                     "broadcast", "reduce"}
                              .contains(program.name);
    if (is_tuned) {
      read_protocols();
      read_algorithms();
      read_channels();
    } else if (program.algorithm.empty()) {
      read_peer_channels();
    } else {
      keys_.push_back(one_or_list(key_.algorithm.name, {std::string(program.algorithm)}));
    }
    read_connections();
    read_pxn(is_tuned);
    variables_.take(kRetryCount);  // see write_transport()
    variables_.name_the_rest();
    return std::move(keys_);
  }

 private:
  void read_algorithms() {
    const bool is_all_reduce = job_.program->kind == "all-reduce";
    const bool could_use_nvls = is_all_reduce && allows_simple_ && is_shaped_for_nvls(job_) &&
                                hardware_.gpu.value_or(Gpu::h100) >= Gpu::h100 &&
                                hardware_.has_nvls.value_or(true);
    const bool is_nvls_off = variables_.number("NCCL_NVLS_ENABLE", 0, 2) == 0;
    const std::optional<Node> setting = variables_.take("NCCL_ALGO");
    const std::set<std::string> all{"ring",     "tree", "collnetdirect", "collnetchain", "nvls",
                                    "nvlstree", "pat"};
    const std::set<std::string> allowed =
        allowed_by(setting ? setting->text : "", *job_.program, all);
    if (allowed == all && !(could_use_nvls && is_nvls_off)) return;

    std::vector<std::string> names;
    if (allowed.contains("ring")) names.emplace_back("ring");
    if (is_all_reduce && allowed.contains("tree")) names.emplace_back("tree");
    // Between hosts, NCCL's NVLS needs switches that reduce, and NVLSTree does not.
    if (could_use_nvls && !is_nvls_off && allowed.contains(job_.hosts() > 1 ? "nvlstree" : "nvls"))
      names.emplace_back("nvls");
    if (setting && names.empty()) {
      names.emplace_back("ring");
      notes_.assumed(fmt::format(
          "{} runs as a ring, since Weir has nothing for it here that NCCL_ALGO of {} allows",
          job_.program->kind, in_quotes(setting->text)));
    }
    keys_.push_back(one_or_list(key_.algorithm.name, names));
  }

  void read_protocols() {
    const std::optional<Node> setting = variables_.take("NCCL_PROTO");
    if (!setting) return;
    const std::set<std::string> all{"ll", "ll128", "simple"};
    const std::set<std::string> allowed = allowed_by(setting->text, *job_.program, all);
    if (allowed.empty()) {
      notes_.ignored(fmt::format("{}: NCCL_PROTO of {}, which allows no protocol",
                                 setting->where.text(), in_quotes(setting->text)));
    } else if (allowed != all) {
      keys_.push_back(one_or_list(key_.protocol.name, {allowed.begin(), allowed.end()}));
      allows_simple_ = allowed.contains("simple");
    }
  }

  // What NCCL says that it made comes before what it was asked for. It holds for the whole job.
  void add_channels(std::optional<uint32_t> made, std::optional<uint32_t> asked) {
    if (const std::optional<uint32_t> count = made && job_.is_whole ? made : asked)
      keys_.push_back(key_.channels.with(std::min(*count, key_.channels.values.most)));
  }

  void read_channels() {
    const auto least = variables_.count("NCCL_MIN_NCHANNELS", key_.channels.values);
    const auto most = variables_.count("NCCL_MAX_NCHANNELS", key_.channels.values);
    const std::optional<uint32_t> made = job_.run->debug.channels;
    if (least != most && !(made && job_.is_whole)) {
      notes_.ignored(
          "NCCL_MIN_NCHANNELS and NCCL_MAX_NCHANNELS, which leave NCCL a choice; with "
          "NCCL_DEBUG=INFO a log shows what it chose");
    }
    add_channels(made, least == most ? least : std::nullopt);
  }

  void read_peer_channels() {
    if (job_.hosts() == 1) return;
    auto asked = variables_.count("NCCL_NCHANNELS_PER_NET_PEER", key_.channels.values);
    if (asked) asked = std::bit_ceil(*asked);  // as NCCL rounds it
    add_channels(job_.run->debug.channels_per_peer, asked);
  }

  void read_connections() {
    if (const auto count = variables_.count("NCCL_IB_QPS_PER_CONNECTION", key_.queue_pairs.values))
      keys_.push_back(key_.queue_pairs.with(*count));
    const auto [least, most] = key_.window.values;
    const auto size = variables_.number("NCCL_BUFFSIZE", least.count(), most.count());
    if (size && allows_simple_) keys_.push_back(key_.window.with(Bytes(*size)));
    if (const auto exponent = variables_.count("NCCL_IB_TIMEOUT", key_.ib_timeout.values))
      keys_.push_back(key_.ib_timeout.with(*exponent));
  }

  void read_pxn(bool is_tuned) {
    const bool is_off = variables_.number("NCCL_PXN_DISABLE", 0, 1) == 1;
    const bool is_off_for_sends = !is_tuned && variables_.number("NCCL_P2P_PXN_LEVEL", 0, 2) == 0;
    if ((is_off || is_off_for_sends) && job_.hosts() > 1 && job_.gpus_per_host() > 1)
      keys_.emplace_back("pxn: off");
  }

  const keys::OneCollective& key_ = keys::of<keys::OneCollective>();
  const Job& job_;
  const Hardware& hardware_;
  Draft& notes_;
  Variables variables_;
  bool allows_simple_ = true;  // NVLS and NCCL_BUFFSIZE are of that protocol alone
  std::vector<std::string> keys_;
};

}  // namespace

std::vector<std::string> keys_of_settings(const Job& job, const Hardware& hardware, Draft& out) {
  if (job.run->settings.empty() && !job.run->debug.channels)
    out.assumed(
        "NCCL's defaults, where a log shows no setting; NCCL_DEBUG=INFO makes it show them");
  return SettingsReader(job, hardware, out).read();
}

void write_transport(std::span<const Job> jobs, Draft& out) {
  const auto& key = keys::of<keys::Transport>().retries;
  std::set<uint32_t> counts;
  for (const Job& job : jobs) {
    if (const auto count = Variables(*job.run, out).count(kRetryCount, key.values))
      counts.insert(*count);
  }
  if (counts.empty()) return;
  out.line("transport: {{{}}}", key.with(*counts.rbegin()));
  if (counts.size() > 1)
    out.assumed(fmt::format("the highest {} for all tests, since a scenario has one", kRetryCount));
}

}  // namespace weir::formats::nccl
