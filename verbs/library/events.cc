// Completion channels, and a context's asynchronous events.
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

#include "weir/verbs/library/objects.h"

namespace weir::verbs::library {
namespace {

struct OwnChannel {
  ibv_comp_channel channel;
  Handle handle;
};

// The link that points to it, or else the last. The line must be held.
Listed*& link_to(ibv_context* context, Handle handle) {
  Listed** link = &context_of(context).listed;
  while (*link != nullptr && (*link)->handle != handle) link = &(*link)->next;
  return *link;
}

// Waits as the descriptor does, and passes over the events of what has just gone. `object` is null
// for one of the port.
bool await_event(ibv_context* context, int descriptor, Event& event, void*& object) {
  for (ssize_t length = 0; (length = ::read(descriptor, &event, sizeof(event))) >= 0;) {
    if (length != sizeof(event)) {
      errno = EIO;
      break;
    }
    const Line line;
    Listed* entry = link_to(context, event.object);
    if (entry != nullptr) ++entry->unacknowledged;
    object = entry == nullptr ? nullptr : entry->object;
    if (entry != nullptr || event.object == 0) return true;
  }
  return false;
}

// A completion queue, a queue pair and a shared receive queue each begin with their context.
void acknowledge_events(void* object, uint32_t count) {
  const Line line;
  Listed* entry = context_of(*static_cast<ibv_context**>(object)).listed;
  while (entry->object != object) entry = entry->next;
  entry->unacknowledged -= std::min(count, entry->unacknowledged);
  ::syscall(SYS_futex, &entry->unacknowledged, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

}  // namespace

void list_object(ibv_context* context, Listed& entry, Handle handle, void* object) {
  const Line line;
  entry = {context_of(context).listed, handle, object, 0};
  context_of(context).listed = &entry;
}

// The wait is the manual's. If it does not end, the lab says that the program has hung.
int destroy_listed(ibv_context* context, Listed& entry) {
  if (const int error = ask(Destroy{entry.handle}); error != 0) return error;
  for (uint32_t awaited = 0;; ::syscall(SYS_futex, &entry.unacknowledged, FUTEX_WAIT_PRIVATE,
                                        awaited, nullptr, nullptr, 0)) {
    const Line line;
    awaited = entry.unacknowledged;
    if (awaited > 0) continue;
    link_to(context, entry.handle) = entry.next;
    std::free(entry.object);
    return 0;
  }
}

Handle handle_of(const ibv_comp_channel* channel) {
  return channel == nullptr ? 0 : reinterpret_cast<const OwnChannel*>(channel)->handle;
}

extern "C" {

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  OwnChannel made{{context, -1, 0}, 0};
  if (ask(CreateChannel{context_of(context).handle}, made.handle, {.received = &made.channel.fd}) !=
      0)
    return nullptr;
  return &(*allocate<OwnChannel>() = made).channel;
}

int ibv_destroy_comp_channel(ibv_comp_channel* channel) {
  const int descriptor = channel->fd;
  const int error = destroy(handle_of(channel), channel);
  if (error == 0) ::close(descriptor);
  return error;
}

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  Event event{};
  void* object = nullptr;
  if (!await_event(channel->context, channel->fd, event, object)) return -1;
  *cq = static_cast<ibv_cq*>(object);
  *cq_context = (*cq)->cq_context;
  return 0;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  Event read{};
  void* object = nullptr;
  if (!await_event(context, context->async_fd, read, object)) return -1;
  event->event_type = static_cast<ibv_event_type>(read.type);
  event->element.cq = static_cast<ibv_cq*>(object);  // or whichever pointer of the union is meant
  if (object == nullptr) event->element.port_num = 1;
  return 0;
}

void ibv_ack_cq_events(ibv_cq* cq, unsigned nevents) { acknowledge_events(cq, nevents); }

void ibv_ack_async_event(ibv_async_event* event) {
  if (event->event_type != IBV_EVENT_PORT_ACTIVE && event->event_type != IBV_EVENT_PORT_ERR)
    acknowledge_events(event->element.cq, 1);
}

}  // extern "C"

}  // namespace weir::verbs::library
