#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <map>
#include <stdexcept>

#include "fuzz/chakra_writer.h"
#include "fuzz/targets.h"
#include "weir/core/error.h"
#include "weir/formats/chakra/import_chakra.h"
#include "weir/formats/document.h"
#include "weir/os/files.h"

namespace weir::fuzz {
namespace {

// Between the parts of an input, since traces have NULs.
constexpr const char* kNextPart = "<next>";

// A part is an option, the JSON of groups, or the trace of the next rank.
void read_chakra(std::string_view /*name*/, std::string_view input) {
  const os::TemporaryFolder folder("weir-fuzz-");
  Inputs parts;
  boost::iter_split(parts, input, boost::first_finder(kNextPart));
  std::map<std::string, std::string> options;
  int ranks = 0;
  for (const std::string& part : parts) {
    if (const size_t space = part.find(' '); part.starts_with("--") && space != std::string::npos) {
      options[part.substr(2, space - 2)] = part.substr(space + 1);
    } else {
      os::write_file(
          folder.path() / (part.starts_with('{') ? "job.json" : fmt::format("job.{}.et", ranks++)),
          part);
    }
  }
  const formats::Draft draft =
      formats::import_chakra(Inputs{folder.path().string()}, formats::Flags(options));
  if (options.contains("gpus") && options["gpus"].size() > 2) return;  // too slow to read back
  // What the import accepts is a program that runs, unless it passes a scenario's limits.
  try {
    formats::parse_document({"job.yaml", draft.text});
  } catch (const InputError& error) {
    if (!boost::contains(error.what(), "limit"))
      throw std::logic_error(error.what() + ('\n' + draft.text));
  }
}

Inputs chakra_seeds(std::string_view /*name*/) {
  const auto stage = [](uint64_t peer) {
    return et::trace({et::compute(1, 30).named("forward"),
                      et::send(2, peer, 4096, {1}).with("comm_tag", 7),
                      et::receive(3, peer, {2}).with("comm_tag", 7), et::Node(4, 2, {3}),
                      et::compute(5, 0).controlled_by(4).with("num_ops", 1'000'000),
                      et::collective(6, et::kAllGather, 512, {5}).in_group("1")});
  };
  const std::string pytorch = et::trace(
      {et::init_groups(
           1, R"([{"pg_name": "3", "pg_desc": "tensor", "ranks": [0, 1], "group_size": 4}])"),
       et::compute(2, 9).on_cpu().with("rf_id", 1).controlled_by(99), et::compute(3, 40, {2}),
       et::collective(4, et::kAllToAll, 8192, {3}).in_group("3"),
       et::collective(5, et::kBarrier, 0, {4})});
  return {boost::join(Inputs{stage(1), stage(0), R"({"1": [1, 0]})", "--tflops 2"}, kNextPart),
          boost::join(Inputs{pytorch, "--gpus 4", "--rate 100G", "--gpus-per-host 2"}, kNextPart)};
}

}  // namespace

Target chakra_target() { return {"chakra", read_chakra, chakra_seeds}; }

}  // namespace weir::fuzz
