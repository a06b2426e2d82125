// What logs show of the servers that they ran on, and the calibration that is nearest to those.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/core/config/calibration.h"
#include "weir/formats/import/nccl_job.h"

namespace weir::formats::nccl {

// Each is nothing unless a log shows it. Where logs differ, the first decides.
struct Hardware {
  std::string gpu_name;
  std::optional<Gpu> gpu;
  std::optional<bool> has_nvls;       // only a job with several GPUs on a host shows it
  std::optional<bool> has_gpudirect;  // in any of the logs
  bool has_other_gpus = false;        // of another generation than `gpu`
};

Hardware hardware_of(std::span<const Job> jobs);
// The key `calibration`, with a note.
void write_calibration(const Hardware& hardware, Draft& out);

}  // namespace weir::formats::nccl
