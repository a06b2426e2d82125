#include <fmt/format.h>

#include <algorithm>

#include "weir/cli/common/printable.h"
#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/experiments/text_table.h"
#include "weir/formats/text/text.h"

namespace weir::cli {
namespace {

struct CounterColumn {
  const char* heading;
  const char* key;
};

struct CounterTable {
  std::string_view name;
  bool (*has_row)(const Json& queue);
  std::vector<CounterColumn> columns;
};

const std::array<CounterTable, 3>& counter_tables() {
  static const std::array<CounterTable, 3> tables{{
      {"queue",
       [](const Json& /*queue*/) { return true; },
       {{"DATA PKTS", "data_packets"},
        {"BYTES", "sent_bytes"},
        {"DROPS", "drops"},
        {"DEPTH BYTES", "depth_bytes"}}},
      {"ecn",
       [](const Json& queue) { return queue.contains("pmax"); },
       {{"MARKED PKTS", "marks"},
        {"KMIN BYTES", "kmin_bytes"},
        {"KMAX BYTES", "kmax_bytes"},
        {"PMAX", "pmax"}}},
      {"pfc",
       [](const Json& queue) { return queue.value("lossless", false); },
       {{"RX PAUSES", "pauses_received"},
        {"TX PAUSES", "pauses_sent"},
        {"PAUSED US", "paused_us"},
        {"PAUSING US", "pausing_us"}}},
  }};
  return tables;
}

std::string counter_text(const CounterTable& table, const Json& queues) {
  std::vector<std::vector<std::string>> rows{{"PORT", "CLASS", "PRIORITY"}};
  for (const CounterColumn& column : table.columns) rows[0].emplace_back(column.heading);
  for (const Json& queue : queues) {
    if (!table.has_row(queue)) continue;
    rows.push_back({queue.at("port"), queue.value("class", "-"), dump(queue.at("priority"))});
    for (const CounterColumn& column : table.columns) {
      const Json& value = queue.at(column.key);
      rows.back().push_back(value.is_number_float() ? fmt::format("{:.2f}", value.get<double>())
                                                    : dump(value));
    }
  }
  return experiments::text_table(rows, 2);
}

}  // namespace

ExitStatus lab_show_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  options.add_options()("json", "print all the counters as JSON");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 2, "switch");
  if (!parsed) return ExitStatus::done;
  const std::string wanted = parsed->files.size() > 1 ? parsed->files[1] : "";
  if (!wanted.empty() && std::ranges::count(counter_tables(), wanted, &CounterTable::name) == 0) {
    throw InputError(fmt::format("there are no counters called {}; use queue, ecn or pfc",
                                 formats::in_quotes(wanted)));
  }
  if (!wanted.empty() && parsed->has("json"))
    throw InputError("--json has all the counters; leave out " + wanted);
  const Json counters = lab::call_lab(choose_lab(named_lab(*parsed, false)), lab::kSwitchCall,
                                      Json::array({parsed->files.front()}));
  if (parsed->has("json")) {
    fmt::print("{}\n", counters.dump(2));
    return ExitStatus::done;
  }
  fmt::print("{} at {:.1f} us, counted from the lab's start\n", parsed->files.front(),
             counters.value("now_us", 0.0));
  for (const CounterTable& table : counter_tables()) {
    if (wanted.empty() || wanted == table.name)
      fmt::print("\n{}", printable(counter_text(table, counters.at("queues"))));
  }
  return ExitStatus::done;
}

}  // namespace weir::cli
