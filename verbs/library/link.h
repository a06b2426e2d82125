// This process's connection to the devices of its host.
#pragma once

#include <cstdlib>
#include <new>

#include "weir/verbs/client.h"
#include "weir/verbs/library/cycle_counter.h"

namespace weir::verbs::library {

// It connects when first asked. 0 outside a lab's host.
uint32_t count_devices();
// Null until then, and in a child of fork().
const ProgramPage* program_page();
uint32_t own_workload();

// Null if that fails. It closes the descriptor.
const void* map_page(int descriptor);

// The socket, for one thread at a time.
class Line {
 public:
  Line();
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line();

  static int socket();
  // A signal's handler must not then take it again.
  static bool is_held_here();
};

// These two return an errno, and set it, as the verbs do.
template <class Kind>
int ask(const Kind& request, typename Kind::Reply& reply, const Extras& extras = {}) {
  join_trap();
  const Line line;
  const int error = ask_device(Line::socket(), request, reply, extras);
  return error == 0 ? 0 : errno = error;
}

template <class Kind>
int ask(const Kind& request, const Extras& extras = {}) {
  Nothing nothing;
  return ask(request, nothing, extras);
}

template <class Object>
Object* fail_with(int error) {
  errno = error;
  return nullptr;
}

// Zeroed. The library cannot throw, and a program that has no memory for this cannot go on.
template <class Object>
Object* allocate() {
  void* memory = std::calloc(1, sizeof(Object));
  if (memory == nullptr) std::abort();
  return new (memory) Object();
}

// Frees it if the device lets it go.
inline int destroy(Handle handle, void* object) {
  const int error = ask(Destroy{handle});
  if (error == 0) std::free(object);
  return error;
}

}  // namespace weir::verbs::library
