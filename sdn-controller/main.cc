// weir-controller SCENARIO OVS_RUN_FOLDER: the lab's controller process. Its standard input is a
// socket to the port engine, and it ends when the engine does.
#include <poll.h>

#include "weir/core/workload/plan.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/entry_point.h"
#include "weir/sdn-controller/controller.h"

int main(int argc, char** argv) {
  using namespace weir;
  return os::run_main([&]() -> ExitStatus {
    if (argc != 3) throw InputError("this program is started by the lab; use `weir lab run`");
    const Scenario scenario = formats::load_scenario(argv[1]).scenario;
    const TrafficPlan plan(scenario);
    sdn::Controller controller(argv[2], scenario.topology, scenario.policy, plan.queue_pairs);
    sdn::JsonRpc engine(os::Stream(os::Fd(STDIN_FILENO), "the port engine"),
                        [&](const std::string& method, const sdn::Json& params) {
                          return controller.handle(method, params);
                        });
    while (true) {
      pollfd request{engine.fd(), POLLIN | POLLRDHUP, 0};
      ::poll(&request, 1, -1);
      if ((request.revents & POLLRDHUP) != 0) return ExitStatus::done;
      engine.handle_available();
    }
  });
}
