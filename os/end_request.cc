#include "weir/os/end_request.h"

#include <atomic>
#include <csignal>

namespace weir::os {
namespace {

std::atomic<bool> has_end_request = false;
static_assert(std::atomic<bool>::is_always_lock_free);

extern "C" void note_end_request(int /*signal*/) { has_end_request = true; }

}  // namespace

void note_end_requests() {
  struct sigaction action {};
  action.sa_handler = note_end_request;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool is_end_requested() { return has_end_request; }

}  // namespace weir::os
