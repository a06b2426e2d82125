#include "weir/cli/run/engine_options.h"

#include <boost/program_options/value_semantic.hpp>

#include "weir/core/engine/native_engine.h"

namespace weir::cli {

void add_engine_options(po::options_description& options, const std::string& usual_engine) {
  options.add_options()(
      "engine", text_value("native|ns3"),
      ("what simulates; both give the same result. By default " + usual_engine).c_str())(
      "threads", po::value<int>()->value_name("N"),
      "for each run of the native engine. By default a large run uses the cores that it has, and a "
      "small run one");
}

experiments::EngineRequest engine_request(const Parsed& parsed) {
  experiments::EngineRequest request;
  if (parsed.has("engine")) {
    request.engine =
        static_cast<formats::EngineKind>(parsed.choice("engine", formats::kEngineNames));
  }
  if (parsed.has("threads")) request.threads = parsed.number("threads", 1, int{kMostThreads});
  return request;
}

}  // namespace weir::cli
