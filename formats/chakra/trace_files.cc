#include "weir/formats/chakra/trace_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>

#include "weir/core/error.h"
#include "weir/formats/chakra/trace.h"

namespace weir::formats::chakra {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";

bool has_trace_suffix(std::string_view name) {
  return boost::iends_with(name, ".et") || boost::iends_with(name, ".et.gz");
}

bool is_json(std::string_view name) { return boost::iends_with(name, ".json"); }

// As "3.et" or ".3.et.gz".
bool follows_prefix(std::string_view rest) {
  if (rest.find_first_of("._-") == 0) rest.remove_prefix(1);
  const size_t end = rest.find_first_not_of(kDigits);
  return rest == "json" || (end != 0 && end != std::string_view::npos &&
                            (rest.substr(end) == ".et" || rest.substr(end) == ".et.gz"));
}

std::optional<uint32_t> rank_in_name(const fs::path& path) {
  const std::string name = path.filename().string();
  const size_t last = name.find_last_of(kDigits);
  if (last == std::string::npos) return std::nullopt;
  const size_t first = name.find_last_not_of(kDigits, last) + 1;
  uint32_t rank = kMostTraceRanks;
  std::from_chars(name.data() + first, name.data() + last + 1, rank);
  if (rank >= kMostTraceRanks) {
    throw InputError(fmt::format(
        "{}: the last number in a trace's name is its rank, up to {}; rename it like job.0.et",
        path.string(), kMostTraceRanks - 1));
  }
  return rank;
}

// The traces in a folder, or those of them that have a prefix.
std::vector<fs::path> traces_in(const fs::path& folder, const std::optional<std::string>& prefix,
                                TraceFiles& out) {
  std::vector<fs::path> traces;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.')) continue;
    if (prefix && !(name.starts_with(*prefix) && follows_prefix(name.substr(prefix->size()))))
      continue;
    if (has_trace_suffix(name)) traces.push_back(folder / name);
    if (is_json(name)) out.json_beside.push_back(folder / name);
  }
  std::ranges::sort(traces);
  return traces;
}

std::vector<fs::path> traces_named(const fs::path& path, TraceFiles& out) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_directory(status)) return {path};
  std::vector<fs::path> traces = fs::is_directory(status)
                                     ? traces_in(path, std::nullopt, out)
                                     : traces_in(path.parent_path(), path.filename().string(), out);
  if (!traces.empty()) return traces;
  throw InputError(
      fs::is_directory(status)
          ? fmt::format("{} has no file named like job.0.et or job.0.et.gz; name the traces",
                        path.string())
          : fmt::format("cannot read {0}: {1}, and there is no {0}.0.et; check the path",
                        path.string(), error.message()));
}

}  // namespace

TraceFiles find_trace_files(std::span<const std::string> arguments) {
  TraceFiles out;
  std::vector<fs::path> traces;
  for (const std::string& argument : arguments) {
    if (!is_json(argument)) {
      const std::vector<fs::path> more = traces_named(argument, out);
      traces.insert(traces.end(), more.begin(), more.end());
    } else if (out.groups) {
      throw InputError(fmt::format(
          "{} and {} are both JSON; give one file of process groups, and traces as protobuf (.et)",
          out.groups->string(), argument));
    } else {
      out.groups = argument;
    }
  }
  if (traces.empty())
    throw InputError("no trace was given; name the ranks' .et files, their folder or their prefix");
  for (const fs::path& path : traces) {
    if (std::error_code error; !fs::is_regular_file(path, error))
      throw InputError(path.string() + " is not a plain file; save the trace in one");
    const std::optional<uint32_t> rank = rank_in_name(path);
    if (!rank && traces.size() > 1)
      throw InputError(path.string() + ": its name gives no rank; rename it like job.0.et");
    if (const auto [first, is_new] = out.by_rank.try_emplace(rank.value_or(0), path); !is_new) {
      throw InputError(fmt::format("rank {} has two traces, {} and {}; give one of them",
                                   first->first, first->second.string(), path.string()));
    }
  }
  return out;
}

}  // namespace weir::formats::chakra
