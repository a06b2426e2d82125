#include <algorithm>

#include "weir/cli/check/commands.h"
#include "weir/cli/check/plan_view.h"
#include "weir/cli/convert/conversion_options.h"
#include "weir/formats/convert/cable.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/sonic/config_db.h"
#include "weir/formats/sonic/read_switch.h"

namespace weir::cli {
namespace {

using formats::Field;

constexpr auto kPlanFacts = std::to_array<FactOption>({
    {"chip", "NAME", "the switching chip, such as tomahawk5"},
    {"rate", "RATE", "the speed of its ports"},
    {"cable", "METRES", "the longest cable on those ports"},
    {"mtu", "BYTES", "the ports' MTU; by default 9100"},
    {"ports", "N", "how many ports; by default as many as the chip has, less the uplinks"},
    {"uplinks", "N", "further ports, with a speed or a cable of their own"},
    {"uplink-rate", "RATE", "the speed of the uplinks; by default --rate"},
    {"uplink-cable", "METRES", "the longest cable on the uplinks; by default --cable"},
    {"classes", "N", "how many classes are lossless; by default 1"},
    {"oversubscription", "N", "the ports share 1/N of their headroom; by default each has its own"},
    {"small-frames", "SHARE",
     "the share of bytes that come in the frames that waste most of a cell; by default the chip's "
     "usual share"},
    {"buffer", "SIZE", "the size of the packet buffer; by default the chip's"},
    {"round-trip", "TIME", "from NIC to NIC, for the size of a burst; by default 10us"},
});

Chip read_chip(formats::Flags& flags, const formats::Location& command) {
  Chip chip =
      flags.required("chip", command, "the plan is for a chip", "tomahawk5").row_of(chips());
  if (const std::optional<Field> size = flags.optional("buffer"))
    chip.buffer = size->quantity(16_KB, formats::kLargestBuffer);
  if (const std::optional<Field> share = flags.optional("small-frames"))
    chip.small_share = share->number(0, 1);
  return chip;
}

std::vector<PlannedPorts> read_ports(const Chip& chip, formats::Flags& flags,
                                     const formats::Location& command) {
  constexpr int64_t kMostChipPorts = 512;
  const Field rate =
      flags.required("rate", command, "headroom depends on the ports' speed", "400G");
  PlannedPorts down{0, rate.quantity(formats::kSlowestLink, formats::kFastestLink),
                    formats::read_cable(flags.required(
                        "cable", command, "headroom depends on the cables' length", "40m"))};
  PlannedPorts up = down;
  if (const std::optional<Field> count = flags.optional("uplinks")) {
    up.count = count->integer(1, kMostChipPorts);
    up.rate = flags.rate("uplink-rate").value_or(down.rate);
    if (const std::optional<Field> cable = flags.optional("uplink-cable"))
      up.cable = formats::read_cable(*cable);
  }
  const std::optional<Field> count = flags.optional("ports");
  const int64_t room = std::min(kMostChipPorts - up.count,
                                (chip.capacity - up.rate * up.count).count() / down.rate.count());
  down.count = count ? count->integer(1, kMostChipPorts) : room;
  if (down.count > room || down.count < 1 || down.count + up.count < 2)
    count.value_or(rate).fail(
        fmt::format("a {} has 2 to 512 ports, and {} in all; ask for ports that fit", chip.title,
                    approximately(chip.capacity)));
  return up.count == 0 ? std::vector{down} : std::vector{down, up};
}

// The row of the speed, and of the shortest cable that is no shorter.
void add_vendors_headroom(const std::string& path, std::vector<PlannedPorts>& all) {
  const formats::SourceFile file = formats::SourceFile::read(path);
  if (!formats::sonic::is_lookup_table(file))
    start_of(file).fail(
        "this is not a table of headroom; give the platform's pg_profile_lookup.ini");
  formats::sonic::LookupTable table =
      std::move(formats::sonic::read_fragments(file).front().lookup);
  for (PlannedPorts& ports : all) {
    const auto row = table.lower_bound({ports.rate, ports.cable});
    if (row == table.end() || row->first.first != ports.rate)
      start_of(file).fail(fmt::format(
          "this has no row for {} and {} m or more; leave it out to plan by the sum alone",
          to_string(ports.rate), formats::metres_of(ports.cable)));
    ports.vendors = formats::sonic::bytes_in(Field(row->second, ""), "xoff");
  }
}

}  // namespace

ExitStatus plan_command(const Command& self, const Arguments& arguments) {
  std::vector<std::string_view> names(chips().size());
  std::ranges::transform(chips(), names.begin(), &Chip::name);
  po::options_description options(
      fmt::format("The chips are {}.\nWith the platform's pg_profile_lookup.ini, no headroom is "
                  "less than it says.\n\nOptions",
                  fmt::join(names, ", ")),
      100);
  add_facts(options, kPlanFacts);
  options.add_options()("json", "print JSON");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, nullptr);
  if (!parsed) return ExitStatus::done;
  formats::Flags flags = flags_of(*parsed, kPlanFacts);
  const formats::Location command = formats::Location::of_argument("plan");
  BufferRequest request{.chip = read_chip(flags, command),
                        .ports = {},
                        .mtu = formats::sonic::kUsualMtu,
                        .round_trip = 10_us};
  request.ports = read_ports(request.chip, flags, command);
  if (const auto mtu = flags.optional("mtu")) request.mtu = Bytes(mtu->integer(256, 16'384));
  if (const auto classes = flags.optional("classes"))
    request.classes = classes->integer(1, kPriorities);
  if (const auto ratio = flags.optional("oversubscription"))
    request.oversubscription = ratio->number(1, 512);
  if (const auto time = flags.optional("round-trip"))
    request.round_trip = time->quantity(100_ns, 100_ms);
  if (!parsed->has("uplinks") && (parsed->has("uplink-rate") || parsed->has("uplink-cable")))
    throw InputError(
        "--uplink-rate and --uplink-cable are of the uplinks; say how many with --uplinks");
  if (!parsed->files.empty()) add_vendors_headroom(parsed->files.front(), request.ports);

  const BufferPlan plan = plan_buffer(request);
  (parsed->has("json") ? print_plan_as_json : print_plan)(request, plan);
  return plan.fits() ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace weir::cli
