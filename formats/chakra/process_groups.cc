// Which ranks a job has, and which of them each collective is among.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <numeric>
#include <set>

#include "weir/core/error.h"
#include "weir/formats/chakra/job.h"
#include "weir/formats/text/text.h"
#include "weir/json/json.h"

namespace weir::formats::chakra {
namespace {

// By name. A group with no ranks has all of them.
using Definitions = std::map<std::string, ProcessGroup>;

// Megatron and PyTorch's device meshes say in `pg_desc` what a group is for.
Parallelism parallelism_in(const std::string& description) {
  const std::string text = boost::to_lower_copy(description);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("data") || has("_dp") || has("fsdp")) return Parallelism::data;
  if (has("expert") || has("_ep")) return Parallelism::expert;
  if (has("tensor") || has("_tp")) return Parallelism::tensor;
  return has("pipeline") || has("_pp") ? Parallelism::pipeline : Parallelism::other;
}

class GroupFinder {
 public:
  GroupFinder(TracedJob& job, const TraceFiles& files, Draft& out)
      : job_(job), files_(files), out_(out) {}

  void find(const std::optional<Field>& gpus) {
    for (const Trace& trace : job_.traces) {
      expect_ranks(trace.rank + 1, [&] { return trace.path.string(); });
      own_.push_back(read_init_node(trace));
      note_users(trace);
    }
    read_json_file();
    count_ranks(gpus);
    for (size_t trace = 0; trace < job_.traces.size(); ++trace) number_groups(trace);
    if (guessed_.empty()) return;
    out_.assumed(fmt::format(
        "process groups that nothing defines have {}: {}. A JSON file can give their ranks",
        job_.is_copied() ? "all the ranks" : "the ranks that use them",
        some_of({guessed_.begin(), guessed_.end()})));
  }

 private:
  template <class Witness>
  void expect_ranks(uint32_t count, Witness witness) {
    if (count <= least_ranks_) return;
    least_ranks_ = count;
    witness_ = witness();
  }

  std::vector<uint32_t> read_ranks_of(const Json& list, const std::string& where) {
    std::vector<uint32_t> ranks;
    const auto is_rank = [](const Json& rank) {
      return rank.is_number_unsigned() && rank.get<uint64_t>() < kMostTraceRanks;
    };
    if (list.is_array() && std::all_of(list.begin(), list.end(), is_rank)) list.get_to(ranks);
    if (!list.is_array() || std::set(ranks.begin(), ranks.end()).size() != list.size())
      throw InputError(where + ": this is no list of different ranks; write it like [0, 1, 2, 3]");
    if (!ranks.empty()) expect_ranks(std::ranges::max(ranks) + 1, [&] { return where; });
    return ranks;
  }

  // Its input is JSON, inside Python's spelling of a list of one string.
  Definitions read_init_node(const Trace& trace) {
    const std::string_view text = trace.process_groups;
    const size_t first = text.find("[{");
    if (first == std::string_view::npos) return {};
    std::string where = trace.path.string() + ": its node process_group:init";
    const Json list = parse_message(text.substr(first, text.rfind("}]") + 2 - first));
    const auto is_definition = [](const Json& item) {
      return item.contains("pg_name") && item["pg_name"].is_string() && item.contains("ranks") &&
             item["ranks"].is_array();
    };
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_definition)) {
      out_.ignored(
          "the node process_group:init, which does not list each group's pg_name and ranks");
      return {};
    }
    Definitions groups;
    for (const Json& item : list) {
      const auto name = item["pg_name"].get<std::string>();
      const Json description = item.value("pg_desc", Json());
      groups[name] = {
          name, read_ranks_of(item["ranks"], where),
          parallelism_in(description.is_string() ? description.get<std::string>() : "")};
      if (const Json size = item.value("group_size", Json()); size.is_number_unsigned()) {
        expect_ranks(
            static_cast<uint32_t>(std::min<uint64_t>(size.get<uint64_t>(), kMostTraceRanks)),
            [&] { return where; });
      }
    }
    return groups;
  }

  void note_users(const Trace& trace) {
    for (const TraceNode& node : trace.nodes) {
      if (node.kind == TraceNode::Kind::send || node.kind == TraceNode::Kind::receive)
        expect_ranks(node.peer + 1, [&] { return trace.place_of(node, job_.reading.texts); });
      if (node.kind != TraceNode::Kind::collective || node.group == 0) continue;
      std::vector<uint32_t>& users = users_[node.group];
      if (!users.empty() && users.back() == trace.rank) continue;
      users.push_back(trace.rank);
      lacks_definitions_ |= !own_.back().contains(job_.reading.texts[node.group]);
    }
  }

  void read_json_file() {
    std::optional<std::filesystem::path> path = files_.groups;
    if (path && users_.empty()) out_.ignored(path->string() + ": no collective names a group");
    if (!path && lacks_definitions_ && files_.json_beside.size() == 1) path = files_.json_beside[0];
    if (!path) return;
    const Json groups = parse_message(read_text_file(*path));
    if (!groups.is_object()) {
      throw InputError(
          path->string() +
          R"( is not valid JSON, or no object of groups; write it like {"1": [0, 1], "2": [2, 3]})");
    }
    for (const auto& group : groups.items()) {
      listed_[group.key()] = {
          group.key(), read_ranks_of(group.value(), fmt::format("{}: group {}", path->string(),
                                                                in_quotes(group.key())))};
    }
    if (!files_.groups) out_.assumed("the process groups are those of " + path->string());
    json_file_ = path->string();
  }

  void count_ranks(const std::optional<Field>& gpus) {
    const bool is_alone = job_.traces.size() == 1;
    job_.ranks = gpus ? gpus->count(2, kMostTraceRanks) : least_ranks_;
    if (gpus && is_alone) {
      return out_.assumed(fmt::format("each of {} ranks does what {} does", job_.ranks,
                                      job_.traces[0].path.string()));
    }
    if (job_.ranks < least_ranks_)
      gpus->fail(fmt::format("the job has {} ranks, by {}; remove this", least_ranks_, witness_));
    if (job_.ranks == 1) {
      throw InputError(fmt::format(
          "{} is rank 0 of a job, and the traces of ranks 1 and up are missing; give them too, or "
          "run this one on every rank, as with --gpus 8",
          job_.traces[0].path.string()));
    }
    std::vector<uint32_t> missing;
    for (uint32_t rank = 0; rank < job_.ranks; ++rank) {
      if (!files_.by_rank.contains(rank)) missing.push_back(rank);
    }
    if (missing.empty()) return;
    throw InputError(fmt::format(
        "the {} {} {} missing, of the {} ranks that {} calls for; give every rank's, or run one "
        "trace on every rank with --gpus {}",
        missing.size() == 1 ? "trace of rank" : "traces of ranks", as_ranges(missing),
        missing.size() == 1 ? "is" : "are", job_.ranks,
        job_.ranks > least_ranks_ ? "--gpus" : witness_, job_.ranks));
  }

  ProcessGroup definition_for(size_t trace, const TraceNode& node) {
    const std::string& name = job_.reading.texts[node.group];
    if (name.empty()) return {};
    const auto own = own_[trace].find(name);
    if (const auto listed = listed_.find(name); listed != listed_.end()) {
      return {name, listed->second.ranks,
              own == own_[trace].end() ? Parallelism::other : own->second.parallelism};
    }
    if (own != own_[trace].end()) return own->second;
    // PyTorch's default group.
    if (name == "0") return {name, {}};
    if (!json_file_.empty()) {
      job_.traces[trace].fail(
          node, job_.reading.texts,
          fmt::format("its group {} is not in {}; add it there", in_quotes(name), json_file_));
    }
    guessed_.insert(in_quotes(name));
    return {name, job_.is_copied() ? std::vector<uint32_t>() : users_[node.group]};
  }

  // Where one trace stands for all, its groups have to repeat across the job.
  void check_repeats(const ProcessGroup& group, const Trace& trace, const TraceNode& node) const {
    const std::vector<uint32_t>& ranks = group.ranks;
    if (ranks.size() < 2) return;
    const int64_t stride = int64_t{ranks[1]} - ranks[0];
    const auto is_uneven = [&](int64_t a, int64_t b) { return b - a != stride; };
    if (stride > 0 && std::ranges::adjacent_find(ranks, is_uneven) == ranks.end() &&
        job_.ranks % (stride * std::ssize(ranks)) == 0)
      return;
    trace.fail(node, job_.reading.texts,
               fmt::format("groups like its own, of ranks {}, do not fill {} GPUs; change --gpus, "
                           "or give every rank's trace",
                           as_ranges(ranks), job_.ranks));
  }

  uint32_t number_group(size_t index, const TraceNode& node) {
    const Trace& trace = job_.traces[index];
    ProcessGroup group = definition_for(index, node);
    if (!group.ranks.empty() && std::ranges::count(group.ranks, trace.rank) == 0) {
      trace.fail(node, job_.reading.texts,
                 fmt::format("rank {} is not in its group {}; check the groups and the file's name",
                             trace.rank, in_quotes(group.name)));
    }
    if (job_.is_copied() && group.ranks.size() == least_ranks_) group.ranks.clear();
    if (job_.is_copied()) check_repeats(group, trace, node);
    const auto [known, is_new] =
        numbers_.try_emplace({group.name, group.ranks}, job_.groups.size());
    if (!is_new) return known->second;
    if (group.ranks.empty()) {
      group.ranks.resize(job_.ranks);
      std::iota(group.ranks.begin(), group.ranks.end(), 0);
    }
    job_.groups.push_back(std::move(group));
    return known->second;
  }

  void number_groups(size_t trace) {
    std::map<uint32_t, uint32_t> by_text;
    for (TraceNode& node : job_.traces[trace].nodes) {
      if (node.kind != TraceNode::Kind::collective) continue;
      if (!by_text.contains(node.group)) by_text[node.group] = number_group(trace, node);
      node.group = by_text[node.group];
    }
  }

  TracedJob& job_;
  const TraceFiles& files_;
  Draft& out_;
  std::vector<Definitions> own_;  // by trace
  Definitions listed_;
  std::string json_file_;
  std::map<uint32_t, std::vector<uint32_t>> users_;  // by the text of a group's name
  bool lacks_definitions_ = false;
  std::set<std::string> guessed_;
  std::map<std::pair<std::string, std::vector<uint32_t>>, uint32_t> numbers_;
  uint32_t least_ranks_ = 0;
  std::string witness_;  // what shows that there are so many
};

}  // namespace

void find_groups(TracedJob& job, const TraceFiles& files, Flags& flags, Draft& out) {
  GroupFinder(job, files, out).find(flags.optional("gpus"));
}

std::string as_ranges(const std::vector<uint32_t>& ranks) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(last == first ? std::to_string(ranks[first])
                                   : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

}  // namespace weir::formats::chakra
