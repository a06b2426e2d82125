// The files that describe a fabric: its switches' configurations, its cabling and its NICs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "weir/formats/convert/cable_list.h"
#include "weir/formats/fabric/nic_settings.h"
#include "weir/formats/sonic/fragment.h"

namespace weir::formats::fabric {

// The files of a change, which may be written into the folder that it was made from.
inline constexpr const char* kStepsFile = "steps.json";
inline constexpr const char* kPatchEnding = ".patch.json";
inline constexpr const char* kRollbackEnding = ".rollback.json";

// With each folder's files in its place, and its subfolders': .json, .ini, .csv, and NICs' .txt.
// Throws InputError.
std::vector<std::string> expand_folders(std::span<const std::string> paths);

struct FabricFiles {
  FabricFiles() = default;
  // Whatever is of no other kind is read as a configuration. Throws InputError.
  explicit FabricFiles(std::span<const SourceFile> files);

  // False if it is of none of these kinds. Throws InputError.
  bool add(const SourceFile& file);
  void add(FabricFiles more);
  // Whether they are of several switches that have either names or cables.
  bool is_fabric() const;
  bool has_cabling() const;
  // For a command that takes one switch. Throws InputError if there is more than its own files.
  std::vector<sonic::Fragment> take_fragments();

  std::vector<sonic::Fragment> fragments;
  std::vector<Cable> cables;
  std::vector<NicSettings> nics;
};

// Its hostname, or else what its file or folder is called.
std::string switch_name_of(const sonic::Fragment& fragment);

}  // namespace weir::formats::fabric
