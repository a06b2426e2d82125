#include "weir/formats/import/nccl_hardware.h"

#include <algorithm>

#include "weir/formats/convert/rows.h"

namespace weir::formats::nccl {
namespace {

bool is_named(std::string_view gpu_name, const Words& models) {
  const Row words({}, gpu_name, " -");
  return std::ranges::any_of(
      models, [&](std::string_view model) { return words.find(model) < words.size(); });
}

// Cards and superchips, whose NVLinks go straight from one to another.
bool lacks_nvswitch(std::string_view gpu_name) {
  return is_named(gpu_name, {"PCIe", "PCIE", "NVL", "GH200"});
}

struct NearestCalibration {
  std::string value;
  std::string_view evidence;  // beside the GPU's name
};

NearestCalibration nearest_to_hopper(const Hardware& hardware) {
  const bool lacks_nvls = hardware.has_nvls == false;
  if (hardware.has_gpudirect == false) {
    return {lacks_nvls ? "{preset: h100-no-gpudirect, nvls: false}" : "h100-no-gpudirect",
            " without GPUDirect"};
  }
  if (lacks_nvls) return {"h100-no-nvswitch", " without NVLS"};
  return {"h100", ""};
}

// By CUDA's name for it, such as "NVIDIA A100-SXM4-80GB".
std::optional<Gpu> generation_of(std::string_view gpu_name) {
  if (is_named(gpu_name, {"V100", "V100S"})) return Gpu::v100;
  if (is_named(gpu_name, {"A100", "A800"})) return Gpu::a100;
  if (is_named(gpu_name, {"H100", "H200", "H800", "H20", "GH200"})) return Gpu::h100;
  if (is_named(gpu_name, {"B100", "B200", "B300", "GB200", "GB300"})) return Gpu::b200;
  return std::nullopt;
}

}  // namespace

Hardware hardware_of(std::span<const Job> jobs) {
  Hardware out;
  bool has_several_gpus = false;
  for (const Job& job : jobs) {
    for (const std::string& name : job.run->gpus) {
      const std::optional<Gpu> gpu = generation_of(name);
      out.has_other_gpus |= gpu && out.gpu && gpu != out.gpu;
      if (out.gpu_name.empty() || (gpu && !out.gpu)) {
        out.gpu_name = name;
        out.gpu = gpu;
      }
    }
    const DebugFacts& debug = job.run->debug;
    has_several_gpus |= job.gpus_per_host() > 1;
    if (job.gpus_per_host() > 1 && !out.has_nvls.has_value()) out.has_nvls = debug.has_nvls;
    if (debug.has_gpudirect.has_value())
      out.has_gpudirect = *debug.has_gpudirect || out.has_gpudirect.value_or(false);
  }
  if (has_several_gpus && !out.has_nvls.has_value() && lacks_nvswitch(out.gpu_name))
    out.has_nvls = false;
  return out;
}

void write_calibration(const Hardware& hardware, Draft& out) {
  constexpr std::string_view kRemedy = "`weir calibrate` fits one to these logs";
  if (hardware.has_other_gpus)
    out.warning("the logs are of several generations of GPU, and a scenario has one calibration");
  if (!hardware.gpu) {
    out.assumed(fmt::format("the default calibration, which is of H100s, since {}; {}",
                            hardware.gpu_name.empty()
                                ? "the logs name no GPU"
                                : "Weir has none for " + in_quotes(hardware.gpu_name),
                            kRemedy));
    return;
  }
  NearestCalibration nearest{"a100", ""};
  if (*hardware.gpu == Gpu::h100) {
    nearest = nearest_to_hopper(hardware);
  } else if (*hardware.gpu != Gpu::a100) {
    nearest = {*hardware.gpu == Gpu::v100 ? "{gpu: v100}" : "{gpu: b200}",
               ", though no measurement backs its costs"};
  }
  out.line("calibration: {}", nearest.value);
  out.assumed(fmt::format("`calibration: {}`, for {}{}; {}", nearest.value,
                          in_quotes(hardware.gpu_name), nearest.evidence, kRemedy));
}

}  // namespace weir::formats::nccl
