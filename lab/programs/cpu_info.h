// perftest turns cycles into time by the rate in /proc/cpuinfo, if that is within 2% of what it
// measures. The machine's figure follows its cores' speed, so hosts are shown the counter's own.
#pragma once

#include <cstdint>
#include <filesystem>

namespace weir::lab {

// A copy of the machine's /proc/cpuinfo, in which every processor has this rate.
void write_cpu_info(const std::filesystem::path& file, int64_t cycles_per_us);

}  // namespace weir::lab
