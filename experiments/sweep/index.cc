#include "weir/experiments/sweep/index.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "weir/core/error.h"

namespace weir::experiments {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, key, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Design, title, axes, seeds, is_comparison, is_paired,
                                   has_disjoint_seeds, goal)

namespace {

using Statement = Database::Statement;

constexpr int kApplicationId = 0x57656972;  // "Weir"
constexpr const char* kTables = R"(
  CREATE TABLE sweep (design TEXT NOT NULL);
  CREATE TABLE plan (position INTEGER PRIMARY KEY, setting TEXT NOT NULL, seed INTEGER NOT NULL,
                     backend TEXT NOT NULL, run TEXT NOT NULL, refusal TEXT NOT NULL);
  CREATE TABLE runs (run TEXT PRIMARY KEY, status TEXT NOT NULL, detail TEXT NOT NULL,
                     seconds REAL NOT NULL, result TEXT NOT NULL);)";

int64_t ask_number(const Database& database, const char* sql) {
  Statement statement(database, sql);
  return statement.next() ? statement.integer(0) : 0;
}

RunStatus status_named(const std::string& name) {
  const auto* found = std::ranges::find(kRunStatusNames, name);
  return found == kRunStatusNames.end() ? RunStatus::pending
                                        : static_cast<RunStatus>(found - kRunStatusNames.begin());
}

std::string text_of(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

SweepIndex::SweepIndex(const std::filesystem::path& folder, bool may_write)
    : database_(folder / kSweepFile, may_write) {
  if (may_write && ask_number(database_, "SELECT count(*) FROM sqlite_master") == 0) {
    database_.execute(
        fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                    kTables, kApplicationId, kSweepFormat));
  }
  if (ask_number(database_, "PRAGMA application_id") != kApplicationId)
    throw InputError(database_.file().string() +
                     " is not the index of a sweep; choose another folder");
  if (ask_number(database_, "PRAGMA user_version") > kSweepFormat)
    throw InputError(database_.file().string() + " was written by a later release; upgrade Weir");
}

void SweepIndex::set_plan(const Plan& plan) {
  const Design& design = plan.design;
  database_.execute("BEGIN IMMEDIATE; DELETE FROM sweep; DELETE FROM plan");
  nlohmann::json stored = design;
  if (!design.stress.empty()) stored["stress"] = design.stress;
  Statement(database_, "INSERT INTO sweep VALUES (?)").run({text_of(stored)});
  Statement insert(database_, "INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?)");
  for (size_t position = 0; position < plan.runs.size(); ++position) {
    const size_t setting = position / design.runs_of_setting();
    nlohmann::json values = nlohmann::json::object();
    for (size_t axis = 0; axis < design.axes.size(); ++axis)
      values[design.axes[axis].key] = design.value(setting, axis);
    const RunRequest& run = plan.runs[position];
    insert.run({static_cast<int64_t>(position), text_of(values), static_cast<int64_t>(run.seed),
                run.in_lab ? "lab" : "sim", run.key, plan.settings[setting].refusal});
  }
  database_.execute("DELETE FROM runs WHERE status = 'crashed'; COMMIT");
}

void SweepIndex::add(const std::vector<IndexedRun>& runs) {
  if (runs.empty()) return;
  database_.execute("BEGIN IMMEDIATE");
  Statement insert(database_, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)");
  for (const IndexedRun& run : runs)
    insert.run({run.key, std::string(kRunStatusNames.at(static_cast<size_t>(run.status))),
                run.detail, run.seconds, run.result});
  database_.execute("COMMIT");
}

std::set<std::string> SweepIndex::finished() const {
  std::set<std::string> found;
  for (Statement runs(database_, "SELECT run FROM runs WHERE result != ''"); runs.next();)
    found.insert(runs.text(0));
  return found;
}

SweepResults SweepIndex::results() const {
  const std::string file = database_.file();
  const auto refuse = [&](std::string_view why) {
    return InputError(fmt::format("{} holds no whole plan ({}); run the sweep again", file, why));
  };
  // While this is open, no other process can change the plan.
  Statement sweep(database_, "SELECT design FROM sweep");
  Design design;
  try {
    const auto stored = nlohmann::json::parse(sweep.next() ? sweep.text(0) : "");
    stored.get_to(design);
    design.stress = stored.value("stress", "");
  } catch (const nlohmann::json::exception& error) {
    throw refuse(error.what());
  }
  SweepResults results(database_.file().parent_path(), design);
  Statement rows(database_,
                 "SELECT run, seed, refusal, status, detail, result FROM plan LEFT JOIN runs USING "
                 "(run) ORDER BY position");
  while (rows.next()) {
    const std::string key = rows.text(0);
    const std::string result = rows.text(5);
    results.add({key, static_cast<uint64_t>(rows.integer(1)),
                 key.empty() ? RunStatus::refused : status_named(rows.text(3)),
                 rows.text(key.empty() ? 2 : 4)},
                result.empty() ? std::nullopt
                               : std::optional(formats::Metrics(
                                     result, fmt::format("the run {} in {}", key, file))));
  }
  if (results.runs().empty() ||
      results.runs().size() != design.settings() * design.runs_of_setting())
    throw refuse("rows are missing");
  return results;
}

}  // namespace weir::experiments
