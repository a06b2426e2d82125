#pragma once

#include <functional>
#include <vector>

#include "weir/core/engine/cell_pool.h"
#include "weir/core/units.h"

namespace weir {

// A node's place among those of its engine.
using NodeIndex = uint32_t;

// A message from a node to the coordinator.
struct Report {
  Time at;
  NodeIndex source;
  std::function<void(Time at)> handle;
};

// What one thread needs to run nodes, and what it has gathered from them in this round.
struct alignas(64) Worker {
  explicit Worker(CellPool& pool) : cells(pool) {}

  // Whether nodes prefetch what their turns will need. That pays only for a run whose state does
  // not fit the processor's cache.
  bool prefetches = false;
  bool has_company = false;       // whether other threads may be running nodes
  std::vector<NodeIndex> mailed;  // the nodes to whose empty mailboxes it has added
  Time earliest_mail = kNever;
  std::vector<Report> reports;
  CellPool::Cache cells;
};

}  // namespace weir
