// Which settings of a port differ from those of the ports in its role.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "weir/formats/fabric/audit/cause.h"
#include "weir/formats/fabric/link_state.h"

namespace weir::formats::fabric {

// A setting that each port has, or each switch.
struct Slot {
  // Which ports may be compared, beside being in one role.
  enum class Among : uint8_t { all, one_speed, one_link, switches };

  // "QUEUE|Ethernet0|3"
  std::string row_key(const std::string& port) const;

  std::string table;
  int index = sonic::kWholePort;
  std::string field;     // empty if the setting is all of the row `fixed_key`
  std::string target{};  // the table that it refers to, if it does
  Aspect aspect = Aspect::link;
  Among among = Among::all;
  std::string fixed_key{};  // of a switch's own
  const LinkField* link_field = nullptr;
};

// What a port has in a slot.
struct Held {
  const Switch* device = nullptr;
  std::string port;
  const Node* field = nullptr;    // null if it has none
  std::string profile_name{};     // of the row that it refers to, or that it is
  const Node* profile = nullptr;  // null if that is missing
};

struct Deviation {
  size_t device;
  const Slot* slot;
  Held own;
  Held usual;    // of one of its peers
  size_t peers;  // that have the usual
  bool is_tie;   // as many have its own
};

class Peers {
 public:
  explicit Peers(const Fabric& fabric);

  // They point into this. A tie goes to the switch with fewer `faults` of its own.
  std::vector<Deviation> find_deviations(std::span<const size_t> faults) const;

 private:
  const Fabric& fabric_;
  std::vector<Slot> slots_;
};

// A row's fields, as they compare: lists in order, and references by their bare names.
std::map<std::string, std::string> content_of(const Node& row);
std::string comparable_text(const Node& field);

}  // namespace weir::formats::fabric
