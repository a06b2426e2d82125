#include "weir/experiments/slurm/task_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "weir/core/error.h"
#include "weir/os/cores.h"
#include "weir/os/files.h"

namespace weir::experiments {
namespace {

// A file lasts only as long as its job, and is read by the build that it names.
nlohmann::json read_task(const std::filesystem::path& file) {
  nlohmann::json task = nlohmann::json::parse(os::read_file(file, 4_GB), nullptr, false);
  if (!task.contains("runs"))
    throw InputError(file.string() + " is not a task; use `weir sweep --executor slurm`");
  return task;
}

}  // namespace

void write_task(const std::filesystem::path& file, const RunStore& store,
                const std::vector<const RunRequest*>& orders) {
  nlohmann::json task{{"keeps_details", store.keeps_details()}};
  for (const RunRequest* order : orders) {
    task["runs"].push_back({{"key", order->key},
                            {"seed", order->seed},
                            {"scenario", *order->resolved},
                            {"engine", order->simulator.engine},
                            {"build", order->build()}});
    if (order->simulator.threads) task["threads"] = *order->simulator.threads;
  }
  os::write_file(file, task.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::vector<std::string> keys_of_task(const std::filesystem::path& file) try {
  const nlohmann::json task = read_task(file);
  std::vector<std::string> keys;
  for (const nlohmann::json& run : task["runs"]) keys.push_back(run.value("key", ""));
  return keys;
} catch (const InputError&) {
  return {};
}

void run_task(const std::filesystem::path& file) {
  const nlohmann::json task = read_task(file);
  const RunStore store(std::filesystem::absolute(file).parent_path().parent_path().parent_path(),
                       task.at("keeps_details"));
  std::optional<int> threads;
  if (task.contains("threads")) threads = std::min(task["threads"].get<int>(), os::usable_cores());
  std::vector<RunRequest> orders;
  for (const nlohmann::json& run : task["runs"]) {
    RunRequest order{run.at("key"),
                     false,
                     run.at("seed"),
                     std::make_shared<std::string>(run.at("scenario")),
                     {run.value("engine", formats::EngineKind::native), threads}};
    if (run.value("build", "") != order.build())
      throw RunError(
          "this node has another build of Weir than the sweep was submitted with; run the sweep "
          "again");
    if (!store.has(order.key)) orders.push_back(std::move(order));
  }
  local_executor(jobs_that_fit(threads))(store, std::move(orders), {});
}

}  // namespace weir::experiments
