// The keys of `calibration`.
#pragma once

#include "weir/core/config/calibration.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"
#include "weir/formats/keys/workloads.h"

namespace weir::formats::keys {

inline constexpr std::string_view kIdeal = "ideal";
inline constexpr Values<Time> kSoftwareTime{Time(), 10_ms};
inline constexpr Values<Rate> kChannelRate{100_Mbps, kFastestDomain};
inline constexpr Values<double> kEfficiency{0.01, 1};

inline Words calibration_names() {
  Words names = names_in(calibration_presets());
  names.push_back(kIdeal);
  return names;
}

// clang-format off
struct Fitted : Section {
  Fitted()
      : Section("fitted",
                "What a calibration's logs covered. A job [far beyond it](nccl.md#beyond-the-logs) "
                "gets a warning") {}

  Row collectives{this, "collectives", list_of(one_of(of<OneCollective>().kind_names), 1),
      required("[all-reduce]"), "The collectives that the logs measured"};
  Key<uint32_t> hosts{this, "hosts", {1, kMostHosts}, required("2"), "The most hosts in any log"};
  Key<uint32_t> gpus_per_host{this, "gpus_per_host", {1, kMostNics}, required("8"),
      "The most GPUs per host in any log"};
  Key<Rate> rate{this, "rate", {kSlowestLink, kFastestLink}, required("400Gbps"),
      "The rate of each GPU's NICs in the measured cluster"};
  Key<Bytes> smallest{this, "smallest", kSize, required("8B"), "The smallest size in the logs"};
  Key<Bytes> largest{this, "largest", kSize, required("8GiB"), "The largest size in the logs"};
  Key<double> median_error{this, "median_error", {0, 1000}, required("3%"),
      "The median error of the fit against the logs"};
};

struct Costs : Section {
  Costs() : Section("calibration", "[What NCCL costs](nccl.md#calibrations) on one cluster") {}

  const Default of_preset = derived("The preset's");

  Row preset{this, "preset", one_of(calibration_names()),
      by_default(calibration_presets().front().name),
      "Gives the other keys their defaults. `ideal` allows no other key"};
  Key<Gpu> gpu{this, "gpu", {"v100", "a100", "h100", "b200"}, of_preset,
      "The GPU generation. It affects NCCL's choice of algorithm, and scales the preset's rates"};
  Key<Cpu> cpu{this, "cpu", {"intel", "amd"}, of_preset,
      "The CPU's maker. With `amd`, NCCL expects LL and rings to be slower, which affects its "
      "choice of algorithm and protocol"};
  Key<bool> nvls{this, "nvls", {}, of_preset,
      "Whether NVSwitch can reduce data (NVLS), as it can from `h100` on"};
  Key<bool> ll128{this, "ll128", {}, of_preset,
      "Whether NCCL may use LL128, as it does with NVLink and a NIC close to each GPU"};
  Key<Time> launch{this, "launch", kSoftwareTime, of_preset, "To start a call's kernel and to end it"};
  Key<Time> enqueue{this, "enqueue", kSoftwareTime, of_preset,
      "The CPU's time for a call, and so the least that one takes"};
  Key<Time> post{this, "post", kSoftwareTime, of_preset,
      "A proxy thread's time for each message to another host, and so for each peer"};
  Key<Time> proxy{this, "proxy", kSoftwareTime, of_preset,
      "The rest of a slice's wait between GPU and NIC, at both ends"};
  Key<Time> flush{this, "flush", kSoftwareTime, of_preset, "Added to `proxy` under Simple"};
  Key<Time> ll_step{this, "ll_step", kSoftwareTime, of_preset, "A channel's time for a step of LL"};
  Key<Time> ll128_step{this, "ll128_step", kSoftwareTime, of_preset,
      "A channel's time for a step of LL128"};
  Key<Time> simple_step{this, "simple_step", kSoftwareTime, of_preset,
      "A channel's time for a step of Simple"};
  Key<Time> nvls_step{this, "nvls_step", kSoftwareTime, of_preset,
      "A channel's time for a step of NVLS"};
  Key<Rate> ll_rate{this, "ll_rate", kChannelRate, of_preset,
      "How fast one channel copies under LL"};
  Key<Rate> ll128_rate{this, "ll128_rate", kChannelRate, of_preset,
      "How fast one channel copies under LL128"};
  Key<Rate> simple_rate{this, "simple_rate", kChannelRate, of_preset,
      "How fast one channel copies under Simple"};
  Key<Rate> ll_proxy_rate{this, "ll_proxy_rate", kChannelRate, of_preset,
      "How fast a proxy thread passes on LL's data, whose flags it checks"};
  Key<Rate> nvlink_rate{this, "nvlink_rate", {kSlowestLink, kFastestDomain}, of_preset,
      "The payload that a GPU's links inside its server carry"};
  Key<double> nvls_efficiency{this, "nvls_efficiency", kEfficiency, of_preset,
      "The share of the rate inside a server that NVLS reaches"};
  Key<double> nic_efficiency{this, "nic_efficiency", kEfficiency, of_preset,
      "The share of its line rate at which a host feeds a NIC"};
  Row fitted{this, "fitted", mapping<Fitted>(), no_default(),
      "What the logs behind this calibration covered. `weir calibrate` writes it"};

  // Calls `visit(key, member)` for each figure that a log can be fitted with.
  template <class Visit>
  void for_each_cost(Visit visit) const {
    visit(launch, &Calibration::launch);
    visit(enqueue, &Calibration::enqueue);
    visit(post, &Calibration::post);
    visit(proxy, &Calibration::proxy);
    visit(flush, &Calibration::flush);
    visit(ll_step, &Calibration::ll_step);
    visit(ll128_step, &Calibration::ll128_step);
    visit(simple_step, &Calibration::simple_step);
    visit(nvls_step, &Calibration::nvls_step);
    visit(ll_rate, &Calibration::ll_rate);
    visit(ll128_rate, &Calibration::ll128_rate);
    visit(simple_rate, &Calibration::simple_rate);
    visit(ll_proxy_rate, &Calibration::ll_proxy_rate);
    visit(nvlink_rate, &Calibration::nvlink_rate);
    visit(nvls_efficiency, &Calibration::nvls_efficiency);
    visit(nic_efficiency, &Calibration::nic_efficiency);
  }
};
// clang-format on

}  // namespace weir::formats::keys
