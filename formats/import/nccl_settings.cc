#include "weir/formats/import/nccl_settings.h"
#include "weir/formats/keys/workloads.h"

#include <boost/algorithm/string.hpp>
#include <map>
#include <optional>
#include <set>

namespace weir::formats::nccl {
namespace {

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

class Variables {
 public:
  explicit Variables(const Run& run) : nodes_(run.settings) {}

  std::optional<Field> optional(const std::string& name) {
    const auto found = nodes_.find(name);
    if (found == nodes_.end() || found->second.text.empty()) return std::nullopt;
    return Field(found->second, name);
  }

  void name_the_rest(Draft& out) const {
    std::vector<std::string> names;
    for (const auto& [name, node] : nodes_) {
      if (!node.is_read) names.push_back(in_quotes(name));
    }
    if (!names.empty())
      out.ignored(some_of(names, names.size()) + ", which a workload has no key for");
  }

 private:
  std::map<std::string, Node> nodes_;
};

// Whether it ran as a tree. NCCL has none but for all-reduce.
bool read_is_tree(Variables& variables, const Program& program, Draft& out) {
  const std::optional<Field> setting = variables.optional("NCCL_ALGO");
  if (!setting) {
    out.assumed("NCCL used rings; the log does not give NCCL_ALGO");
    return false;
  }
  std::set<std::string> all{"ring", "collnetdirect", "collnetchain", "nvls", "nvlstree", "pat"};
  if (program.kind == "all-reduce") all.insert("tree");
  const std::set<std::string> allowed = allowed_by(setting->text(), program, all);
  const bool is_tree = allowed.contains("tree") && !allowed.contains("ring");
  if (allowed != std::set<std::string>{is_tree ? "tree" : "ring"}) {
    out.assumed(fmt::format("{} runs as a {}, though NCCL_ALGO is {}", program.kind,
                            is_tree ? "tree" : "ring", in_quotes(setting->text())));
  }
  return is_tree;
}

void note_protocol(Variables& variables, const Program& program, Draft& out) {
  const std::optional<Field> setting = variables.optional("NCCL_PROTO");
  if (!setting) {
    out.assumed("NCCL used its Simple protocol; the log does not give NCCL_PROTO");
  } else if (allowed_by(setting->text(), program, {"simple", "ll", "ll128"}) !=
             std::set<std::string>{"simple"}) {
    out.assumed("NCCL's Simple protocol, though NCCL_PROTO is " + in_quotes(setting->text()));
  }
}

}  // namespace

std::vector<std::string> keys_of_settings(const Run& run, const Program& program, Draft& out) {
  const auto& key = keys::of<keys::OneCollective>();
  Variables variables(run);
  std::vector<std::string> keys;
  if (!program.algorithm.empty()) keys.push_back(fmt::format("algorithm: {}", program.algorithm));
  // The others are made of sends and receives, which have no choice of algorithm or channels.
  if (std::set<std::string_view>{"all_reduce", "all_gather", "reduce_scatter", "broadcast",
                                 "reduce"}
          .contains(program.name)) {
    if (read_is_tree(variables, program, out)) keys.emplace_back("algorithm: tree");
    const std::optional<Field> least = variables.optional("NCCL_MIN_NCHANNELS");
    const std::optional<Field> most = variables.optional("NCCL_MAX_NCHANNELS");
    if (least && most && least->text() == most->text()) {
      keys.push_back(
          key.channels.with(most->count(key.channels.values.least, key.channels.values.most)));
    } else if (least && most) {
      out.ignored("NCCL_MIN_NCHANNELS and NCCL_MAX_NCHANNELS, which leave NCCL a choice");
    }
  }
  note_protocol(variables, program, out);
  if (const std::optional<Field> count = variables.optional("NCCL_IB_QPS_PER_CONNECTION"))
    keys.push_back(key.queue_pairs.with(key.queue_pairs.read(*count)));
  if (const std::optional<Field> size = variables.optional("NCCL_BUFFSIZE")) {
    const auto [least, most] = key.window.values;
    keys.push_back(key.window.with(Bytes(size->integer(least.count(), most.count()))));
  }
  variables.name_the_rest(out);
  return keys;
}

}  // namespace weir::formats::nccl
