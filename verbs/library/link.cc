#include "weir/verbs/library/link.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

namespace weir::verbs::library {
namespace {

pthread_mutex_t line_mutex = PTHREAD_MUTEX_INITIALIZER;
thread_local bool holds_line = false;
int line_socket = -1;
uint32_t device_count = 0;
std::atomic<const ProgramPage*> page_of_program = nullptr;

// A child's memory is not that which its parent registered, so it starts with no objects.
void forget_parent() {
  line_mutex = PTHREAD_MUTEX_INITIALIZER;
  if (line_socket >= 0) ::close(line_socket);
  line_socket = -1;
  device_count = 0;
  page_of_program = nullptr;
}

void introduce_process() {
  const int socket = connect_to_device();
  if (socket < 0) return;
  const int memory = ::open("/proc/self/mem", O_RDWR | O_CLOEXEC);
  int page = -1;
  const int error = ask_device(socket, Hello{own_workload()}, device_count,
                               {.given = {&memory, 1}, .received = &page});
  ::close(memory);
  if (error == 0) page_of_program = static_cast<const ProgramPage*>(map_page(page));
  if (page_of_program == nullptr) {
    device_count = 0;
    ::close(socket);
    return;
  }
  line_socket = socket;
  ::pthread_atfork(nullptr, nullptr, forget_parent);
}

}  // namespace

Line::Line() {
  holds_line = true;
  ::pthread_mutex_lock(&line_mutex);
}

Line::~Line() {
  ::pthread_mutex_unlock(&line_mutex);
  holds_line = false;
}

int Line::socket() { return line_socket; }
bool Line::is_held_here() { return holds_line; }

uint32_t count_devices() {
  const Line line;
  if (line_socket < 0) introduce_process();
  return device_count;
}

const ProgramPage* program_page() { return page_of_program; }

uint32_t own_workload() {
  const char* number = std::getenv(kWorkloadVariable);
  return number == nullptr ? kNoWorkload : static_cast<uint32_t>(std::strtoul(number, nullptr, 10));
}

const void* map_page(int descriptor) {
  const void* page = ::mmap(nullptr, 1, PROT_READ, MAP_SHARED, descriptor, 0);
  ::close(descriptor);
  return page == MAP_FAILED ? nullptr : page;
}

}  // namespace weir::verbs::library
