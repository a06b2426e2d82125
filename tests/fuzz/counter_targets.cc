#include <array>

#include "fuzz/targets.h"
#include "weir/agent/switch/sflow.h"
#include "weir/core/error.h"
#include "weir/core/wire/roce_frame.h"
#include "weir/experiments/counters/counter_words.h"
#include "weir/formats/counters/recording.h"

namespace weir::fuzz {
namespace {

void read_counters(std::string_view /*name*/, std::string_view input) {
  const std::array files{
      formats::SourceFile{"saved", formats::plain_text(std::string(input), "saved")}};
  formats::dumps::SavedCounters saved = formats::dumps::parse_saved_counters(files);
  if (saved.is_empty()) throw InputError("it holds no counters");
  experiments::explain_counters(experiments::CounterAnalysis(std::move(saved)), 5, std::nullopt);
}

Inputs counter_seeds(std::string_view /*name*/) {
  formats::counters::RecordingWriter recording;
  recording.add(
      formats::counters::SwitchDescription{"tor", {{"Ethernet0", 100_Gbps, "h0", "eth0"}}});
  for (uint64_t poll = 1; poll < 4; ++poll) {
    QueueReading queue{0, 3};
    for (size_t i = 0; i < kSwitchCounters; ++i)
      queue.counters.set(static_cast<SwitchCounter>(i), 1000 * poll);
    const Time at = 100_ms * static_cast<int64_t>(poll);
    recording.add("tor", {at, poll * 100'000'000, 1_s, {queue}, {{{1, 2, 3}, 0, 26, poll}}});
    recording.add("h0", at, {{"rp_cnp_handled", poll}});
  }
  Inputs seeds = files_in("tests/data/counters");
  seeds.insert(seeds.end(),
               {recording.text(), "mlx5_0/ports/1/hw_counters/out_of_sequence:4\n",
                "StartDevice,StartPort,EndDevice,EndPort,BandWidth\na,Ethernet0,b,eth0,40000\n"});
  return seeds;
}

void read_sflow(std::string_view /*name*/, std::string_view input) {
  const std::vector<agent::PacketSample> samples =
      agent::decode_sflow(std::vector<uint8_t>(input.begin(), input.end()));
  if (samples.empty() || !agent::roce_in(samples[0].header)) throw RunError("no sample of RoCE");
}

Inputs sflow_seeds(std::string_view /*name*/) {
  agent::PacketSample sample{1, 1000, 4158};
  encode_roce({}, sample.header);
  const std::vector<uint8_t> datagram = agent::encode_sflow(sample);
  return {std::string(datagram.begin(), datagram.end())};
}

}  // namespace

std::vector<Target> counter_targets() {
  return {{"counters", read_counters, counter_seeds}, {"sflow", read_sflow, sflow_seeds}};
}

}  // namespace weir::fuzz
