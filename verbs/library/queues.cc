// Queue pairs and shared receive queues.
#include <algorithm>

#include "weir/verbs/library/objects.h"
#include "weir/verbs/library/virtual_time.h"

namespace weir::verbs::library {
namespace {

struct OwnQp {
  ibv_qp qp;
  Listed listed;
  ibv_qp_init_attr shape;
};

struct OwnSrq {
  ibv_srq srq;
  Listed listed;
};

// Calls `pair(theirs, ours)` for each plain attribute, so that setting and reading cannot disagree.
template <class Theirs, class Ours, class Pair>
void for_each_attribute(Theirs& theirs, Ours& ours, Pair pair) {
  pair(theirs.qp_state, ours.state);
  pair(theirs.cur_qp_state, ours.current_state);
  pair(theirs.path_mtu, ours.path_mtu);
  pair(theirs.qkey, ours.queue_key);
  pair(theirs.rq_psn, ours.receive_psn);
  pair(theirs.sq_psn, ours.send_psn);
  pair(theirs.dest_qp_num, ours.peer_qp);
  pair(theirs.qp_access_flags, ours.access);
  pair(theirs.pkey_index, ours.pkey_index);
  pair(theirs.max_rd_atomic, ours.reads_at_once);
  pair(theirs.max_dest_rd_atomic, ours.peer_reads_at_once);
  pair(theirs.min_rnr_timer, ours.rnr_timer);
  pair(theirs.port_num, ours.port);
  pair(theirs.timeout, ours.timeout);
  pair(theirs.retry_cnt, ours.retries);
  pair(theirs.rnr_retry, ours.rnr_retries);
}

ibv_ah_attr attributes_of(const Destination& destination) {
  ibv_ah_attr attributes{};
  attributes.grh = {{},
                    destination.flow_label,
                    destination.gid_index,
                    destination.hop_limit,
                    destination.traffic_class};
  std::ranges::copy(destination.gid, attributes.grh.dgid.raw);
  attributes.sl = destination.service_level;
  attributes.is_global = destination.is_global;
  attributes.port_num = destination.port;
  return attributes;
}

// The device refuses a count that is too large.
template <class Post, class WorkRequest>
void copy_segments(const WorkRequest& request, Post& post) {
  post.segment_count = static_cast<uint32_t>(request.num_sge);
  for (uint32_t i = 0; post.segment_count <= kMostSegments && i < post.segment_count; ++i)
    post.segments[i] = {request.sg_list[i].addr, request.sg_list[i].length,
                        request.sg_list[i].lkey};
}

// Empty if there is too much, which the device refuses.
std::span<const std::byte> gather(const PostSend& post, std::span<std::byte> room) {
  size_t size = 0;
  for (const Segment& segment : post.segments) {
    if (segment.length == 0) continue;
    if (segment.length > room.size() - size) return {};
    // NOLINTNEXTLINE(*-int-to-ptr)
    std::memcpy(&room[size], reinterpret_cast<const void*>(segment.address), segment.length);
    size += segment.length;
  }
  return room.first(size);
}

int post_one_send(const ibv_qp& qp, const ibv_send_wr& request) {
  PostSend post{};
  post.id = request.wr_id;
  post.qp = qp.handle;
  post.opcode = request.opcode;
  post.flags = request.send_flags;
  post.immediate = request.imm_data;
  if (qp.qp_type == IBV_QPT_UD) {
    post.address = request.wr.ud.ah == nullptr ? 0 : request.wr.ud.ah->handle;
    post.remote_qp = request.wr.ud.remote_qpn;
    post.remote_key = request.wr.ud.remote_qkey;
  } else {
    post.remote_address = request.wr.rdma.remote_addr;
    post.remote_key = request.wr.rdma.rkey;
  }
  copy_segments(request, post);
  if ((request.send_flags & IBV_SEND_INLINE) == 0) return ask(post);
  std::array<std::byte, kMostInlineBytes> room;
  return ask(post, {.tail = gather(post, room)});
}

int post_receives_to(Handle queue, ibv_recv_wr* requests, ibv_recv_wr** refused) {
  for (ibv_recv_wr* request = requests; request != nullptr; request = request->next) {
    PostReceive post{request->wr_id, queue, 0, {}};
    copy_segments(*request, post);
    if (const int error = ask(post); error != 0) {
      *refused = request;
      return error;
    }
  }
  return 0;
}

}  // namespace

int post_sends(ibv_qp* qp, ibv_send_wr* requests, ibv_send_wr** refused) {
  catch_up();
  note_progress();
  for (ibv_send_wr* request = requests; request != nullptr; request = request->next) {
    if (const int error = post_one_send(*qp, *request); error != 0) {
      *refused = request;
      return error;
    }
  }
  return 0;
}

int post_receives(ibv_qp* qp, ibv_recv_wr* requests, ibv_recv_wr** refused) {
  return post_receives_to(qp->handle, requests, refused);
}

int post_shared_receives(ibv_srq* srq, ibv_recv_wr* requests, ibv_recv_wr** refused) {
  return post_receives_to(srq->handle, requests, refused);
}

extern "C" {

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  ibv_qp_init_attr& shape = *qp_init_attr;
  if (shape.send_cq == nullptr || shape.recv_cq == nullptr) return fail_with<ibv_qp>(EINVAL);
  // Programs use what they are given, and every NIC has room for this much.
  constexpr uint32_t kLeastInlineBytes = 64;
  ibv_qp_cap given = shape.cap;
  given.max_inline_data = std::max(given.max_inline_data, kLeastInlineBytes);
  given.max_send_sge = std::max(given.max_send_sge, 1U);
  given.max_recv_sge = shape.srq != nullptr ? 0 : std::max(given.max_recv_sge, 1U);
  if (shape.srq != nullptr) given.max_recv_wr = 0;
  CreateQp::Reply made{};
  if (ask(CreateQp{pd->handle, shape.send_cq->handle, shape.recv_cq->handle,
                   shape.srq == nullptr ? 0 : shape.srq->handle, shape.qp_type,
                   shape.sq_sig_all != 0 ? 1U : 0U, given},
          made) != 0)
    return nullptr;
  shape.cap = given;
  OwnQp& own = *allocate<OwnQp>();
  own.shape = shape;
  ibv_qp& qp = own.qp;
  qp.context = pd->context;
  qp.qp_context = shape.qp_context;
  qp.pd = pd;
  qp.send_cq = shape.send_cq;
  qp.recv_cq = shape.recv_cq;
  qp.srq = shape.srq;
  qp.handle = made.handle;
  qp.qp_num = made.number;
  qp.qp_type = shape.qp_type;
  list_object(pd->context, own.listed, made.handle, &own);
  return &qp;
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  ModifyQp request{qp->handle, static_cast<uint32_t>(attr_mask), {}};
  for_each_attribute(*attr, request.attributes, [](const auto& theirs, auto& ours) {
    static_assert(sizeof(theirs) == sizeof(ours));
    std::memcpy(&ours, &theirs, sizeof(ours));
  });
  request.attributes.destination = destination_of(attr->ah_attr);
  const int error = ask(request);
  if (error == 0 && (attr_mask & IBV_QP_STATE) != 0) qp->state = attr->qp_state;
  return error;
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int /*attr_mask*/, ibv_qp_init_attr* init_attr) {
  QpAttributes present{};
  if (const int error = ask(QueryQp{qp->handle}, present); error != 0) return error;
  *attr = {};
  for_each_attribute(*attr, present, [](auto& theirs, const auto& ours) {
    std::memcpy(&theirs, &ours, sizeof(theirs));
  });
  attr->ah_attr = attributes_of(present.destination);
  *init_attr = reinterpret_cast<OwnQp*>(qp)->shape;
  attr->cap = init_attr->cap;
  qp->state = attr->qp_state;
  return 0;
}

int ibv_destroy_qp(ibv_qp* qp) {
  return destroy_listed(qp->context, reinterpret_cast<OwnQp*>(qp)->listed);
}

// 1 would promise that a program may poll the last byte of a message in place of its completion.
int ibv_query_qp_data_in_order(ibv_qp* /*qp*/, ibv_wr_opcode /*op*/, uint32_t /*flags*/) {
  return 0;
}

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* srq_init_attr) {
  Handle handle = 0;
  if (ask(CreateSrq{pd->handle, srq_init_attr->attr.max_wr, srq_init_attr->attr.max_sge}, handle) !=
      0)
    return nullptr;
  OwnSrq& own = *allocate<OwnSrq>();
  own.srq.context = pd->context;
  own.srq.srq_context = srq_init_attr->srq_context;
  own.srq.pd = pd;
  own.srq.handle = handle;
  list_object(pd->context, own.listed, handle, &own);
  return &own.srq;
}

int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* srq_attr, int srq_attr_mask) {
  return ask(ModifySrq{srq->handle, static_cast<uint32_t>(srq_attr_mask), *srq_attr}, *srq_attr);
}

int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* srq_attr) {
  return ask(ModifySrq{srq->handle, 0, {}}, *srq_attr);
}

int ibv_destroy_srq(ibv_srq* srq) {
  return destroy_listed(srq->context, reinterpret_cast<OwnSrq*>(srq)->listed);
}

}  // extern "C"

}  // namespace weir::verbs::library
