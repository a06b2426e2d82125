#pragma once

#include <span>
#include <vector>

#include "weir/core/config/algorithms.h"
#include "weir/os/files.h"

namespace weir::plugins {

// A user's algorithm, compiled by clang for the kernel and for this machine. Both are always made,
// so that what one backend cannot take the other refuses too. Nothing of it is run.
class CompiledAlgorithm {
 public:
  // Throws InputError, with the user's file and line; or MissingFeature if there is no clang.
  explicit CompiledAlgorithm(OwnAlgorithm algorithm);

  // Each defines `int weir_own_control(struct weir_call*)`.
  std::filesystem::path kernel_object() const { return folder_.path() / "kernel.o"; }
  std::filesystem::path shared_library() const { return folder_.path() / "native.so"; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // "FILE:LINE: problem", and that line's text. A line of 0 is left out.
  std::string describe(size_t line, std::string_view problem) const;
  // The line of the first of these offsets in the library that has one, or 0.
  size_t line_at(std::span<const uintptr_t> offsets) const;
  // The last of the user's lines that a log of the verifier came to, or 0.
  static size_t last_line_in(std::string_view log);

 private:
  void write_sources() const;
  // Gives its output. Throws InputError with what it said of the user's file.
  std::string run_tool(const std::string& name, std::vector<std::string> arguments) const;
  std::vector<std::string> read_diagnostics(const std::string& output, std::string_view kind) const;
  void refuse_floating_point() const;
  void refuse_outside_symbols() const;

  OwnAlgorithm algorithm_;
  os::TemporaryFolder folder_{"weir-cc-"};
  std::vector<std::string> warnings_;
};

// Throws MissingFeature unless a small algorithm compiles.
void try_compiler();

}  // namespace weir::plugins
