// One rank's Chakra execution trace.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "weir/core/units.h"

namespace weir::formats::chakra {

// Of all the traces of a job.
inline constexpr uint32_t kMostTraceRanks = 65'536;
inline constexpr size_t kMostNodes = 20'000'000;
inline constexpr size_t kMostDependencies = 200'000'000;

// Texts that many nodes share. Number 0 is the empty one.
class Texts {
 public:
  Texts() { add(""); }

  uint32_t add(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(&entry->first);
    return entry->second;
  }
  const std::string& operator[](uint32_t number) const { return *texts_[number]; }

 private:
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<const std::string*> texts_;
};

// By Chakra's numbers.
enum class CollectiveType : uint8_t {
  all_reduce,
  reduce,
  all_gather,
  gather,
  scatter,
  broadcast,
  all_to_all,
  reduce_scatter,
  reduce_scatter_block,
  barrier,
};

struct TraceNode {
  // `other` takes no time, and only passes its dependencies on.
  enum class Kind : uint8_t { other, gpu, cpu, collective, send, receive };

  uint64_t id = 0;
  Time duration{};  // of compute
  Bytes size{};     // of a message or a collective, as Chakra counts it
  uint32_t name = 0;
  uint32_t group = 0;    // at first the text of its `pg_name`
  uint32_t meeting = 0;  // see job.h
  uint32_t peer = 0;
  uint32_t tag = 0;
  uint32_t first_dependency = 0;
  uint32_t dependency_count = 0;
  Kind kind = Kind::other;
  CollectiveType type{};
};

// How long a GPU takes for a node that gives its work and no duration.
struct Roofline {
  double operations_a_second;
  std::optional<double> bytes_a_second{};
};

// What the traces of one job have in common.
struct Reading {
  std::optional<Roofline> roofline{};
  Texts texts{};

  size_t nodes = 0;
  size_t dependencies = 0;
  size_t timed_nodes = 0;
  size_t nodes_with_only_work = 0;
  size_t memory_nodes = 0;
  size_t cpu_calls = 0;  // communication that is marked as the CPU's
  size_t calls_in_some_dimensions = 0;
  bool has_call_trees = false;  // control dependencies that are no order
};

struct Trace {
  std::span<const uint32_t> dependencies_of(const TraceNode& node) const {
    return std::span(dependencies).subspan(node.first_dependency, node.dependency_count);
  }
  // "job.3.et: node 17 'name'"
  std::string place_of(const TraceNode& node, const Texts& texts) const;
  // Throws InputError.
  [[noreturn]] void fail(const TraceNode& node, const Texts& texts,
                         std::string_view problem_and_remedy) const;

  std::filesystem::path path;
  uint32_t rank = 0;
  // Each after all that it depends on, and otherwise by id.
  std::vector<TraceNode> nodes{};
  std::vector<uint32_t> dependencies{};  // places in `nodes`
  std::string process_groups{};          // as the init node of PyTorch has them
};

// Plain or gzipped. Throws InputError.
Trace read_trace(const std::filesystem::path& path, uint32_t rank, Reading& reading);

// For a trace whose nodes are as the file has them. Throws InputError for a circle.
void sort_by_dependencies(Trace& trace, const Texts& texts);

}  // namespace weir::formats::chakra
