// Completion channels, and a context's asynchronous events.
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

}  // namespace

void list_object(ibv_context* context, Listed& entry, Handle handle, void* object) {
  const Line line;
  entry = {context_of(context).listed, handle, object};
  context_of(context).listed = &entry;
}

int destroy_listed(ibv_context* context, const Listed& entry) {
  if (const int error = ask(Destroy{entry.handle}); error != 0) return error;
  const Line line;
  link_to(context, entry.handle) = entry.next;
  std::free(entry.object);
  return 0;
}

void* await_event(ibv_context* context, int descriptor, Event& event) {
  for (ssize_t length = 0; (length = ::read(descriptor, &event, sizeof(event))) >= 0;) {
    if (length != sizeof(event)) return fail_with<void>(EIO);
    const Line line;
    if (const Listed* entry = link_to(context, event.object)) return entry->object;
  }
  return nullptr;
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
  *cq = static_cast<ibv_cq*>(await_event(channel->context, channel->fd, event));
  if (*cq == nullptr) return -1;
  *cq_context = (*cq)->cq_context;
  return 0;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  Event read{};
  // Each kind of object that an event can name is a pointer in one union.
  event->element.cq = static_cast<ibv_cq*>(await_event(context, context->async_fd, read));
  event->event_type = static_cast<ibv_event_type>(read.type);
  return event->element.cq == nullptr ? -1 : 0;
}

// libibverbs makes a destroy wait for ever for these. Here it does not wait.
void ibv_ack_cq_events(ibv_cq* /*cq*/, unsigned /*nevents*/) {}
void ibv_ack_async_event(ibv_async_event* /*event*/) {}

}  // extern "C"

}  // namespace weir::verbs::library
