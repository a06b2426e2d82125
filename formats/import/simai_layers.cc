#include "weir/formats/import/simai_layers.h"

#include <array>
#include <map>
#include <string>
#include <utility>

#include "weir/formats/scenario/sections.h"

namespace weir::formats::simai {
namespace {

constexpr uint32_t kMostLayers = 100'000;

// AICB writes 1 ns for none.
Time read_nanoseconds(const Field& field) {
  const Time time(static_cast<int64_t>(field.number(0, 60e9)) * 1000);
  return time > 1_ns ? time : Time();
}

Bytes read_bytes(const Field& field) {
  return Bytes(static_cast<int64_t>(field.number(0, kLargestSize.over(1_B))));
}

Pass read_pass(const Row& row, size_t column, RankGroup usual) {
  std::string_view word = row.word(column + 1);
  row.take(word);
  RankGroup group = usual;
  for (const auto& [suffix, its] :
       {std::pair<std::string_view, RankGroup>("_DP_EP", RankGroup::expert_data),
        {"_EP", RankGroup::expert}}) {
    if (!word.ends_with(suffix)) continue;
    word.remove_suffix(suffix.size());
    group = its;
  }
  constexpr auto kNames = std::to_array<std::string_view>(
      {"", "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"});
  const Pass pass{read_nanoseconds(row.at(column, "a compute time")),
                  kNames[row.field(word, "a collective")
                             .choice({"NONE", "ALLREDUCE", "ALLGATHER", "REDUCESCATTER", "ALLTOALL",
                                      "BROADCAST"})],
                  group, read_bytes(row.at(column + 2, "a size"))};
  if (pass.collective.empty() && pass.size > 0_B)
    row.ignore(row.word(column + 2), "a size whose collective is NONE, which SimAI does not send");
  return pass;
}

Layer read_layer(const Row& row, Draft& out) {
  if (row.size() < 12) row.where().fail("a layer has 12 columns; check that the file is whole");
  row.take(row.word(0));
  if (!row.accept(1, "-1"))
    row.ignore(row.word(1), "a layer's dependency, which SimAI does not use");
  if (row.find("BROADCAST") < row.size())
    out.assumed("broadcasts are sent, which SimAI leaves out");
  return {row.where().line,
          std::string(row.word(0)),
          read_pass(row, 2, RankGroup::tensor),
          read_pass(row, 5, RankGroup::tensor),
          read_pass(row, 8, RankGroup::data),
          read_nanoseconds(row.at(11, "the update time"))};
}

// Each key has a number, and the two about checkpoints then list that many layers.
void read_header_keys(const Row& header, Job& job, Draft& out) {
  const std::map<std::string_view, uint32_t*> counts{{"model_parallel_NPU_group", &job.tensor},
                                                     {"ep", &job.expert},
                                                     {"expert_parallel_npu_group", &job.expert},
                                                     {"pp", &job.stages},
                                                     {"ga", &job.micro_batches},
                                                     {"vpp", &job.layers_in_stage},
                                                     {"all_gpus", &job.all_gpus}};
  std::vector<std::string> others;
  for (size_t i = 1; i < header.size(); i += 2) {
    std::string key = header.at(i, "a key").text();
    if (key.ends_with(':')) key.pop_back();
    const Field value = header.at(i + 1, key);
    if (counts.contains(key)) {
      *counts.at(key) = value.count(0, 1'000'000);
    } else if (key == "pp_comm") {
      job.between_stages = read_bytes(value);
    } else if (key == "checkpoints" || key == "checkpoint_initiates") {
      const uint32_t listed = value.count(0, kMostLayers);
      for (uint32_t left = listed; left > 0 && header.is_number(i + 2); --left)
        header.take(header.word(++i + 1));
      if (listed > 0)
        out.ignored("recomputation from checkpoints, and the collectives that it repeats");
    } else {
      value.number(0, 1e18);
      others.push_back(in_quotes(key));
    }
  }
  if (!others.empty()) {
    out.ignored(fmt::format("{}: {}, which SimAI does not read", header.where().text(),
                            some_of(others, others.size())));
  }
}

}  // namespace

Job read_job(const SourceFile& file, Ledger& ledger, Draft& out) {
  Rows rows(file, ledger);
  const Row header = rows.expect("the header");
  constexpr std::array kSchemes{Scheme::transformer, Scheme::transformer, Scheme::data_parallel,
                                Scheme::benchmark};
  Job job{header.where(), kSchemes[header.at(0, "the kind of parallelism")
                                       .choice({"HYBRID_TRANSFORMER_FWD_IN_BCKWD",
                                                "HYBRID_TRANSFORMER", "DATA", "MICRO"})]};
  read_header_keys(header, job, out);
  const uint32_t count =
      rows.expect("the count").at(0, "the number of layers").count(1, kMostLayers);
  while (job.layers.size() < count) job.layers.push_back(read_layer(rows.expect("a layer"), out));
  while (const std::optional<Row> row = rows.next()) {
    row->ignore(
        fmt::format("layers after the declared count of {}, which SimAI does not run; raise the "
                    "count to run them",
                    count));
  }
  return job;
}

}  // namespace weir::formats::simai
