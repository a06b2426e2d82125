// weir-rsh, which mpirun and the like call in place of ssh. It runs a command on another host of
// the lab, as part of the caller's workload, and ends with its status.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "weir/verbs/client.h"

namespace {

constexpr int kOwnFailure = 255;  // as ssh has it

const char* explain(int error) {
  if (error == ENXIO) return "the lab has no such host, or it is a joined one";
  if (error == EPERM) return "it is only for the programs of a running `command` workload";
  return std::strerror(error);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace weir::verbs;
  int first = 1;
  while (first < argc && std::strcmp(argv[first], "-x") == 0) ++first;  // which launchers give ssh
  if (argc - first < 2) {
    std::fputs("Usage: weir-rsh HOST COMMAND...\n", stderr);
    return kOwnFailure;
  }
  std::string text = argv[first];
  for (int i = first + 1; i < argc; ++i)
    text.append(1, i == first + 1 ? '\0' : ' ').append(argv[i]);

  const char* workload = std::getenv(kWorkloadVariable);
  constexpr std::array kStreams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  int32_t status = 0;
  int error = text.size() > kLongestTail ? E2BIG : EPERM;
  if (workload != nullptr && error != E2BIG) {
    error = ask_device(connect_to_device(),
                       Launch{static_cast<uint32_t>(std::strtoul(workload, nullptr, 10))}, status,
                       {.tail = std::as_bytes(std::span(text)), .given = kStreams});
  }
  if (error == 0) return status;
  std::fprintf(stderr, "weir-rsh: cannot run it on %s: %s\n", argv[first], explain(error));
  return kOwnFailure;
}
