// What NCCL's software and a server's own links cost on one kind of cluster. See
// docs/reference/nccl.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/units.h"

namespace weir {

// The generations that NCCL's tuning tells apart.
enum class Gpu : uint8_t { v100, a100, h100, b200 };

enum class Cpu : uint8_t { intel, amd };

// What the logs behind a calibration covered.
struct FittedRange {
  std::vector<std::string> collectives;
  uint32_t hosts = 0;  // these two are the most in any log
  uint32_t gpus_per_host = 0;
  Rate rate;
  Bytes smallest;
  Bytes largest;
  double median_error = 0;
};

// A channel is one thread block. A step is its turn at one slice: it waits for its peers, and then
// copies or adds at its protocol's rate.
struct Calibration {
  Gpu gpu = Gpu::h100;
  Cpu cpu = Cpu::intel;
  bool has_nvls = true;
  bool has_ll128 = true;

  Time launch;   // to start a kernel and to end it
  Time enqueue;  // the CPU's time for a call, beside the GPU's
  Time post;   // a proxy thread's time for a message to another host, in which it does nothing else
  Time proxy;  // the rest of a slice's wait between GPU and NIC, at both ends
  Time flush;  // added to that where the data has no flags, and so must be known to have landed
  Time ll_step;
  Time ll128_step;
  Time simple_step;
  Time nvls_step;
  Rate ll_rate;
  Rate ll128_rate;
  Rate simple_rate;
  Rate ll_proxy_rate;          // at which a proxy thread checks flags
  Rate nvlink_rate;            // of payload, for each GPU
  double nvls_efficiency = 1;  // the share of that which NVSwitch's sums and copies reach
  double nic_efficiency = 1;   // the share of its line rate that a NIC is fed with

  std::optional<FittedRange> fitted{};
};

// NVLink's own share of a step. Logs show only the sum, so the steps are fitted around it.
inline constexpr Time kNvlinkDelay = 200_ns;

struct CalibrationPreset {
  std::string_view name;
  Calibration calibration;
};

// The default comes first.
std::span<const CalibrationPreset> calibration_presets();

// All of one GPU's NVLinks, as NCCL rates them.
Rate nominal_nvlink_rate(Gpu gpu);

// The same costs on other GPUs, but for what their generation decides.
Calibration with_gpu(Calibration calibration, Gpu gpu);

}  // namespace weir
