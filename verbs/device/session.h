#pragma once

#include <cstring>

#include "weir/verbs/device/queue_pair.h"

namespace weir::verbs {

struct Decoded {
  Request request;
  std::span<const uint8_t> tail;
};

// Nothing if it is no request.
std::optional<Decoded> decode_request(std::span<const uint8_t> message);

struct Answer {
  int32_t error = 0;
  std::vector<uint8_t> reply{};
  int descriptor = -1;  // which stays the device's

  template <class Reply>
  static Answer of(const Reply& reply, int descriptor = -1) {
    Answer answer{0, std::vector<uint8_t>(sizeof(reply)), descriptor};
    if constexpr (!std::is_empty_v<Reply>) std::memcpy(answer.reply.data(), &reply, sizeof(reply));
    return answer;
  }
};

// One program's objects on the devices of its host.
class Session : Immovable {
 public:
  Session(Adapter& adapter, Program program) : adapter_(adapter), program_(std::move(program)) {}
  ~Session() { close(last_call_); }

  Answer answer(Time now, const Decoded& decoded);
  // Destroys all that it has, as the end of its process does.
  void close(Time now);
  bool has_queue_pairs() const { return queue_pairs_ > 0; }

 private:
  struct Entry {
    std::shared_ptr<Object> object;
    const Context* context;
  };
  struct Call {
    Time now;
    std::span<const uint8_t> tail;
  };

  // Throws Refusal if it is not of that kind.
  template <class Kind>
  std::shared_ptr<Kind> find(Handle handle) const;
  template <class Kind>
  std::shared_ptr<Kind> find_if_given(Handle handle) const {
    return handle == 0 ? nullptr : find<Kind>(handle);
  }
  // That the next object will have.
  Handle next_handle() const;
  Handle add(const Context& context, std::shared_ptr<Object> object);
  void destroy(Time now, Handle handle);
  // With null, those of all.
  void destroy_all_of(Time now, const Context* context);

  Answer handle(const Call& call, const DescribeDevice& request);
  Answer handle(const Call& call, const OpenDevice& request);
  Answer handle(const Call& call, const CreateChannel& request);
  Answer handle(const Call& call, const CreateDomain& request);
  Answer handle(const Call& call, const RegisterMemory& request);
  Answer handle(const Call& call, const CreateAddress& request);
  Answer handle(const Call& call, const CreateCq& request);
  Answer handle(const Call& call, const ResizeCq& request);
  Answer handle(const Call& call, const ArmCq& request);
  Answer handle(const Call& call, const PollCq& request);
  Answer handle(const Call& call, const CreateSrq& request);
  Answer handle(const Call& call, const ModifySrq& request);
  Answer handle(const Call& call, const CreateQp& request);
  Answer handle(const Call& call, const ModifyQp& request);
  Answer handle(const Call& call, const QueryQp& request);
  Answer handle(const Call& call, const PostSend& request);
  Answer handle(const Call& call, const PostReceive& request);
  Answer handle(const Call& call, const Destroy& request);
  // Those that are the server's.
  template <class Other>
  Answer handle(const Call& /*call*/, const Other& /*request*/) {
    throw Refusal{EPROTO};
  }

  Adapter& adapter_;
  Program program_;
  std::map<Handle, Entry> objects_;
  Handle last_handle_ = 0;
  size_t queue_pairs_ = 0;
  Time last_call_;
};

}  // namespace weir::verbs
