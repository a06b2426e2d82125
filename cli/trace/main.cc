#include <fmt/format.h>

#include <algorithm>

#include "weir/agent/trace/expression.h"
#include "weir/cli/agent/commands.h"
#include "weir/cli/agent/running_agent.h"
#include "weir/cli/trace/trace_view.h"
#include "weir/os/entry_point.h"
#include "weir/os/wait.h"
#include "weir/service/agent_calls.h"

namespace weir::cli {
namespace {

using Output = agent::TraceRequest::Output;

uint32_t kinds_named(const Arguments& names) {
  uint32_t kinds = names.empty() ? (1U << WEIR_EVENT_KINDS) - 1 : 0;
  for (const std::string& name : names) {
    kinds |= name == "cnp" ? 1U << WEIR_EVENT_CNP_SENT | 1U << WEIR_EVENT_CNP_RECEIVED
                           : 1U << choose("kind of event", name, agent::kEventNames);
  }
  return kinds;
}

Json traced_nic(const Parsed& parsed) {
  const Json nics = call_agent(parsed, agent_calls::kStatus).at("interfaces");
  std::vector<std::string> names;
  for (const Json& nic : nics) {
    if (parsed.has("dev") ? nic.at("name") == *parsed.text("dev") : nics.size() == 1) return nic;
    names.push_back(nic.at("name"));
  }
  throw InputError(
      fmt::format("--dev must name one of the agent's interfaces: {}", fmt::join(names, ", ")));
}

agent::TraceRequest request_of(const Parsed& parsed) {
  if (parsed.has("histogram") && parsed.has("count"))
    throw InputError("--histogram gives the counts too; leave out --count");
  const uint32_t kinds = kinds_named(parsed.files);
  const Json nic = traced_nic(parsed);
  const Json& maps = nic.at("trace_maps");
  if (maps.at("layout") != WEIR_MAP_LAYOUT)
    throw RunError("the running agent is of another release; restart it");
  agent::TraceRequest request{.maps = {maps.at("shared"), maps.at("event"), maps.at("tracer")},
                              .classes = {},
                              .kinds = kinds,
                              .filter = parsed.text("filter").value_or("1"),
                              .output = parsed.has("histogram") ? Output::histogram
                                        : parsed.has("count")   ? Output::counts
                                                                : Output::events,
                              .value = parsed.text("histogram").value_or("0")};
  for (const Json& own : nic.at("classes")) request.classes[own.at("name")] = own.at("priority");
  return request;
}

// False if nothing reads the output any more.
bool follow(agent::Tracer& tracer, std::optional<Time> duration) try {
  const auto start = std::chrono::steady_clock::now();
  while (!duration ||
         std::chrono::steady_clock::now() - start < std::chrono::nanoseconds(to_ns(*duration))) {
    os::throw_if_interrupted();
    tracer.run_for(std::chrono::milliseconds(20));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return false;
  }
  return true;
} catch (const os::Interrupted&) {
  os::clear_interrupt();
  return true;
}

ExitStatus trace(const Arguments& arguments) {
  po::options_description options = agent_options();
  options.add_options()("dev", text_value("NIC"), "which interface, if the agent has several")(
      "filter", text_value("EXPRESSION"),
      "only these events, as in 'dport == 4791 && delay_us > 50'")(
      "histogram", text_value("EXPRESSION"),
      "in place of events, a histogram of this, such as delay_us")(
      "count", "in place of events, only their counts")(
      "duration", text_value("TIME"), "end after this long, and not on Ctrl-C alone")(
      "json", "print a JSON object a line");
  const std::optional<Parsed> parsed = parse(kTrace, arguments, options, -1, nullptr);
  if (!parsed) {
    fmt::print(
        "\nA KIND is {}, or cnp for CNPs both sent and received. An EXPRESSION is C, over:\n\n{}",
        fmt::join(agent::kEventNames, ", "), agent::describe_fields());
    return ExitStatus::done;
  }
  const std::optional<Time> duration = parsed->quantity("duration", 1_ms, 1_s * 86'400 * 30);
  const agent::TraceRequest request = request_of(*parsed);
  const TraceView view(request, parsed->has("json"));
  agent::Tracer tracer(request, [&](const weir_event& event) { view.print_event(event); });
  fmt::print(stderr, "Tracing; Ctrl-C ends it.\n");
  view.print_heading();
  if (!follow(tracer, duration)) return ExitStatus::done;
  view.print_counts(tracer.finish());
  if (tracer.has_gaps())
    fmt::print(stderr, "warning: some events were not counted, while this process was held up\n");
  return ExitStatus::done;
}

}  // namespace
}  // namespace weir::cli

int main(int argc, char** argv) {
  weir::os::catch_interrupts();
  return weir::os::run_main([&] { return weir::cli::trace({argv + 1, argv + argc}); });
}
