#include "weir/agent/switch/threshold_writer.h"

#include <algorithm>
#include <cmath>

#include "weir/core/error.h"
#include "weir/formats/dumps/sonic_names.h"
#include "weir/formats/sonic/keys.h"

namespace weir::agent {
namespace {

using formats::dumps::text_in;

constexpr std::string_view kOwnProfile = "WEIR_";

bool has_same_ramp(const Thresholds& a, const Thresholds& b) {
  return a.kmin == b.kmin && a.kmax == b.kmax &&
         std::lround(100 * a.pmax) == std::lround(100 * b.pmax);
}

// Within the 32 letters that SONiC allows.
std::string name_for(const Hash& profile) {
  uint64_t hash = 0;
  for (const auto& [field, value] : profile) {
    for (const char letter : fmt::format("{}={};", field, value))
      hash = hash_of(hash, static_cast<unsigned char>(letter));
  }
  return fmt::format("{}{:016X}", kOwnProfile, hash);
}

}  // namespace

Thresholds ThresholdWriter::in_chip(const std::string& port, Priority priority) {
  const formats::dumps::SwitchTables& tables = reader_.tables();
  const std::optional<uint32_t> place = tables.find_port(port);
  if (!place) return {};
  QueueReading queue{*place, priority};
  tables.read_thresholds({&queue, 1});
  return queue.thresholds;
}

std::map<std::string, Hash> ThresholdWriter::rows(const std::string& prefix) {
  if (keys_.empty())
    std::ranges::move(redis_.keys(Db::config, ""), std::inserter(keys_, keys_.end()));
  std::vector<std::string> names;
  for (auto key = keys_.lower_bound(prefix); key != keys_.end() && key->starts_with(prefix); ++key)
    names.push_back(*key);
  return redis_.table(Db::config, prefix, names);
}

ThresholdWriter::Rebinding ThresholdWriter::plan(const Binding& binding, const Change& change,
                                                 const Hash& values) {
  const std::string& port = change.port;
  const Priority priority = change.priority;
  // SONiC's own configuration has one row for priority groups 3 and 4.
  const auto is_in_the_way = [&](const formats::sonic::Cell& cell) {
    if (cell == formats::sonic::Cell{port, priority}) return false;
    return &binding == &kEcn ||
           (cell.index < static_cast<int>(kPriorities) &&
            (change.apart_from & mask_of(static_cast<Priority>(cell.index))) != 0);
  };
  for (const auto& [range, row] : rows(binding.table + port + '|')) {
    const std::string key = fmt::format("{}{}|{}", binding.table, port, range);
    const std::vector<formats::sonic::Cell> cells = formats::sonic::cells_of_key(
        fmt::format("{}|{}", port, range), "", formats::Location::of_argument(key));
    if (std::ranges::count(cells, formats::sonic::Cell{port, priority}) == 0) continue;
    if (std::ranges::any_of(cells, is_in_the_way))
      throw RunError(fmt::format("{} is for other queues too; give each a row of its own", key));
    const std::string reference = text_in(row, binding.field);
    const std::map<std::string, Hash> profiles = rows(binding.profiles);
    const auto present = profiles.find(formats::sonic::referred_name(reference));
    if (present == profiles.end()) break;
    Hash wanted = values;
    wanted.insert(present->second.begin(), present->second.end());
    if (!present->first.starts_with(kOwnProfile)) operators_profiles_[key] = present->first;
    // Several of the operator's may have the same values.
    std::optional<std::string> name;
    for (const auto& [other, profile] : profiles) {
      if (profile != wanted || name == operators_profiles_[key]) continue;
      if (!name || other == operators_profiles_[key] || name->starts_with(kOwnProfile))
        name = other;
    }
    Rebinding rebinding{key, binding.field, reference, name.value_or(name_for(wanted)), {}};
    if (!name) {
      rebinding.makes_profile = Redis::set(binding.profiles + rebinding.after, wanted);
      keys_.insert(binding.profiles + rebinding.after);
    }
    if (reference.starts_with('['))
      rebinding.after = fmt::format("[{}{}]", binding.profiles, rebinding.after);
    return rebinding;
  }
  throw RunError(
      fmt::format("no row {}{}|{} names a profile in CONFIG_DB", binding.table, port, priority));
}

void ThresholdWriter::write(const Change& change, bool is_dry) {
  const auto& [port, priority, apart_from, before, after] = change;
  if (!reader_.tables().find_port(port)) throw RunError("the switch has no such port");
  if (const std::optional<std::string> defect = find_defect(after)) throw RunError(*defect);
  Thresholds wanted = in_chip(port, priority);
  std::vector<Rebinding> rebindings;
  if (!has_same_ramp(before, after)) {
    if (!has_same_ramp(before, wanted)) throw RunError("its ECN thresholds have changed meanwhile");
    if (after.kmin == 0_B) throw RunError("to SONiC a threshold of 0 is the whole buffer");
    wanted = {after.kmin, after.kmax, after.pmax, wanted.pfc_alpha};
    rebindings.push_back(
        plan(kEcn, change,
             {{formats::dumps::kConfigKmin, std::to_string(after.kmin.count())},
              {formats::dumps::kConfigKmax, std::to_string(after.kmax.count())},
              {formats::dumps::kConfigPmax, std::to_string(std::lround(100 * after.pmax))}}));
  }
  if (before.pfc_alpha != after.pfc_alpha) {
    const int exponent = std::ilogb(after.pfc_alpha);
    if (std::exp2(exponent) != after.pfc_alpha) throw RunError("alpha must be a power of two");
    if (wanted.pfc_alpha != before.pfc_alpha)
      throw RunError("its PFC threshold is static, or its alpha has changed meanwhile");
    wanted.pfc_alpha = after.pfc_alpha;
    rebindings.push_back(
        plan(kPfc, change, {{formats::dumps::kConfigAlpha, std::to_string(exponent)}}));
  }
  if (is_dry || rebindings.empty()) return;

  Pending& pending = pending_[{port, priority}];
  pending.wanted = wanted;
  pending.deadline = SwitchClock::now() + confirm_within_;
  std::vector<Redis::Command> commands;
  for (const Rebinding& rebinding : rebindings) {
    if (rebinding.makes_profile) commands.push_back(*rebinding.makes_profile);
    commands.push_back(Redis::set(rebinding.key, {{rebinding.field, rebinding.after}}));
    pending.rebindings.try_emplace(rebinding.key, rebinding).first->second.after = rebinding.after;
  }
  redis_.run(Db::config, commands);
}

void ThresholdWriter::tend() {
  if (pending_.empty()) return;
  std::erase_if(pending_, [&](const auto& entry) {
    const auto& [queue, pending] = entry;
    const Thresholds present = in_chip(queue.first, queue.second);
    if (has_same_ramp(present, pending.wanted) && present.pfc_alpha == pending.wanted.pfc_alpha)
      return true;
    if (SwitchClock::now() < pending.deadline) return false;
    for (const auto& [key, rebinding] : pending.rebindings) {
      // What someone else has written since is theirs.
      if (text_in(redis_.hash(Db::config, key), rebinding.field) == rebinding.after)
        redis_.run(Db::config, std::array{Redis::set(key, {{rebinding.field, rebinding.before}})});
    }
    complain_(
        fmt::format("new thresholds for queue {} of {} did not reach the chip, and were undone; "
                    "orchagent's log says why",
                    queue.second, queue.first));
    return true;
  });
  // SONiC takes no more changes to a profile that was deleted while the chip used it.
  if (!pending_.empty()) return;
  remove_unused_profiles(kEcn);
  remove_unused_profiles(kPfc);
}

void ThresholdWriter::remove_unused_profiles(const Binding& binding) {
  std::set<std::string> used;
  for (const auto& [key, row] : redis_.table(Db::config, binding.table))
    used.insert(binding.profiles + formats::sonic::referred_name(text_in(row, binding.field)));
  std::vector<Redis::Command> commands;
  for (const std::string& key :
       redis_.keys(Db::config, binding.profiles + std::string(kOwnProfile))) {
    if (!used.contains(key)) commands.push_back(Redis::remove(key));
  }
  redis_.run(Db::config, commands);
}

}  // namespace weir::agent
