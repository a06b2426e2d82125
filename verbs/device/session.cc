#include "weir/verbs/device/session.h"

#include "weir/verbs/device/datagram_pair.h"
#include "weir/verbs/device/reliable_pair.h"

namespace weir::verbs {
namespace {

template <size_t kCode = 0>
std::optional<Decoded> decode_as(uint32_t code, std::span<const uint8_t> bytes) {
  if constexpr (kCode < std::variant_size_v<Request>) {
    if (code != kCode) return decode_as<kCode + 1>(code, bytes);
    std::variant_alternative_t<kCode, Request> request{};
    if (bytes.size() >= sizeof(request)) {
      std::memcpy(&request, bytes.data(), sizeof(request));
      return Decoded{request, bytes.subspan(sizeof(request))};
    }
  }
  return std::nullopt;
}

// Odd, so that no two handles give one key; and large, so that a key which is off by a little is
// none.
constexpr uint32_t kKeyStride = 0x9e3779b1;

}  // namespace

std::optional<Decoded> decode_request(std::span<const uint8_t> message) {
  uint32_t code = 0;
  if (message.size() < sizeof(code)) return std::nullopt;
  std::memcpy(&code, message.data(), sizeof(code));
  return decode_as(code, message.subspan(sizeof(code)));
}

Answer Session::answer(Time now, const Decoded& decoded) try {
  last_call_ = now;
  return std::visit(
      [&](const auto& request) {
        return this->handle({now, decoded.tail}, request);
      },
      decoded.request);
} catch (const Refusal& refusal) {
  return {refusal.error};
}

template <class Kind>
std::shared_ptr<Kind> Session::find(Handle handle) const {
  const auto found = objects_.find(handle);
  require(found != objects_.end());
  std::shared_ptr<Kind> object = std::dynamic_pointer_cast<Kind>(found->second.object);
  require(object != nullptr);
  return object;
}

Handle Session::next_handle() const {
  require(objects_.size() < kMostObjects && last_handle_ < UINT32_MAX, ENOMEM);
  return last_handle_ + 1;
}

Handle Session::add(const Context& context, std::shared_ptr<Object> object) {
  last_handle_ = next_handle();
  objects_[last_handle_] = {std::move(object), &context};
  return last_handle_;
}

void Session::destroy(Time now, Handle handle) {
  Object& object = *objects_.at(handle).object;
  if (dynamic_cast<QueuePair*>(&object) != nullptr) --queue_pairs_;
  object.release(now);
  objects_.at(handle).context->events.withdraw(handle);
  objects_.erase(handle);
}

// The latest first, since an object uses only earlier ones.
void Session::destroy_all_of(Time now, const Context* context) {
  std::vector<Handle> handles;
  for (const auto& [handle, entry] : objects_) {
    if (context == nullptr || entry.context == context) handles.push_back(handle);
  }
  for (; !handles.empty(); handles.pop_back()) destroy(now, handles.back());
}

void Session::close(Time now) { destroy_all_of(now, nullptr); }

Answer Session::handle(const Call& /*call*/, const DescribeDevice& request) {
  require(request.device < adapter_.devices().size(), ENODEV);
  const Device& device = adapter_.devices()[request.device];
  return Answer::of(DescribeDevice::Reply{static_cast<uint64_t>(device.rate.count()),
                                          device.address, adapter_.active_mtu(),
                                          static_cast<uint32_t>(device.interface_index),
                                          adapter_.network().is_up(request.device) ? 1U : 0U});
}

Answer Session::handle(const Call& /*call*/, const OpenDevice& request) {
  require(request.device < adapter_.devices().size(), ENODEV);
  const auto context =
      std::make_shared<Context>(adapter_, adapter_.devices()[request.device], program_);
  return Answer::of(add(*context, context), context->events.reading_end());
}

Answer Session::handle(const Call& /*call*/, const CreateChannel& request) {
  const Context& context = *find<Context>(request.context);
  const auto channel = std::make_shared<Channel>();
  return Answer::of(add(context, channel), channel->events.reading_end());
}

Answer Session::handle(const Call& /*call*/, const CreateDomain& request) {
  Context& context = *find<Context>(request.context);
  return Answer::of(add(context, std::make_shared<Domain>(context)));
}

Answer Session::handle(const Call& /*call*/, const RegisterMemory& request) {
  const auto domain = find<Domain>(request.domain);
  const uint32_t key = next_handle() * kKeyStride;
  return Answer::of(RegisterMemory::Reply{
      add(domain->context, std::make_shared<Region>(domain, request, key)), key});
}

Answer Session::handle(const Call& /*call*/, const CreateAddress& request) {
  const auto domain = find<Domain>(request.domain);
  return Answer::of(
      add(domain->context, std::make_shared<AddressHandle>(domain, request.destination)));
}

Answer Session::handle(const Call& /*call*/, const CreateCq& request) {
  Context& context = *find<Context>(request.context);
  auto channel = find_if_given<Channel>(request.channel);
  require(!channel || objects_.at(request.channel).context == &context);
  return Answer::of(add(context, std::make_shared<CompletionQueue>(
                                     context, next_handle(), std::move(channel), request.entries)));
}

Answer Session::handle(const Call& /*call*/, const ResizeCq& request) {
  find<CompletionQueue>(request.cq)->resize(request.entries);
  return Answer::of(Nothing());
}

Answer Session::handle(const Call& /*call*/, const ArmCq& request) {
  find<CompletionQueue>(request.cq)->arm(request.solicited_only != 0);
  return Answer::of(Nothing());
}

Answer Session::handle(const Call& /*call*/, const PollCq& request) {
  return Answer::of(find<CompletionQueue>(request.cq)->poll(request.most));
}

Answer Session::handle(const Call& /*call*/, const CreateSrq& request) {
  const auto domain = find<Domain>(request.domain);
  require(request.requests > 0);
  return Answer::of(add(
      domain->context,
      std::make_shared<ReceiveQueue>(domain, next_handle(), request.requests, request.segments)));
}

Answer Session::handle(const Call& /*call*/, const ModifySrq& request) {
  return Answer::of(find<ReceiveQueue>(request.srq)->modify(request.mask, request.attributes));
}

Answer Session::handle(const Call& /*call*/, const CreateQp& request) {
  require(request.type == IBV_QPT_RC || request.type == IBV_QPT_UD, EOPNOTSUPP);
  QueuePairParts parts{next_handle(),
                       find<Domain>(request.domain),
                       find<CompletionQueue>(request.send_cq),
                       find<CompletionQueue>(request.receive_cq),
                       find_if_given<ReceiveQueue>(request.srq),
                       request};
  const Context& context = parts.domain->context;
  std::shared_ptr<QueuePair> pair;
  if (request.type == IBV_QPT_RC) {
    pair = std::make_shared<ReliablePair>(std::move(parts));
  } else {
    pair = std::make_shared<DatagramPair>(std::move(parts));
  }
  ++queue_pairs_;
  return Answer::of(CreateQp::Reply{add(context, pair), pair->number()});
}

Answer Session::handle(const Call& call, const ModifyQp& request) {
  find<QueuePair>(request.qp)->modify(call.now, request);
  return Answer::of(Nothing());
}

Answer Session::handle(const Call& /*call*/, const QueryQp& request) {
  return Answer::of(find<QueuePair>(request.qp)->attributes());
}

Answer Session::handle(const Call& call, const PostSend& request) {
  find<QueuePair>(request.qp)
      ->post_send(call.now, request, call.tail,
                  find_if_given<AddressHandle>(request.address).get());
  return Answer::of(Nothing());
}

Answer Session::handle(const Call& /*call*/, const PostReceive& request) {
  if (const auto shared = std::dynamic_pointer_cast<ReceiveQueue>(find<Object>(request.queue))) {
    shared->post(request);
  } else {
    find<QueuePair>(request.queue)->post_receive(request);
  }
  return Answer::of(Nothing());
}

Answer Session::handle(const Call& call, const Destroy& request) {
  require(objects_.contains(request.object));
  const Entry& entry = objects_.at(request.object);
  if (entry.object.get() == entry.context) {
    destroy_all_of(call.now, entry.context);
  } else {
    require(entry.object.use_count() == 1, EBUSY);
    destroy(call.now, request.object);
  }
  return Answer::of(Nothing());
}

}  // namespace weir::verbs
