// Which files of a run's folder Weir wrote. run.json has the checksum of each, and its own.
#pragma once

#include <array>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/formats/engine_kind.h"
#include "weir/os/folder_lock.h"
#include "weir/os/output.h"

namespace weir::formats {

inline constexpr std::string_view kCaptureFolder = "pcap";
inline constexpr std::array<std::string_view, 2> kPairFolders{"sim", "lab"};

// While it is held, no other run takes the place of those in this folder.
inline os::FolderLock hold_runs(const std::filesystem::path& folder) {
  return os::FolderLock(folder, kPairFolders);
}

// The captures that a lab of this topology makes, relative to its run's folder.
std::vector<std::filesystem::path> capture_files(const Topology& topology);

// Writes `notes` as run.json, with the checksums of those of `files` that are there.
void write_run_record(const std::filesystem::path& folder, nlohmann::ordered_json notes,
                      std::span<const std::filesystem::path> files);

// For the simulation of a pair that has no lab: adds why to its run.json.
void note_missing_lab(const std::filesystem::path& folder, const std::string& why);
// Empty if there is no such note.
std::string why_lab_is_missing(const std::filesystem::path& folder);

// Nothing for a lab, and for a simulation whose run.json does not say.
std::optional<EngineKind> recorded_engine(const std::filesystem::path& folder);

// The files that a run left in this folder, and are still there. A user's own are not among them.
os::FileOrigins recorded_run_files(const std::filesystem::path& folder);

}  // namespace weir::formats
