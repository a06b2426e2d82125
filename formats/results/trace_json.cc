#include "weir/formats/results/trace_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

namespace weir::formats {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// In eighths of a microsecond, which are exact both in a double and in nanoseconds. With finer
// times a reader's rounding can make a task overlap the next, and Perfetto drops those that do.
double trace_time(Time time) {
  constexpr Time kStep = 125_ns;
  const int64_t steps = (time + kStep / 2).count() / kStep.count();
  return static_cast<double>(steps) / 8;
}

std::string_view kind_of(const Timeline::Span& span) {
  return span.stream == kComputeStream && span.size == 0_B
             ? "compute"
             : kParallelismNames[static_cast<size_t>(span.parallelism)];
}

class TraceWriter {
 public:
  explicit TraceWriter(const Scenario& scenario) : scenario_(scenario) {}

  void add_queues(const QueueSeries& series) {
    if (series.traces.empty()) return;
    const uint32_t process = add_process("deepest queues");
    for (const QueueTrace& trace : series.traces) {
      const std::string name =
          json_string(fmt::format("{}, class {},", scenario_.topology.port_name(trace.port),
                                  scenario_.policy.classes[trace.traffic_class].name));
      Bytes before(-1);
      for (size_t i = 0; i <= trace.peaks.size(); ++i) {
        const Bytes peak = i < trace.peaks.size() ? trace.peaks[i] : 0_B;
        if (std::exchange(before, peak) == peak) continue;
        add(R"("ph":"C","pid":{},"name":{},"ts":{},"args":{{"bytes":{}}})", process, name,
            trace_time(series.period * static_cast<int64_t>(i)), peak.count());
      }
    }
  }

  void add_timeline(const std::string& workload, const Timeline& timeline) {
    std::vector<std::string> names(timeline.names.size());
    std::ranges::transform(timeline.names, names.begin(), json_string);
    std::map<RankId, std::map<StreamId, Spans>> ranks;
    Time end;
    for (const Timeline::Span& span : timeline.spans) {
      ranks[span.rank][span.stream].push_back(&span);
      end = std::max(end, span.end);
    }
    for (auto& [rank, streams] : ranks) {
      const uint32_t process =
          add_process(fmt::format("{}: {}", workload, scenario_.topology.rank_name(rank)));
      for (auto& [stream, spans] : streams) add_stream(process, stream, spans, names);
    }
    if (timeline.is_cut_short) {
      add(R"("ph":"i","s":"g","pid":{},"name":{},"ts":{})", last_process_,
          json_string("the trace has only a part of " + workload), trace_time(end));
    }
  }

  std::string finish() { return std::move(text_) + "\n]}\n"; }

 private:
  using Spans = std::vector<const Timeline::Span*>;

  template <class... Values>
  void add(fmt::format_string<Values...> members, Values&&... values) {
    text_ += text_.ends_with('[') ? "\n{" : ",\n{";
    fmt::format_to(std::back_inserter(text_), members, std::forward<Values>(values)...);
    text_ += '}';
  }

  // Perfetto takes ids for a kernel's, so no process or thread shares one, and none is 0. They
  // also rise in the order to be shown, for releases that ignore a sort index.
  uint32_t add_process(const std::string& name) {
    const uint32_t id = last_process_ = ++last_id_;
    add(R"("ph":"M","pid":{},"name":"process_name","args":{{"name":{}}})", id, json_string(name));
    add(R"("ph":"M","pid":{0},"name":"process_sort_index","args":{{"sort_index":{0}}})", id);
    return id;
  }

  void add_stream(uint32_t process, StreamId stream, Spans& spans,
                  const std::vector<std::string>& names) {
    std::set<std::string_view> kinds;
    for (const Timeline::Span* span : spans) kinds.insert(kind_of(*span));
    const uint32_t thread = ++last_id_;
    add(R"("ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":"{}"}})", process,
        thread,
        stream == kComputeStream ? "compute"
                                 : fmt::format("stream {} ({})", stream, fmt::join(kinds, ", ")));
    add(R"("ph":"M","pid":{0},"tid":{1},"name":"thread_sort_index","args":{{"sort_index":{1}}})",
        process, thread);
    std::ranges::stable_sort(
        spans, {}, [](const Timeline::Span* span) { return std::pair(span->start, span->end); });
    for (const Timeline::Span* span : spans) {
      const double start = trace_time(span->start);
      add(R"("ph":"X","pid":{},"tid":{},"name":{},"cat":"{}","ts":{},"dur":{}{})", process, thread,
          names[span->name], kind_of(*span), start, trace_time(span->end) - start,
          span->size == 0_B ? "" : fmt::format(R"(,"args":{{"bytes":{}}})", span->size.count()));
    }
  }

  const Scenario& scenario_;
  std::string text_ = R"({"traceEvents":[)";
  uint32_t last_id_ = 0;
  uint32_t last_process_ = 1;
};

}  // namespace

std::string trace_json(const Scenario& scenario, const RunResult& result) {
  TraceWriter writer(scenario);
  writer.add_queues(result.queues);
  for (size_t i = 0; i < scenario.workloads.size(); ++i)
    writer.add_timeline(scenario.workloads[i].name, result.workloads[i].timeline);
  return writer.finish();
}

}  // namespace weir::formats
