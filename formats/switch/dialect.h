// What every dialect of switch needs.
#pragma once

#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats {

// No switch has settings by rate, so each rate's ports get profiles of their own.
struct PortGroup {
  std::vector<std::string> names;
  Rate rate;
  PortSettings settings;
  std::string profile;  // a name for those
};

// Of --ports and --rate. With no --ports, `example` names a port for each rate that the policy has.
std::vector<PortGroup> port_groups(const Document& policy, Flags& flags,
                                   std::string (*example)(size_t), Draft& out);
// Of --cable; or else the topology's longest link, or 100 m.
Time longest_cable(const Document& policy, Flags& flags, Draft& out);
// Lists what hosts or the controller do.
void note_what_switches_lack(const Policy& policy, Draft& out);

// For an export that does not know which switch it is for.
void note_port_exceptions(const Policy& policy, Draft& out);

// Says that a step of an export disturbs traffic or takes a link down, and how.
void note_disturbance(std::string_view step, std::string_view effect, Draft& out);
// For an export that is laid over a configuration that it has not seen. `others` names what stays.
void note_what_is_not_undone(std::string_view others, Draft& out);

// The policy's own. The switch keeps its mapping of the rest, which may carry other traffic.
std::map<Priority, std::vector<int>> dscps_by_priority(const Policy& policy, Draft& out);

// "class 'training': kmin"
std::string setting_of(const Policy& policy, Priority priority, std::string_view key);

// These note what they round. `what` names the setting.
int64_t whole_percent(double share, int64_t least, const std::string& what, Draft& out);
int exponent_of_alpha(double alpha, int least, int most, const std::string& what, Draft& out);
Time in_steps(Time time, Time step, Time least, Time most, const std::string& what, Draft& out);
std::map<Priority, int64_t> rounded_shares(const Policy& policy, Unclassed unclassed, Draft& out);

// For a switch whose watchdog can only drop: null, with a note, if the policy's does otherwise.
const WatchdogSettings* dropping_watchdog(const Policy& policy, Draft& out);

// Of the lossy classes on the first ports, with a note of what else they have.
std::map<Priority, double> lossy_alphas(const Policy& policy, const std::vector<PortGroup>& groups,
                                        Draft& out);
// Where a switch has one setting for every lossless class and port: the first's, with a note if
// others differ.
std::optional<PfcSettings> common_lossless_buffer(const Policy& policy,
                                                  const std::vector<PortGroup>& groups, Draft& out);

}  // namespace weir::formats
