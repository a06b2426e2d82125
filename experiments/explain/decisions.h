#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace weir::experiments {

// What the controller of a run did and why, by kind of reason, and the alarms that it raised. With
// `port`, each change to that port's thresholds and its inputs. Throws InputError.
std::string explain_decisions(const std::filesystem::path& folder,
                              const std::optional<std::string>& port);

}  // namespace weir::experiments
