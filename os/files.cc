#include "weir/os/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <cstdio>

#include "weir/core/error.h"
#include "weir/os/fd.h"
#include "weir/os/trust.h"
#include "weir/os/wait.h"

namespace weir::os {
namespace fs = std::filesystem;
namespace {

constexpr const char* kStagedContent = "content";

Fd create_with(const fs::path& path, std::string_view content, const std::string& doing) {
  Fd file(check(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), doing));
  while (!content.empty()) {
    const ssize_t written = check(::write(file.get(), content.data(), content.size()), doing);
    content.remove_prefix(static_cast<size_t>(written));
  }
  check(::close(::dup(file.get())), doing);  // a network file system reports a full disk here
  return file;
}

void replace_by_rename(const fs::path& path, std::string_view content, bool is_durable) {
  const fs::path folder = fs::absolute(path).parent_path();
  TemporaryFolder::remove_abandoned(kStagedFilePrefix, folder);
  StagedFile(folder, content, is_durable).rename_to(path);
}

}  // namespace

const fs::path& require_writable_folder(const fs::path& folder) {
  require_trusted_path(folder);
  std::error_code error;
  fs::create_directories(folder, error);
  require_trusted_path(folder);  // again, since another user may have made it first
  if (!error && ::access(folder.c_str(), W_OK | X_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw InputError(fmt::format("cannot write to {}: {}; choose another output folder",
                                 folder.string(), error.message()));
  }
  return folder;
}

std::string read_file(const fs::path& path, Bytes limit) {
  const auto refuse = [&] {
    return InputError(fmt::format("cannot read {}: {}; check the path", path.string(),
                                  std::generic_category().message(errno)));
  };
  // Non-blocking, because it may be a pipe that nobody writes to.
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw refuse();
  std::string content;
  std::array<char, 65536> chunk;
  while (true) {
    Deadline().wait(file.get(), POLLIN, "input from " + path.string());
    const ssize_t count = ::read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count < 0 && errno != EAGAIN && errno != EINTR) throw refuse();
    if (std::ssize(content) + count > limit.count()) {
      throw InputError(
          fmt::format("{} is larger than the limit of {}; check that it is the right file",
                      path.string(), to_string(limit)));
    }
    if (count > 0) content.append(chunk.data(), static_cast<size_t>(count));
  }
}

void write_file(const fs::path& path, std::string_view content) {
  create_with(path, content, "write " + path.string());
}

void flush_to_disk(const fs::path& path) {
  // A folder that can be written and not read cannot be flushed.
  const Fd opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (opened && ::fsync(opened.get()) != 0 && errno != EINVAL)
    throw_errno("write " + path.string());
}

void replace_file(const fs::path& path, std::string_view content) {
  replace_by_rename(path, content, false);
}

void replace_file_durably(const fs::path& path, std::string_view content) {
  replace_by_rename(path, content, true);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); entry != fs::directory_iterator();
       entry.increment(failed))
    entries.push_back(entry->path());
  return entries;
}

std::string tail_of(const fs::path& log) {
  constexpr off_t kTail = 600;
  const Fd file(::open(log.c_str(), O_RDONLY | O_CLOEXEC));
  std::string tail(kTail, '\0');
  const off_t start = std::max<off_t>(0, ::lseek(file.get(), 0, SEEK_END) - kTail);
  tail.resize(static_cast<size_t>(
      std::max<ssize_t>(0, ::pread(file.get(), tail.data(), tail.size(), start))));
  return tail.substr(0, tail.find_last_not_of('\n') + 1);
}

StagedFile::StagedFile(const fs::path& folder, std::string_view content, bool is_durable)
    : staging_(kStagedFilePrefix, folder), is_durable_(is_durable) {
  const std::string doing = "write to " + folder.string();
  const Fd file = create_with(staging_.path() / kStagedContent, content, doing);
  if (is_durable_) check(::fsync(file.get()), doing);
}

void StagedFile::rename_to(const fs::path& path) const {
  const std::string doing = "write " + path.string();
  check(::rename((staging_.path() / kStagedContent).c_str(), path.c_str()), doing);
  if (is_durable_) flush_to_disk(staging_.path().parent_path());
}

}  // namespace weir::os
