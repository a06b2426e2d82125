// Writes Chakra traces by the field numbers of et_def.proto, with none of the product's code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir::fuzz::et {

using Ids = std::vector<uint64_t>;

inline std::string varint(uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7U) bytes += static_cast<char>(value | 128U);
  return bytes + static_cast<char>(value);
}
inline std::string delimited(const std::string& bytes) { return varint(bytes.size()) + bytes; }
inline std::string field(uint64_t number, uint64_t value) {
  return varint(number * 8) + varint(value);
}
inline std::string field(uint64_t number, const std::string& bytes) {
  return varint(number * 8 + 2) + delimited(bytes);
}

struct Node {
  Node(uint64_t id, uint64_t type, const Ids& data_deps) : bytes(field(1, id) + field(3, type)) {
    std::string packed;
    for (const uint64_t earlier : data_deps) packed += varint(earlier);
    bytes += field(5, packed);
  }

  Node plus(const std::string& more) const {
    Node node = *this;
    node.bytes += more;
    return node;
  }
  Node named(const std::string& name) const { return plus(field(2, name)); }
  Node controlled_by(uint64_t id) const { return plus(field(4, id)); }
  Node with(const std::string& name, uint64_t value) const {
    return plus(field(10, field(1, name) + field(9, value)));
  }
  Node in_group(const std::string& name) const {
    return plus(field(10, field(1, "pg_name") + field(29, name)));
  }
  Node on_cpu() const { return plus(field(10, field(1, "is_cpu_op") + field(27, 1))); }

  std::string bytes;
};

enum Collective : uint8_t {
  kAllReduce = 0,
  kAllGather = 2,
  kAllToAll = 6,
  kBarrier = 9,
};

inline Node compute(uint64_t id, uint64_t microseconds, const Ids& after = {}) {
  return Node(id, 4, after).plus(field(7, microseconds));
}
inline Node collective(uint64_t id, uint64_t type, uint64_t size, const Ids& after = {}) {
  return Node(id, 7, after).with("comm_type", type).with("comm_size", size);
}
inline Node send(uint64_t id, uint64_t to, uint64_t size, const Ids& after = {}) {
  return Node(id, 5, after).with("comm_dst", to).with("comm_size", size);
}
inline Node receive(uint64_t id, uint64_t from, const Ids& after = {}) {
  return Node(id, 6, after).with("comm_src", from);
}
// As PyTorch's, from a list of groups in JSON.
inline Node init_groups(uint64_t id, const std::string& json) {
  return Node(id, 1, {})
      .named("## process_group:init ##")
      .plus(field(8, field(1, "['" + json + "']")));
}

inline std::string trace(const std::vector<Node>& nodes) {
  std::string bytes = delimited(field(1, "1.0.0"));
  for (const Node& node : nodes) bytes += delimited(node.bytes);
  return bytes;
}

}  // namespace weir::fuzz::et
