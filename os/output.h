// Every file that a command writes for its user goes through here, under one rule: Weir replaces or
// removes only what it wrote and the user has not changed since, and anything else needs --force.
// A folder's files appear together or not at all, and a rollback is never lost.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/error.h"
#include "weir/os/staged_folder.h"

namespace weir::os {

enum class Force : bool { no, yes };

enum class Origin : uint8_t {
  absent,
  weir,      // and unchanged
  unproven,  // not known to be worthless; it gives way, and a copy is kept
  changed,
  foreign,
};

// What was in the way appeared while the command ran. It stays, and so does the new output.
class OutputKeptAside : public InputError {
 public:
  OutputKeptAside(const std::string& message, std::filesystem::path where)
      : InputError(message), place_(std::move(where)) {}
  const std::filesystem::path& place() const { return place_; }

 private:
  std::filesystem::path place_;
};

inline constexpr std::string_view kRollbackKind = "rollback";

struct FileKind {
  std::string_view name;         // one word; a file of another kind counts as foreign
  std::string_view description;  // what a foreign file is not: "from a sweep"
  // With these, the file's last line is a comment with its checksum. Or else .NAME.weir has that.
  std::string_view comment_start{};
  std::string_view comment_end{};
  // For a file with no checksum, if its text can tell.
  std::function<Origin(std::string_view text)> recognise{};
};

// What a file of this kind holds: the text, and any comment with its checksum.
std::string content_of(std::string_view text, const FileKind& kind);
Origin origin_of(const std::filesystem::path& file, const FileKind& kind);

class OutputFile {
 public:
  // Throws InputError if what is there may not be replaced, so make it before the work.
  OutputFile(std::filesystem::path path, FileKind kind, Force force);

  // These throw OutputKeptAside.
  void write(std::string_view text) const;
  // At no time is this file there without the rollback that belongs to it.
  void write_with_rollback(std::string_view text, const OutputFile& rollback,
                           std::string_view undoing) const;
  // For one that is outdated. It stays if it has changed.
  void remove() const;

 private:
  std::filesystem::path folder() const;
  std::optional<std::string> objection() const;
  void make_way(std::string_view content) const;
  void place(const StagedFile& staged, std::string_view content) const;

  std::filesystem::path path_;
  FileKind kind_;
  Force force_;
};

using FileOrigins = std::map<std::filesystem::path, Origin>;  // by relative path

struct FolderKind {
  std::string_view description;
  // The files of earlier output, none of which may stay beside the new.
  std::function<FileOrigins(const std::filesystem::path& folder)> earlier;
  std::span<const std::string_view> subfolders{};  // that are output folders themselves
  std::string_view keystone{};                     // the file by which readers know one
};

class OutputFolder {
 public:
  // Throws InputError if the folder cannot be written, or if a file may not be replaced that is
  // `planned` or is of earlier output. So make it before the work.
  OutputFolder(const std::filesystem::path& folder, FolderKind kind,
               std::span<const std::filesystem::path> planned, Force force);

  // Where the files are to be written.
  const std::filesystem::path& path() const { return staged_.path(); }
  void allow(Force force) { force_ = force; }
  // Throws OutputKeptAside.
  void publish();
  // For output that is outdated, when none takes its place yet.
  static void clear(const std::filesystem::path& folder, FolderKind kind, Force force);

 private:
  void require_room(const FileOrigins& earlier, std::span<const std::filesystem::path> names) const;

  std::filesystem::path folder_;
  FolderKind kind_;
  Force force_;
  StagedFolder staged_;
};

}  // namespace weir::os
