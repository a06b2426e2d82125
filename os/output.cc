#include "weir/os/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include "weir/os/checksum.h"
#include "weir/os/folder_lock.h"
#include "weir/os/trust.h"

namespace weir::os {
namespace fs = std::filesystem;
namespace {

constexpr Bytes kLargestOutputFile = 4_GB;

// The rule: why what is at `path` has to stay, if it has to.
std::optional<std::string> objection_to_replacing(const fs::path& path, Origin origin,
                                                  std::string_view description, Force force) {
  if (type_of(path) == fs::file_type::directory)
    return path.string() + " is a folder, and a file would take its name; choose another place";
  // Such as /dev/stdout, which is a link, and which root could replace.
  if (std::error_code absent; fs::equivalent(fs::absolute(path).parent_path(), "/dev", absent))
    return path.string() + " is among the devices; name an ordinary file";
  if (force == Force::yes || (origin != Origin::changed && origin != Origin::foreign))
    return std::nullopt;
  return fmt::format("{} {}, and would be replaced; choose another place, or add --force",
                     path.string(),
                     origin == Origin::changed ? "has been changed since Weir wrote it"
                                               : fmt::format("is not {}", description));
}

// The note beside a file that has no comments: a line for its content, and a line for the content
// before, which is still there if a kill came between the two renames.
fs::path note_of(fs::path file) {
  return file.replace_filename('.' + file.filename().string() + ".weir");
}

// NAME.1.EXT, or the next that is free.
fs::path numbered(const fs::path& path) {
  for (int number = 1;; ++number) {
    fs::path other = path;
    other.replace_filename(
        fmt::format("{}.{}{}", path.stem().string(), number, path.extension().string()));
    if (!fs::exists(fs::symlink_status(other)) && !fs::exists(fs::symlink_status(note_of(other))))
      return other;
  }
}

[[noreturn]] void throw_kept_aside(std::string_view objection, const fs::path& place) {
  throw OutputKeptAside(fmt::format("{}. That came about while this ran, so its output is in {}",
                                    objection.substr(0, objection.rfind(';')), place.string()),
                        place);
}

std::optional<std::string> text_if_ordinary(const fs::path& file) try {
  if (type_of(file) != fs::file_type::regular) return std::nullopt;
  return read_file(file, kLargestOutputFile);
} catch (const InputError&) {
  return std::nullopt;
}

std::string note_text(const fs::path& file) { return text_if_ordinary(note_of(file)).value_or(""); }

std::string note_line(std::string_view content, std::string_view kind) {
  return fmt::format("{} {}\n", checksum_of(content), kind);
}

void write_note(const fs::path& file, std::string_view lines) {
  replace_file_durably(note_of(file),
                       with_checksum(fmt::format("# By this Weir knows its own file.\n{}# {}\n",
                                                 lines, kChecksumLabel)));
}

// As is a subfolder that a run under sudo made.
bool is_out_of_reach(const fs::path& file) {
  return ::access(file.parent_path().c_str(), W_OK) != 0 && errno != ENOENT;
}

// By its name too, since a note can be left behind by a copy.
bool holds_rollback(const fs::path& file) {
  return file.filename().string().find(fmt::format(".{}.", kRollbackKind)) != std::string::npos ||
         note_text(file).find(kRollbackKind) != std::string::npos;
}

}  // namespace

std::string content_of(std::string_view text, const FileKind& kind) {
  if (kind.comment_start.empty()) return std::string(text);
  return with_checksum(fmt::format("{}{}{}{}{}\n", text, text.ends_with('\n') ? "" : "\n",
                                   kind.comment_start, kChecksumLabel, kind.comment_end));
}

Origin origin_of(const fs::path& file, const FileKind& kind) {
  if (type_of(file) == fs::file_type::not_found) return Origin::absent;
  const std::optional<std::string> text = text_if_ordinary(file);
  if (!text) return Origin::foreign;
  if (!kind.comment_start.empty()) {
    if (text->find(fmt::format("{}{}", kind.comment_start, kChecksumLabel)) != std::string::npos)
      return has_valid_checksum(*text) ? Origin::weir : Origin::changed;
  } else if (const std::string note = note_text(file); has_valid_checksum(note)) {
    if (note.find(note_line(*text, kind.name)) != std::string::npos) return Origin::weir;
    if (note.find(fmt::format(" {}\n", kind.name)) == std::string::npos) return Origin::foreign;
    return kind.recognise && kind.recognise(*text) == Origin::weir ? Origin::weir : Origin::changed;
  }
  return kind.recognise ? kind.recognise(*text) : Origin::foreign;
}

OutputFile::OutputFile(fs::path path, FileKind kind, Force force)
    : path_(std::move(path)), kind_(std::move(kind)), force_(force) {
  require_trusted_path(folder());
  TemporaryFolder::remove_abandoned_in_tmpdir();
  const FolderLock lock(folder());
  remove_abandoned_staging(folder());
  if (const std::optional<std::string> why = objection()) throw InputError(*why);
}

fs::path OutputFile::folder() const { return fs::absolute(path_).parent_path(); }

std::optional<std::string> OutputFile::objection() const {
  if (auto why = objection_to_replacing(path_, origin_of(path_, kind_), kind_.description, force_))
    return why;
  if (!kind_.comment_start.empty()) return std::nullopt;
  const fs::path note = note_of(path_);
  return objection_to_replacing(note, origin_of(note, {"note", "", "# "}), "a checksum of Weir's",
                                force_);
}

// Moves aside what may be replaced but must not be lost.
void OutputFile::make_way(std::string_view content) const {
  const std::optional<std::string> present = text_if_ordinary(path_);
  if (type_of(path_) != fs::file_type::regular || present == content) return;
  const bool is_rollback = kind_.name == kRollbackKind || holds_rollback(path_);
  if (!is_rollback && (force_ == Force::yes || origin_of(path_, kind_) != Origin::unproven)) return;
  const fs::path kept = numbered(path_);
  if (is_rollback) write_note(kept, note_line(present.value_or(""), kRollbackKind));
  fs::rename(path_, kept);
  fmt::print(stderr, "The earlier {} is kept as {}\n", path_.filename().string(), kept.string());
}

void OutputFile::place(const StagedFile& staged, std::string_view content) const {
  make_way(content);
  if (kind_.comment_start.empty()) {
    std::string lines = note_line(content, kind_.name);
    const std::string present = text_if_ordinary(path_).value_or("");
    if (present != content && origin_of(path_, kind_) == Origin::weir)
      lines += note_line(present, kind_.name);
    write_note(path_, lines);
  }
  staged.rename_to(path_);
}

void OutputFile::write(std::string_view text) const {
  const std::string content = content_of(text, kind_);
  const StagedFile staged(require_writable_folder(folder()), content, true);
  const FolderLock lock(folder());
  if (const std::optional<std::string> why = objection()) {
    const fs::path aside = numbered(path_);
    OutputFile(aside, kind_, Force::no).place(staged, content);
    throw_kept_aside(*why, aside);
  }
  place(staged, content);
}

void OutputFile::write_with_rollback(std::string_view text, const OutputFile& rollback,
                                     std::string_view undoing) const {
  const std::string content = content_of(text, kind_);
  const StagedFile patch(require_writable_folder(folder()), content, true);
  const StagedFile undo(require_writable_folder(rollback.folder()), undoing, true);
  const FolderLock patch_lock(folder());
  const FolderLock rollback_lock(rollback.folder());
  for (const OutputFile* file : {this, &rollback}) {
    if (const std::optional<std::string> why = file->objection()) throw InputError(*why);
  }
  // The earlier patch goes first, or a kill could leave it beside the new rollback.
  make_way(content);
  fs::remove(path_);
  rollback.place(undo, undoing);
  place(patch, content);
}

void OutputFile::remove() const {
  const FolderLock lock(folder());
  if (objection()) return;
  make_way("");
  fs::remove(path_);
  if (kind_.comment_start.empty()) fs::remove(note_of(path_));
}

OutputFolder::OutputFolder(const fs::path& folder, FolderKind kind,
                           std::span<const fs::path> planned, Force force)
    : folder_(folder), kind_(std::move(kind)), force_(force), staged_(folder) {
  TemporaryFolder::remove_abandoned_in_tmpdir();
  const FolderLock lock(folder_, kind_.subfolders);
  for (const std::string_view name : kind_.subfolders) {
    if (type_of(folder_ / name) == fs::file_type::directory)
      remove_abandoned_staging(folder_ / name);
  }
  require_room(kind_.earlier(folder_), planned);
}

void OutputFolder::require_room(const FileOrigins& earlier, std::span<const fs::path> names) const {
  FileOrigins in_the_way = earlier;
  for (const fs::path& name : names) {
    const fs::path taken = obstacle_above(folder_, name).value_or(name);
    if (taken == name && is_out_of_reach(folder_ / name)) {
      throw InputError(fmt::format("cannot write to {}; choose another output folder",
                                   (folder_ / name).parent_path().string()));
    }
    if (type_of(folder_ / taken) != fs::file_type::not_found)
      in_the_way.emplace(taken, Origin::foreign);
  }
  for (const auto& [name, origin] : in_the_way) {
    if (const auto why = objection_to_replacing(folder_ / name, origin, kind_.description, force_))
      throw InputError(*why);
  }
}

void OutputFolder::publish() {
  const auto keep_aside = [&] {
    fs::path aside = numbered(folder_ / "unpublished");
    fs::rename(path(), aside);
    return aside;
  };
  std::optional<FolderLock> lock;
  FileOrigins earlier;
  try {
    lock.emplace(folder_, kind_.subfolders);
    remove_abandoned_staging(folder_);
    earlier = kind_.earlier(folder_);
    require_room(earlier, staged_.files());
  } catch (const Error& error) {
    throw_kept_aside(error.what(), keep_aside());
  }
  std::vector<fs::path> outdated;
  std::vector<fs::path> unproven;
  std::set<std::string> left;
  for (const auto& [name, origin] : earlier) {
    if (is_out_of_reach(folder_ / name)) {
      left.insert(name.parent_path());
      continue;
    }
    outdated.push_back(name);
    if (origin == Origin::unproven && force_ == Force::no) unproven.push_back(name);
  }
  if (!unproven.empty()) {
    const fs::path kept = numbered(folder_ / "earlier");
    staged_.keep_copies(unproven, kept);
    fmt::print(stderr, "The earlier files are kept in {}\n", kept.string());
  }
  staged_.publish(outdated, kind_.keystone);
  if (!left.empty()) {
    fmt::print(stderr,
               "warning: earlier output stays in {} of {}, which this user cannot write to\n",
               fmt::join(left, " and "), folder_.string());
  }
}

void OutputFolder::clear(const fs::path& folder, FolderKind kind, Force force) {
  OutputFolder(folder, std::move(kind), {}, force).publish();
  ::rmdir(folder.c_str());  // unless the user has files there
}

}  // namespace weir::os
