// Many SONiC switches, and the cables between them and to their hosts.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/error.h"
#include "weir/formats/audit/finding.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/fabric/fabric_files.h"
#include "weir/formats/sonic/config_db.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats::fabric {

// One end of a cable.
struct End {
  // "leaf0:Ethernet8"
  std::string text() const { return owner + ':' + port; }

  std::optional<size_t> device;  // its place among the switches; nothing if it has no file
  std::string owner;
  std::string port;
};

// A port's cable, as it is known from either end.
struct Neighbour {
  enum class Kind : uint8_t { fabric_switch, host, without_file };

  Kind kind;
  End end;
  Location where;
  Rate listed_speed{};  // 0 unless a list of links gives one
};

struct Switch {
  const Neighbour* neighbour_at(const std::string& port) const {
    const auto found = neighbours.find(port);
    return found == neighbours.end() ? nullptr : &found->second;
  }
  // As a policy's `by_port` knows it. `port` must outlive it.
  PortPlace place_of(const std::string& port) const {
    const Neighbour* far = neighbour_at(port);
    return {name, port, far == nullptr ? std::string_view() : far->end.owner};
  }

  std::string name;  // as a topology may have it
  std::string hostname;
  std::vector<std::string> files;
  sonic::ConfigDb config;
  std::map<std::string, Neighbour> neighbours{};  // by its own port
  size_t tier = 0;                                // 0 if it has hosts
  size_t role = 0;  // shared by the switches of one type, model and tier
};

struct Fabric {
  // Of those that have a cable to a switch.
  std::vector<std::string> hosts() const;
  size_t link_count() const;

  std::vector<Switch> switches;
  std::vector<NicSettings> nics;
  // What is wrong with the cabling or the files. A link whose ends disagree is in no `neighbours`.
  std::vector<Finding> doubts{};
  std::vector<Finding> repeats{};  // files of a switch that has one already; they are left out
};

// `refuse` gets the files and the error of each switch that cannot be read, and may throw.
using Refusal = std::function<void(const std::vector<std::string>& files, const InputError&)>;
Fabric read_fabric(FabricFiles files, Flags& flags, const Refusal& refuse);
// Throws InputError for a switch that cannot be read or is given twice. `notes` gets the doubts.
Fabric read_whole_fabric(FabricFiles files, Flags& flags, Draft& notes);

// With '-' in place of what a topology's names may not have.
std::string as_node_name(std::string_view name);
std::string as_port_name(std::string_view name);

}  // namespace weir::formats::fabric
