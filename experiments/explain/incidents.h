#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace weir::experiments {

// The incidents of a run folder in words, worst first: the first `most`, or with `port` all those
// that it had a part in. Throws InputError if the file is not a run's.
std::string explain_incidents(const std::filesystem::path& folder, size_t most,
                              const std::optional<std::string>& port);

}  // namespace weir::experiments
