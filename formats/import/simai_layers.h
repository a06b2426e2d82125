// A workload file of SimAI, as AICB writes them: a header, a count, and a row for each layer.
#pragma once

#include <string_view>
#include <vector>

#include "weir/formats/convert/rows.h"

namespace weir::formats::simai {

// Which ranks do a collective together.
enum class Group : uint8_t { tensor, data, expert, expert_data };

// One of a layer's three.
struct Pass {
  bool communicates() const { return !collective.empty() && size > 0_B; }

  Time compute;
  std::string_view collective;  // or empty
  Group group;
  Bytes size;
};

struct Layer {
  int line;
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
  Bytes between_stages{};  // for each micro-batch
  std::vector<Layer> layers{};
};

Job read_job(const SourceFile& file, Ledger& ledger, Draft& out);

}  // namespace weir::formats::simai
