#include "weir/formats/fabric/fabric_files.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "weir/core/error.h"
#include "weir/formats/convert/conversion.h"

namespace weir::formats::fabric {
namespace fs = std::filesystem;
namespace {

constexpr size_t kMostFolderEntries = 100'000;

// Not a README, and not a change that was written into the same folder.
bool is_of_fabric(const fs::path& file) {
  const std::string name = file.filename();
  if (name.ends_with(".txt")) return is_nic_output(SourceFile::read(file));
  if (name == kStepsFile || name.ends_with(kPatchEnding) || name.ends_with(kRollbackEnding))
    return false;
  return name.ends_with(".json") || name.ends_with(".ini") || name.ends_with(".csv");
}

std::vector<std::string> files_below(const fs::path& folder) try {
  std::vector<std::string> files;
  size_t seen = 0;
  for (fs::recursive_directory_iterator each(folder); each != fs::end(each); ++each) {
    if (++seen > kMostFolderEntries)
      throw InputError(folder.string() + " has over 100,000 files; name the fabric's own folder");
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (!each->is_directory() && is_of_fabric(each->path())) {
      files.push_back(each->path());
    }
  }
  if (files.empty())
    throw InputError(folder.string() +
                     " has no .json file; put each switch's config_db.json there");
  std::ranges::sort(files, natural_less);
  return files;
} catch (const fs::filesystem_error& error) {
  throw InputError(fmt::format("{} cannot be read: {}; check its permissions",
                               (error.path1().empty() ? folder : error.path1()).string(),
                               error.code().message()));
}

template <class T>
void append(std::vector<T>& all, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

std::vector<std::string> expand_folders(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    append(files, fs::is_directory(path, unreadable) ? files_below(path) : std::vector{path});
  }
  return files;
}

FabricFiles::FabricFiles(std::span<const SourceFile> files) {
  for (const SourceFile& file : files) {
    if (!add(file)) append(fragments, sonic::read_fragments(file));
  }
}

bool FabricFiles::add(const SourceFile& file) {
  if (sonic::is_config_db(file) || sonic::is_lookup_table(file)) {
    append(fragments, sonic::read_fragments(file));
  } else if (is_cable_list(file) && file.path.extension() != ".yaml") {
    append(cables, read_cables(file));
  } else if (is_nic_output(file)) {
    append(nics, read_nic_settings(file));
  } else {
    return false;
  }
  return true;
}

void FabricFiles::add(FabricFiles more) {
  append(fragments, std::move(more.fragments));
  append(cables, std::move(more.cables));
  append(nics, std::move(more.nics));
}

bool FabricFiles::has_cabling() const {
  return !cables.empty() || std::ranges::any_of(fragments, [](const sonic::Fragment& each) {
    return each.has("DEVICE_NEIGHBOR");
  });
}

bool FabricFiles::is_fabric() const {
  const bool is_cabled = has_cabling();
  std::set<std::string> names;
  for (const sonic::Fragment& each : fragments) {
    if (each.has_own_name() || (is_cabled && each.has("PORT"))) names.insert(switch_name_of(each));
  }
  return names.size() > (cables.empty() && nics.empty() ? 1 : 0);
}

std::vector<sonic::Fragment> FabricFiles::take_fragments() {
  if (!cables.empty())
    cables.front().where.fail("no switch of this list has a file; add their config_db.json");
  if (!nics.empty())
    nics.front().trusts_dscp.where.fail(
        "a NIC's settings are checked against its switch's; add that switch's config_db.json, with "
        "its hostname and DEVICE_NEIGHBOR");
  return std::move(fragments);
}

std::string switch_name_of(const sonic::Fragment& fragment) {
  if (fragment.has_own_name()) return std::string(fragment.metadata("hostname"));
  const fs::path file = fs::absolute(*fragment.start.source).lexically_normal();
  return file.stem() == "config_db" ? file.parent_path().filename() : file.stem();
}

}  // namespace weir::formats::fabric
