#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "weir/core/parse_number.h"
#include "weir/formats/dumps/databases.h"
#include "weir/formats/dumps/saved_counters.h"

namespace weir::formats::dumps {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t kMostShownPorts = 4096;

struct Column {
  size_t place;
  SwitchCounter counter;
  std::optional<Priority> priority;  // nothing: the row's own queue
};

constexpr auto kQueueColumns = std::to_array<std::pair<std::string_view, SwitchCounter>>({
    {"Counter/pkts", SwitchCounter::sent_packets},
    {"Counter/bytes", SwitchCounter::sent_bytes},
    {"Drop/pkts", SwitchCounter::drops},
    {"EcnMarked/pkts", SwitchCounter::marks},
});

Cells cells_of(std::string_view line) {
  Cells cells;
  boost::split(cells, line, boost::is_space(), boost::token_compress_on);
  std::erase(cells, "");
  return cells;
}

// Of "UC3", "ALL3" or "PFC3".
std::optional<Priority> priority_after(std::string_view cell,
                                       std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!cell.starts_with(prefix)) continue;
    const auto number = parse_number<Priority>(cell.substr(prefix.size()));
    if (number && *number < kPriorities) return number;
  }
  return std::nullopt;
}

class ShowReader {
 public:
  explicit ShowReader(const SourceFile& file)
      : shown_{SavedSwitch::Form::show, {}, {SwitchReading()}, {file.path}} {}

  void add(std::string_view line, const Location& where) {
    Cells cells = cells_of(line);
    if (cells.empty() || cells.front().starts_with("--")) return;
    if (cells.front() == "Port") return read_heading(std::move(cells));
    // As in "admin@leaf0:~$ show pfc counters".
    const size_t at = cells.front().find('@');
    const size_t colon = cells.front().find(':');
    if (at < colon && colon != std::string::npos) {
      if (shown_.description.ports.empty())
        shown_.description.name = cells.front().substr(at + 1, colon - at - 1);
      columns_.clear();
    } else if (!columns_.empty() && cells.front().starts_with("Eth")) {
      read_row(cells, where);
    }
  }

  std::optional<SavedSwitch> finish() {
    for (const auto& [place, counters] : queues_)
      shown_.readings.front().queues.push_back({place.first, place.second, counters});
    return queues_.empty() ? std::nullopt : std::optional(std::move(shown_));
  }

 private:
  void read_heading(Cells titles) {
    columns_.clear();
    // "Port Rx" is one column.
    const std::string direction = titles.size() > 1 ? titles[1] : "";
    if (direction == "Rx" || direction == "Tx") titles.erase(titles.begin() + 1);
    width_ = titles.size();
    for (size_t place = 1; place < titles.size(); ++place) {
      const auto* const known = std::ranges::find(kQueueColumns, titles[place],
                                                  &decltype(kQueueColumns)::value_type::first);
      if (known != kQueueColumns.end() && direction == "TxQ") {
        columns_.push_back({place, known->second, std::nullopt});
      } else if (const auto paused = priority_after(titles[place], {"PFC"})) {
        columns_.push_back(
            {place, direction == "Tx" ? SwitchCounter::pauses_sent : SwitchCounter::pauses_received,
             paused});
      } else if (const auto queue = priority_after(titles[place], {"UC"})) {
        columns_.push_back({place, SwitchCounter::watermark, queue});
      }
    }
  }

  void read_row(const Cells& cells, const Location& where) {
    if (cells.size() != width_) {
      where.fail(
          fmt::format("this row has {} columns, and its heading {}; save the whole output again",
                      cells.size(), width_));
    }
    std::vector<counters::PortDescription>& ports = shown_.description.ports;
    auto port = std::ranges::find(ports, cells[0], &counters::PortDescription::name);
    if (port == ports.end()) port = ports.insert(port, {cells[0]});
    if (ports.size() > kMostShownPorts)
      where.fail(
          fmt::format("a switch has at most {} ports; give each switch a file", kMostShownPorts));
    for (const auto& [place, counter, of_column] : columns_) {
      const auto priority = of_column ? of_column : priority_after(cells[1], {"UC", "ALL"});
      if (!priority || cells[place] == "N/A") continue;
      const auto count = parse_number(boost::erase_all_copy(cells[place], ","));
      if (!count)
        where.fail(
            fmt::format("{} is not a count; save the output again", in_quotes(cells[place])));
      queues_[{static_cast<uint32_t>(port - ports.begin()), *priority}].set(counter, count);
    }
  }

  SavedSwitch shown_;
  std::vector<Column> columns_;
  size_t width_ = 0;
  std::map<std::pair<uint32_t, Priority>, CounterValues> queues_;
};

}  // namespace

std::optional<SavedSwitch> read_show_output(const SourceFile& file) {
  ShowReader reader(file);
  for_each_line(file,
                [&](std::string_view line, const Location& where) { reader.add(line, where); });
  return reader.finish();
}

}  // namespace weir::formats::dumps
