#include "weir/core/config/calibration.h"

#include <array>
#include <cmath>

namespace weir {
namespace {

// docs/reference/nccl.md says how each preset was fitted, and to what.
Calibration h100() {
  return {.launch = 4920_ns,
          .enqueue = 16'700_ns,
          .post = 845_ns,
          .proxy = 1700_ns,
          .flush = 5600_ns,
          .ll_step = 400_ns,
          .ll128_step = 1700_ns,
          .simple_step = 3200_ns,
          .nvls_step = 6250_ns,
          .ll_rate = 47_Gbps,
          .ll128_rate = 146'800_Mbps,
          .simple_rate = 194_Gbps,
          .ll_proxy_rate = 47_Gbps,
          .nvlink_rate = 2860_Gbps,
          .nvls_efficiency = 0.795};
}

Calibration h100_without_nvswitch() {
  Calibration out = h100();
  out.cpu = Cpu::amd;
  out.has_nvls = false;
  out.launch = 4050_ns;
  out.enqueue = 16'600_ns;
  out.post = 635_ns;
  out.proxy = 1440_ns;
  out.ll128_step = 1850_ns;
  out.ll_rate = 48'700_Mbps;
  out.simple_rate = 195_Gbps;
  out.ll_proxy_rate = 77'100_Mbps;
  return out;
}

Calibration h100_without_gpudirect() {
  Calibration out = h100();
  out.has_ll128 = false;
  out.post = 4300_ns;
  out.simple_rate = 151_Gbps;
  return out;
}

Calibration a100() {
  Calibration out = with_gpu(h100(), Gpu::a100);
  out.cpu = Cpu::amd;
  out.launch = 15'900_ns;
  out.ll_step = 429_ns;
  out.ll128_step = 1370_ns;
  out.ll128_rate = 78'400_Mbps;
  return out;
}

}  // namespace

std::span<const CalibrationPreset> calibration_presets() {
  static const std::array<CalibrationPreset, 4> presets{{
      {"h100", h100()},
      {"h100-no-nvswitch", h100_without_nvswitch()},
      {"h100-no-gpudirect", h100_without_gpudirect()},
      {"a100", a100()},
  }};
  return presets;
}

// 6 links of 20 GB/s, 12 of 20, 18 of 20.6 and 18 of 40.1: NCCL's src/graph/topo.h.
Rate nominal_nvlink_rate(Gpu gpu) {
  return std::array{960_Gbps, 1920_Gbps, 2'966'400_Mbps, 5'774'400_Mbps}[static_cast<size_t>(gpu)];
}

Calibration with_gpu(Calibration calibration, Gpu gpu) {
  const auto scale = [](Rate& rate, double ratio) {
    rate = 100_Mbps * std::llround(rate.over(100_Mbps) * ratio);
  };
  // The most that NCCL expects of a tree's channel inside a host, in GB/s.
  constexpr std::array kChannelRates{26.5, 24.0, 38.7, 70.0};
  if (gpu == calibration.gpu) return calibration;
  for (Rate* rate : {&calibration.ll_rate, &calibration.ll128_rate, &calibration.simple_rate}) {
    scale(*rate, kChannelRates[static_cast<size_t>(gpu)] /
                     kChannelRates[static_cast<size_t>(calibration.gpu)]);
  }
  scale(calibration.nvlink_rate,
        nominal_nvlink_rate(gpu).over(nominal_nvlink_rate(calibration.gpu)));
  if ((gpu >= Gpu::h100) != (calibration.gpu >= Gpu::h100)) calibration.has_nvls = gpu >= Gpu::h100;
  calibration.gpu = gpu;
  return calibration;
}

}  // namespace weir
