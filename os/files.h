#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <vector>
#include "weir/core/units.h"
#include "weir/os/fd.h"

namespace weir::os {

// Creates it if need be, and returns it. Throws InputError.
const std::filesystem::path& require_writable_folder(const std::filesystem::path& folder);
// Throws InputError if the file cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, Bytes limit);
// Those that can be listed, in no order; none if the folder is absent.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);
void write_file(const std::filesystem::path& path, std::string_view content);
// Waits until a file's content, or a folder's names, would outlast a power cut.
void flush_to_disk(const std::filesystem::path& path);
// For Weir's own state; what a user asked for is written by os/output.h. A reader sees the old
// content or the new, and nothing between.
void replace_file(const std::filesystem::path& path, std::string_view content);
// And so does one that comes after a power cut.
void replace_file_durably(const std::filesystem::path& path, std::string_view content);
// Its last few lines, for a message; nothing if it cannot be read.
std::string tail_of(const std::filesystem::path& log);

// A new folder that only its owner can enter, removed with all that it holds. If a kill leaves it
// behind, a later process can tell: its name ends in a check of itself, which no user's does, and
// its lock is free.
class TemporaryFolder {
 public:
  // In TMPDIR, from which it first removes those that were abandoned. `prefix` starts with "weir-".
  explicit TemporaryFolder(std::string_view prefix);
  TemporaryFolder(std::string_view prefix, const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  // Leaves it behind, as a kill would.
  void abandon() { lock_ = Fd(); }

  // Removes those in `parent` that have this prefix and whose process has gone. `conclude` sees
  // each first, and keeps it by returning false.
  static void remove_abandoned(
      std::string_view prefix, const std::filesystem::path& parent,
      const std::function<bool(const std::filesystem::path&)>& conclude = nullptr);
  static void remove_abandoned_in_tmpdir();

 private:
  std::filesystem::path path_;
  Fd lock_;
};

// Of the folder in which a file waits to replace another.
inline constexpr std::string_view kStagedFilePrefix = ".weir-file-";

// A file's next content, written aside, so that nothing but a rename is left to fail.
class StagedFile {
 public:
  StagedFile(const std::filesystem::path& folder, std::string_view content, bool is_durable);
  // Within that folder.
  void rename_to(const std::filesystem::path& path) const;

 private:
  TemporaryFolder staging_;
  bool is_durable_;
};

}  // namespace weir::os
