#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "weir/core/error.h"
#include "weir/formats/chakra/rank_steps.h"
#include "weir/formats/yaml/node.h"

namespace weir::formats::chakra {
namespace {

// A run's own copy is spread over more lines, and has to stay within the limit on a file.
constexpr Bytes kLargestProgram = 40_MB;
constexpr size_t kMostNamedSteps = 200'000;

// Groups with no rank in common that make the same calls, such as all those of tensor parallelism.
// They share a name, so that their ranks can share a list of steps.
struct Family {
  std::string name;  // empty: it is the program's own group of all ranks
  std::vector<const ProcessGroup*> groups{};
  std::set<uint32_t> ranks{};
};

class ProgramWriter {
 public:
  ProgramWriter(const TracedJob& job, Draft& out)
      : job_(job), out_(out), family_of_(job.groups.size()) {}

  void write(const std::vector<NodeOrder>& orders) {
    gather_families();
    if (std::ranges::any_of(families_, [](const Family& each) { return !each.name.empty(); }))
      out_.line("    groups:");
    for (const Family& family : families_) {
      if (!family.name.empty())
        out_.line("      {}: {{{}}}", family.name, fmt::join(keys_of(family), ", "));
    }
    Lists lists;
    std::vector<const Lists::value_type*> in_order;
    size_t steps = 0;
    for (uint32_t trace = 0; trace < job_.traces.size(); ++trace) {
      RankSteps own = steps_of(job_, trace, orders[trace], family_of_);
      const auto [list, is_new] =
          lists.try_emplace(std::move(own.steps), Sharers{std::move(own.names)});
      list->second.ranks.push_back(trace);
      if (!is_new) continue;
      in_order.push_back(&*list);
      steps += list->first.size();
    }
    keeps_names_ = steps <= kMostNamedSteps;
    if (!keeps_names_) out_.ignored("the names of the nodes, to keep the file small");
    out_.line("    ranks:");
    for (const Lists::value_type* list : in_order) write_list(list->first, list->second);
  }

 private:
  using Kind = TraceNode::Kind;
  struct Sharers {
    std::vector<uint32_t> names;  // as the first rank has them
    std::vector<uint32_t> ranks{};
  };
  using Lists = std::map<std::vector<RankStep>, Sharers>;

  void gather_families() {
    using Calls = std::vector<std::pair<std::string_view, Bytes>>;
    std::vector<Calls> calls(job_.groups.size());
    for (const Meeting& meeting : job_.meetings) {
      if (!meeting.collective.empty())
        calls[meeting.lane].emplace_back(meeting.collective, meeting.size);
    }
    std::map<std::tuple<size_t, Parallelism, Calls>, std::vector<uint32_t>> alike;
    for (size_t i = 0; i < calls.size(); ++i) {
      if (calls[i].empty()) continue;
      const ProcessGroup& group = job_.groups[i];
      std::vector<uint32_t>& known =
          alike[{group.ranks.size(), group.parallelism, std::move(calls[i])}];
      auto found = std::ranges::find_if(known, [&](uint32_t family) {
        return !job_.is_copied() && std::ranges::none_of(group.ranks, [&](uint32_t rank) {
          return families_[family].ranks.contains(rank);
        });
      });
      if (found == known.end()) {
        found = known.insert(found, static_cast<uint32_t>(families_.size()));
        families_.push_back({name_for(group)});
      }
      family_of_[i] = *found;
      families_[*found].groups.push_back(&group);
      families_[*found].ranks.insert(group.ranks.begin(), group.ranks.end());
    }
  }

  std::string name_for(const ProcessGroup& group) {
    if (group.name.empty()) return "";
    const std::string_view stem = group.parallelism == Parallelism::other
                                      ? "group"
                                      : kParallelismNames[static_cast<size_t>(group.parallelism)];
    return fmt::format("{}{}", stem, ++families_called_[stem]);
  }

  // Whether `group_size` and `stride` make these groups of the family's ranks in their own order.
  static std::optional<size_t> stride_of(const Family& family) {
    const std::vector<uint32_t> all(family.ranks.begin(), family.ranks.end());
    const auto place_of = [&](uint32_t rank) {
      return std::ranges::lower_bound(all, rank) - all.begin();
    };
    const std::vector<uint32_t>& first = family.groups.front()->ranks;
    const int64_t stride = place_of(first[1]) - place_of(first[0]);
    const int64_t span = stride * std::ssize(first);
    if (stride <= 0 || std::ssize(all) % span != 0) return std::nullopt;
    for (const ProcessGroup* group : family.groups) {
      int64_t expected = place_of(group->ranks.front());
      if (expected % span >= stride) return std::nullopt;
      for (const uint32_t rank : group->ranks) {
        if (place_of(rank) != std::exchange(expected, expected + stride)) return std::nullopt;
      }
    }
    return stride;
  }

  std::vector<std::string> keys_of(const Family& family) const {
    const ProcessGroup& first = *family.groups.front();
    const std::optional<size_t> stride =
        job_.is_copied() ? first.ranks[1] - first.ranks[0] : stride_of(family);
    std::vector<std::string> keys;
    if (!stride) {
      std::vector<std::string> members;
      members.reserve(family.groups.size());
      for (const ProcessGroup* group : family.groups) members.push_back(as_ranges(group->ranks));
      keys.push_back(fmt::format("members: [{}]", fmt::join(members, ", ")));
    } else if (!job_.is_copied() && family.ranks.size() < job_.ranks) {
      keys.push_back(
          fmt::format("members: [{}]", as_ranges({family.ranks.begin(), family.ranks.end()})));
    }
    keys.push_back(fmt::format("group_size: {}", first.ranks.size()));
    if (stride > 1U) keys.push_back(fmt::format("stride: {}", stride.value_or(1)));
    if (first.parallelism != Parallelism::other) {
      keys.push_back(fmt::format("parallelism: {}",
                                 kParallelismNames[static_cast<size_t>(first.parallelism)]));
    }
    return keys;
  }

  // A step that another waits for needs a name of its own.
  std::vector<std::string> names_of(const std::vector<RankStep>& steps,
                                    const Sharers& sharers) const {
    std::vector<bool> is_awaited(steps.size());
    for (const RankStep& step : steps) {
      for (const uint32_t earlier : step.after) is_awaited[earlier] = true;
    }
    std::unordered_map<uint32_t, size_t> uses;
    for (const uint32_t name : sharers.names) ++uses[name];
    std::vector<std::string> names(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      const std::string name = keeps_names_ ? job_.reading.texts[sharers.names[i]] : "";
      if (is_awaited[i] && !keeps_names_) {
        names[i] = std::to_string(i);
      } else if (is_awaited[i] && (name.empty() || uses[sharers.names[i]] > 1)) {
        names[i] = quoted_yaml(fmt::format("{}@{}", name, i));
      } else if (!name.empty()) {
        names[i] = quoted_yaml(name);
      }
    }
    return names;
  }

  std::string keys_of(const RankStep& step, const Sharers& sharers) const {
    if (step.kind == Kind::gpu) return "compute: " + to_string(step.duration);
    if (step.kind == Kind::cpu)
      return fmt::format("compute: {}, stream: cpu", to_string(step.duration));
    if (step.kind == Kind::collective) {
      const std::string& group = families_[static_cast<size_t>(step.with)].name;
      return fmt::format(
          "collective: {}, size: {}, {}", step.collective, to_string(step.size),
          group.empty() ? "stream: all" : fmt::format("group: {0}, stream: {0}", group));
    }
    const std::string peer = sharers.ranks.size() > 1
                                 ? fmt::format("{:+}", step.with)
                                 : std::to_string(sharers.ranks[0] + step.with);
    const std::string_view tag = step.tag == 0 ? "" : ", tag: 1";
    return step.kind == Kind::send ? fmt::format("send: {0}, size: {1}{2}, stream: to{0}", peer,
                                                 to_string(step.size), tag)
                                   : fmt::format("receive: {0}{1}, stream: from{0}{2}", peer, tag,
                                                 step.tag == 0 ? "" : "b");
  }

  void write_list(const std::vector<RankStep>& steps, const Sharers& sharers) {
    const std::string ranks =
        job_.is_copied() ? fmt::format("0-{}", job_.ranks - 1) : as_ranges(sharers.ranks);
    out_.line("      {}:{}", quoted_yaml(ranks), steps.empty() ? " []" : "");
    const std::vector<std::string> names = names_of(steps, sharers);
    for (size_t i = 0; i < steps.size(); ++i) {
      std::vector<std::string_view> after;
      after.reserve(steps[i].after.size());
      for (const uint32_t earlier : steps[i].after) after.emplace_back(names[earlier]);
      out_.line("      - {{{}{}{}}}", keys_of(steps[i], sharers),
                names[i].empty() ? "" : ", name: " + names[i],
                after.empty()       ? ""
                : after.size() == 1 ? fmt::format(", after: {}", after[0])
                                    : fmt::format(", after: [{}]", fmt::join(after, ", ")));
    }
    if (std::ssize(out_.text) <= kLargestProgram.count()) return;
    throw InputError(fmt::format(
        "{}: with this trace the program passes the limit of {}; trace fewer iterations, give "
        "--cpu-ops off, or run one trace on every rank with --gpus {}",
        job_.traces[sharers.ranks[0]].path.string(), to_string(kLargestProgram), job_.ranks));
  }

  const TracedJob& job_;
  Draft& out_;
  std::vector<Family> families_;
  std::vector<uint32_t> family_of_;  // by group
  std::map<std::string_view, int> families_called_;
  bool keeps_names_ = true;
};

}  // namespace

void write_program(const TracedJob& job, const std::vector<NodeOrder>& orders, Draft& out) {
  ProgramWriter(job, out).write(orders);
}

}  // namespace weir::formats::chakra
