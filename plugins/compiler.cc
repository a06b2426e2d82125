#include "weir/plugins/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "weir/core/error.h"
#include "weir/os/process.h"

extern "C" const char weir_pace_header[];
extern "C" const char weir_algorithm_header[];
extern "C" const char weir_guard_header[];
extern "C" const char weir_guard_source[];

namespace weir::plugins {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::chrono::seconds kCompilerPatience{60};
constexpr size_t kMostDiagnostics = 5;
// The name that the user's text has while it is compiled. Before Linux 6.9 the verifier quotes a
// line without its number, and clang takes the quotation from the file of this name. So that file
// holds only each line's number, after the mark.
constexpr std::string_view kOwnName = "weir-own.c";
constexpr std::string_view kLineMark = "weir-line ";

constexpr auto kFloatingOperations = std::to_array<std::string_view>(
    {" = uitofp ", " = sitofp ", " = fptoui ", " = fptosi ", " = fadd ", " = fsub ", " = fmul ",
     " = fdiv ", " = fcmp ", " @llvm.fmuladd"});

// In place of the kernel's header, which need not be installed.
constexpr std::string_view kTypes = R"(#pragma once
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef signed char __s8;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
)";

constexpr std::string_view kEntry = R"(#line 1 "weir-entry.c"
_Static_assert(sizeof(struct state) <= WEIR_STATE_BYTES, "it has over 256 bytes");
int weir_own_control(struct weir_call* call) {
  void (*const weir_control)(struct state*, const struct weir_signal*, struct weir_pace*) = control;
  if (call) weir_control((struct state*)call->state, &call->signal, &call->pace);
  return 0;
}
)";

Arguments with_common_options(Arguments own) {
  own.insert(own.end(), {"-std=gnu17", "-O2", "-gdwarf-4", "-ffreestanding", "-nostdlibinc", "-I.",
                         "-c", "unit.c"});
  // These leave the two targets no room to differ.
  own.insert(own.end(), {"-fwrapv", "-fsigned-char", "-fno-strict-aliasing", "-fno-finite-loops",
                         "-ftrivial-auto-var-init=pattern"});
  own.insert(own.end(),
             {"-Wall", "-Werror=implicit", "-Werror=return-type", "-Werror=uninitialized",
              "-Werror=incompatible-pointer-types", "-Werror=int-conversion", "-Werror=vla",
              "-Werror=macro-redefined", "-Werror=array-bounds"});
  // One line for each diagnostic, as read_diagnostics() expects.
  own.insert(own.end(), {"-fno-caret-diagnostics", "-fno-show-column", "-fno-color-diagnostics",
                         "-fno-diagnostics-show-option", "-fno-crash-diagnostics"});
  return own;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The number after `prefix`, or 0.
size_t number_after(std::string_view text, std::string_view prefix) {
  const size_t at = text.rfind(prefix);
  if (at == std::string_view::npos) return 0;
  return std::strtoul(std::string(text.substr(at + prefix.size(), 12)).c_str(), nullptr, 10);
}

size_t own_line_in(std::string_view text) {
  return number_after(text, fmt::format("{}:", kOwnName));
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// What the eBPF back end says is in its own terms.
std::string in_plain_words(const std::string& message) {
  if (mentions(message, "signed division"))
    return "eBPF has no signed division; divide unsigned values, and keep the sign apart";
  if (mentions(message, "stack limit"))
    return "eBPF has 512 bytes of stack; use fewer or smaller local variables";
  if (mentions(message, "too many args"))
    return "an eBPF function takes five arguments at most; mark it WEIR_INLINE";
  return message;
}

}  // namespace

CompiledAlgorithm::CompiledAlgorithm(OwnAlgorithm algorithm) : algorithm_(std::move(algorithm)) {
  write_sources();
  refuse_floating_point();
  warnings_ = read_diagnostics(
      run_tool("clang", with_common_options({"-target", "bpf", "-mcpu=v3", "-o", "kernel.o"})),
      "warning");
  run_tool("clang", with_common_options(
                        {"-fPIC", "-fno-stack-protector", "-fsanitize-coverage=trace-pc",
                         "-fsanitize=integer-divide-by-zero,array-bounds,shift-exponent,null", "-o",
                         "native.o"}));
  refuse_outside_symbols();
  run_tool("clang", {"-O2", "-fPIC", "-shared", "-nostdlib", "-Wl,-Bsymbolic", "guard.c",
                     "native.o", "-o", "native.so"});
}

void CompiledAlgorithm::write_sources() const {
  const auto write = [&](std::string_view name, std::string_view text) {
    std::filesystem::create_directories((folder_.path() / name).parent_path());
    os::write_file(folder_.path() / name, text);
  };
  write("linux/types.h", kTypes);
  write("weir/bpf/cc/pace.h", weir_pace_header);
  write("weir/bpf/cc/algorithm.h", weir_algorithm_header);
  write("guard.h", weir_guard_header);
  write("guard.c", weir_guard_source);
  std::string unit = "#include \"weir/bpf/cc/algorithm.h\"\n";
  for (const auto& [name, value] : algorithm_.parameters)
    unit += fmt::format("#define {} ({})\n", name, value);
  write("unit.c",
        fmt::format("{}#line 1 \"{}\"\n{}\n\n{}", unit, kOwnName, algorithm_.source, kEntry));
  std::string marks;
  for (size_t line = 1, last = lines_of(algorithm_.source).size(); line <= last; ++line)
    marks += fmt::format("{}{}\n", kLineMark, line);
  write(kOwnName, marks);
}

std::string CompiledAlgorithm::run_tool(const std::string& name, Arguments arguments) const {
  const std::optional<std::filesystem::path> program = os::find_program(name);
  if (!program) {
    throw MissingFeature(
        fmt::format("{} cannot be compiled, since {} is not on the PATH; install the package {}",
                    algorithm_.file, name, name == "clang" ? name : "binutils"));
  }
  arguments.insert(arguments.begin(), *program);
  const os::Captured captured =
      os::capture({.arguments = std::move(arguments),
                   .environment = {{"LC_ALL", "C"}, {"TMPDIR", folder_.path()}},
                   .folder = folder_.path()},
                  os::Deadline(kCompilerPatience));
  if (captured.status == 0) return captured.output + captured.errors;
  const std::vector<std::string> errors = read_diagnostics(captured.errors, "error");
  if (!errors.empty()) throw InputError(fmt::to_string(fmt::join(errors, "\n")));
  throw MissingFeature(fmt::format(
      "{} failed on {}; it needs clang 14 or later with the bpf target, and binutils\n{}", name,
      algorithm_.file, captured.errors.substr(0, 1000)));
}

std::vector<std::string> CompiledAlgorithm::read_diagnostics(const std::string& output,
                                                             std::string_view kind) const {
  const std::string label = fmt::format("{}: ", kind);
  std::vector<std::string> found;
  for (const std::string& line : lines_of(output)) {
    const size_t at = line.find(label);
    const std::string message = at == std::string::npos ? line : line.substr(at + label.size());
    std::string text;
    if (line.starts_with("Error at line ")) {  // and then clang 14 aborts
      return {describe(number_after(line, "Error at line "), in_plain_words(line))};
    }
    if (at == std::string::npos) continue;
    if (line.starts_with("weir-entry.c:")) {
      // What is wrong with the file may be why, and comes first.
      if (!found.empty()) break;
      return {describe(
          0, mentions(message, "over 256 bytes")
                 ? "`struct state` has over 256 bytes; make it smaller"
                 : in_plain_words(message) +
                       "; it must define `struct state`, and `static void control(struct state*, "
                       "const struct weir_signal*, struct weir_pace*)`")};
    }
    if (!line.starts_with("clang") && !mentions(line, "target triple"))
      text = describe(own_line_in(line.substr(0, at)), in_plain_words(message));
    if (!text.empty() && found.size() < kMostDiagnostics && std::ranges::count(found, text) == 0)
      found.push_back(text);
  }
  return found;
}

// The eBPF back end refuses it too, but names no line. Constants have been worked out by now.
void CompiledAlgorithm::refuse_floating_point() const {
  const std::string code =
      run_tool("clang", with_common_options({"-target", "bpf", "-S", "-emit-llvm", "-o", "-"}));
  for (const std::string& line : lines_of(code)) {
    if (std::ranges::none_of(kFloatingOperations,
                             [&](std::string_view name) { return mentions(line, name); }))
      continue;
    const size_t place = code.find(fmt::format("\n!{} = ", number_after(line, "!dbg !")));
    const size_t end = place == std::string::npos ? 0 : code.find(',', place);
    throw InputError(
        describe(number_after(std::string_view(code).substr(0, end), "!DILocation(line: "),
                 "eBPF has no floating point; use fractions of WEIR_ONE"));
  }
}

// A variable would be one for each host in the lab. In the simulator it would be one for them all,
// and results would depend on the order in which hosts run.
void CompiledAlgorithm::refuse_outside_symbols() const {
  for (const std::string& line : lines_of(run_tool("nm", {"-P", "-l", "native.o"}))) {
    std::string name;
    char type = 0;
    std::istringstream(line) >> name >> type;
    // The assembler's labels.
    if (name.starts_with(".L")) continue;
    // A static variable of a function has that function's name in front.
    if (const size_t dot = name.find('.'); dot != std::string::npos) name.erase(0, dot + 1);
    if (mentions("bBdDCV", {&type, 1})) {
      throw InputError(describe(
          own_line_in(line),
          fmt::format("'{}' is a global variable; put it in `struct state`, or make it const",
                      name)));
    }
    // Not the instrumentation's own, nor what clang calls to copy a structure.
    if (type == 'U' && !name.starts_with("__") && name != "memset" && name != "memcpy") {
      throw InputError(describe(
          own_line_in(line),
          fmt::format("'{}' is not defined, and eBPF has no library; define it in this file",
                      name)));
    }
  }
}

std::string CompiledAlgorithm::describe(size_t line, std::string_view problem) const {
  const std::vector<std::string> lines = lines_of(algorithm_.source);
  if (line == 0 || line > lines.size()) return fmt::format("{}: {}", algorithm_.file, problem);
  return fmt::format("{}:{}: {}\n{:>5} | {:.200}", algorithm_.file, line, problem, line,
                     lines[line - 1]);
}

size_t CompiledAlgorithm::line_at(std::span<const uintptr_t> offsets) const {
  Arguments arguments{"--inlines", "-e", shared_library()};
  for (const uintptr_t offset : offsets) arguments.push_back(fmt::format("{:#x}", offset));
  for (const std::string& place : lines_of(run_tool("addr2line", arguments))) {
    if (const size_t line = own_line_in(place)) return line;
  }
  return 0;
}

size_t CompiledAlgorithm::last_line_in(std::string_view log) {
  return number_after(log, kLineMark);
}

void try_compiler() {
  const CompiledAlgorithm trial(
      {"a trial algorithm",
       "struct state { int unused; };\n"
       "static void control(struct state* s, const struct weir_signal* in, struct weir_pace* out) "
       "{}\n"});
}

}  // namespace weir::plugins
