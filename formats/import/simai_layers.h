// A workload file of SimAI, as AICB writes them: a header, a count, and a row for each layer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/core/workload/parallel/rank_layout.h"
#include "weir/formats/convert/rows.h"

namespace weir::formats::simai {

// One of a layer's three.
struct Pass {
  bool communicates() const { return !collective.empty() && size > 0_B; }

  Time compute;
  std::string_view collective;  // or empty
  RankGroup group;
  Bytes size;
};

struct Layer {
  int line;
  std::string name;
  Pass forward;
  Pass input_gradient;
  Pass weight_gradient;
  Time update;
};

enum class Scheme : uint8_t { transformer, data_parallel, benchmark };

// A count that the header leaves out is 0.
struct Job {
  Location where;
  Scheme scheme;
  uint32_t tensor = 0;
  uint32_t expert = 0;
  uint32_t stages = 0;
  uint32_t all_gpus = 0;
  uint32_t micro_batches = 0;
  uint32_t layers_in_stage = 0;  // what AICB writes as vpp
  Bytes between_stages{};        // from each GPU, for each micro-batch
  std::vector<Layer> layers{};
};

Job read_job(const SourceFile& file, Ledger& ledger, Draft& out);

}  // namespace weir::formats::simai
