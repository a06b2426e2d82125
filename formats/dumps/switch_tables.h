#pragma once

#include "weir/formats/counters/description.h"
#include "weir/formats/dumps/databases.h"

namespace weir::formats::dumps {

// Reads a SONiC switch's ports, counters and thresholds from its databases. A priority is taken to
// use the queue and the priority group of its own number, as in SONiC's default maps.
class SwitchTables {
 public:
  // It has no ports if the databases have no counters.
  explicit SwitchTables(Databases& databases);

  const counters::SwitchDescription& description() const { return description_; }
  std::optional<uint32_t> find_port(std::string_view name) const;
  // Its clock is 0 if the switch keeps no time of its polls. It has no flows.
  SwitchReading read(PriorityMask priorities) const;
  // As the chip has them.
  void read_thresholds(std::span<QueueReading> queues) const;

 private:
  void describe_ports();
  std::vector<Hash> hashes_of(std::span<const QueueReading> queues, const Hash& oids, Db db,
                              std::string_view prefix) const;
  // The rows of ASIC_DB that a field of each of these names.
  std::vector<Hash> follow(const std::vector<Hash>& rows, const char* field,
                           std::string_view type) const;

  Databases* databases_;
  Hash port_oids_;
  Hash queue_oids_;
  Hash group_oids_;
  Time watermark_interval_;
  counters::SwitchDescription description_;
};

// In host byte order. It may be followed by a prefix length or a mask.
std::optional<uint32_t> parse_ipv4(std::string_view text);

}  // namespace weir::formats::dumps
