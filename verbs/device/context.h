// A program, and a device as it has opened it.
#pragma once

#include <functional>

#include "weir/os/fd.h"
#include "weir/verbs/device/adapter.h"

namespace weir::verbs {

struct Program {
  ProgramId id;
  std::optional<size_t> workload;
  os::Fd memory;  // read and written at the program's own addresses
  // Something has happened that it may be waiting for.
  std::function<void()> stir;
};

// What a program has a handle of. One that another uses cannot be destroyed.
class Object : Immovable {
 public:
  virtual ~Object() = default;
  // Just before it is destroyed.
  virtual void release(Time /*now*/) {}
};

// A descriptor from which a program reads events.
class EventPipe {
 public:
  // Throws Refusal.
  EventPipe();
  int reading_end() const { return reading_.get(); }
  // One that finds thousands unread is lost.
  void announce(Event event) const;
  // Takes back those of an object that is going.
  void withdraw(Handle object) const;

 private:
  os::Fd reading_;
  os::Fd writing_;
};

struct Context final : Object {
  Context(Adapter& its_adapter, Device& its_device, Program& its_program)
      : adapter(its_adapter), device(its_device), program(its_program) {
    device.contexts.push_back(this);
  }
  ~Context() override { device.contexts.remove(this); }

  void announce(Handle object, ibv_event_type type) const {
    events.announce({object, type});
    program.stir();
  }

  Adapter& adapter;
  Device& device;
  Program& program;
  EventPipe events;
};

struct Channel final : Object {
  EventPipe events;
};

// The IPv4 address that it leads to. Throws Refusal.
uint32_t address_of(const Destination& destination);

}  // namespace weir::verbs
