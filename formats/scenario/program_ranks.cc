#include "weir/formats/scenario/program_ranks.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <numeric>
#include <optional>

#include "weir/core/parse_number.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr uint32_t kUnnumbered = UINT32_MAX;

std::vector<std::string> comma_separated(const std::string& text) {
  std::vector<std::string> parts;
  boost::split(parts, text, [](char c) { return c == ','; });
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

// The first and the last of "3" or "0-7".
std::optional<std::pair<uint32_t, uint32_t>> number_range(const std::string& text,
                                                          const Topology& topology) {
  const size_t dash = text.find('-');
  const std::string from = text.substr(0, dash);
  const std::optional<uint32_t> first = parse_number<uint32_t>(from);
  const std::optional<uint32_t> last =
      parse_number<uint32_t>(std::string_view(text).substr(dash + 1));
  const auto is_host = [&](const std::string& name) {
    const std::optional<NodeId> node = topology.find_node(name);
    return node && topology.is_host(*node);
  };
  if (!first || !last || is_host(text) || is_host(from)) return std::nullopt;
  return std::pair(*first, *last);
}

}  // namespace

ProgramRanks::ProgramRanks(const WorkloadSource& source, const keys::RankPrograms& key)
    : topology_(source.topology()),
      by_number_(topology_.rank_count()),
      number_of_(topology_.rank_count(), kUnnumbered) {
  std::iota(by_number_.begin(), by_number_.end(), 0);
  if (const auto hosts = source.section.optional(key.hosts))
    by_number_ = read_ranks(*hosts, topology_);
  const Placement placement = source.section.get(key.placement);
  const Setting ranks = source.section.at(key.ranks);
  size_t count = 0;
  for (const auto& [set, steps] : ranks.entries()) {
    for (const std::string& part : comma_separated(set)) {
      if (const auto range = number_range(part, topology_))
        count = std::max(count, size_t{std::max(range->first, range->second)} + 1);
    }
  }
  if (count > by_number_.size()) {
    ranks.fail(fmt::format("this program has {} ranks, and its hosts have {} GPUs; add hosts",
                           count, by_number_.size()));
  }
  has_numbers_ = count > 0;
  if (has_numbers_) {
    by_number_.resize(count);
    by_number_ = place(by_number_, placement, topology_, source.draws(Draw::placement));
  } else {
    source.section.refuse({&key.hosts, &key.placement}, ranks, "unless ranks are given by number");
  }
  for (uint32_t number = 0; number < by_number_.size(); ++number)
    number_of_[by_number_[number]] = number;
}

RankId ProgramRanks::numbered(const Field& field, int64_t number) const {
  if (number < 0 || number >= std::ssize(by_number_)) {
    field.fail(
        fmt::format("there is no rank {}; use one from 0 to {}", number, by_number_.size() - 1));
  }
  return by_number_[static_cast<size_t>(number)];
}

std::vector<RankId> ProgramRanks::read_set(const Field& field, const std::string& text) const {
  std::vector<RankId> ranks;
  for (const std::string& part : comma_separated(text)) {
    if (part == "all") {
      ranks.insert(ranks.end(), by_number_.begin(), by_number_.end());
    } else if (const auto range = number_range(part, topology_)) {
      if (range->second < range->first)
        field.fail(in_quotes(part) + " runs backwards; put the lower rank first");
      for (int64_t number = range->first; number <= range->second; ++number)
        ranks.push_back(numbered(field, number));
    } else {
      const auto [first, last] = read_rank_range(field, part, topology_);
      // A host alone is its first GPU.
      const bool is_range = part.find('-') != std::string::npos && !topology_.find_node(part);
      for (RankId rank = first; rank <= (is_range ? last : first); ++rank) ranks.push_back(rank);
    }
    if (ranks.size() > topology_.rank_count()) field.fail("this names a rank twice; remove one");
  }
  return ranks;
}

RankId ProgramRanks::read_peer(const Field& field, RankId own) const {
  const std::string& text = field.text();
  if (!text.starts_with('+') && !text.starts_with('-')) {
    const auto range = number_range(text, topology_);
    if (range && range->first != range->second) field.fail("this is several ranks; name one");
    return range ? numbered(field, range->first) : read_rank(field, topology_);
  }
  if (number_of_[own] == kUnnumbered)
    field.fail(name(own) + " has no number to count from; name the rank");
  const int64_t most = topology_.rank_count();
  return numbered(field, number_of_[own] + field.integer(-most, most));
}

void ProgramRanks::sort(std::vector<RankId>& ranks) const {
  std::ranges::sort(ranks, {}, [&](RankId rank) { return std::pair(number_of_[rank], rank); });
}

std::string ProgramRanks::name(RankId rank) const {
  return has_numbers_ && number_of_[rank] != kUnnumbered ? fmt::format("rank {}", number_of_[rank])
                                                         : topology_.rank_name(rank);
}

}  // namespace weir::formats
