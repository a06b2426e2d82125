#pragma once

#include <arpa/inet.h>
#include <infiniband/verbs.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace weir::test {

// A reliable connection of the first RDMA device, by way of libibverbs, with one buffer that its
// peer may write and read.
class VerbsQueuePair {
 public:
  // What its peer must know.
  struct Card {
    uint64_t buffer;
    uint32_t key;
    uint32_t address;
    uint32_t number;
  };

  explicit VerbsQueuePair(size_t size) : buffer(size) {
    ibv_device** devices = own(ibv_get_device_list(nullptr), ibv_free_device_list);
    ibv_context* device = own(ibv_open_device(need(devices[0])), ibv_close_device);
    ibv_pd* domain = own(ibv_alloc_pd(device), ibv_dealloc_pd);
    region_ = own(ibv_reg_mr(domain, buffer.data(), size, kAccess), ibv_dereg_mr);
    completions_ = own(ibv_create_cq(device, 8, nullptr, nullptr, 0), ibv_destroy_cq);
    ibv_qp_init_attr shape{.send_cq = completions_,
                           .recv_cq = completions_,
                           .cap = {4, 4, 1, 1},
                           .qp_type = IBV_QPT_RC,
                           .sq_sig_all = 1};
    qp_ = own(ibv_create_qp(domain, &shape), ibv_destroy_qp);
  }
  VerbsQueuePair(const VerbsQueuePair&) = delete;
  VerbsQueuePair& operator=(const VerbsQueuePair&) = delete;
  ~VerbsQueuePair() {
    while (!owned_.empty()) owned_.pop_back();
  }

  Card card() const {
    ibv_gid gid{};
    succeed(ibv_query_gid(qp_->context, 1, kIpv4Gid, &gid), "read a GID");
    return {reinterpret_cast<uintptr_t>(buffer.data()), region_->rkey,
            static_cast<uint32_t>(be64toh(gid.global.interface_id)), qp_->qp_num};
  }

  void connect(const Card& peer, uint32_t first_psn, uint8_t timeout) {
    peer_ = peer;
    ibv_qp_attr settings{.path_mtu = IBV_MTU_1024,
                         .rq_psn = first_psn,
                         .sq_psn = first_psn,
                         .dest_qp_num = peer.number,
                         .qp_access_flags = kAccess,
                         .ah_attr = {.grh = {.sgid_index = kIpv4Gid, .hop_limit = 64},
                                     .is_global = 1,
                                     .port_num = 1},
                         .max_rd_atomic = 1,
                         .max_dest_rd_atomic = 1,
                         .port_num = 1,
                         .timeout = timeout,
                         .retry_cnt = 7};
    settings.ah_attr.grh.dgid.global.interface_id = htobe64(0xffffULL << 32U | peer.address);
    const auto advance = [&](ibv_qp_state state, int given) {
      settings.qp_state = state;
      succeed(ibv_modify_qp(qp_, &settings, IBV_QP_STATE | given), "connect a queue pair");
    };
    advance(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    advance(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    advance(IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                             IBV_QP_MAX_QP_RD_ATOMIC);
  }

  // The offset is the same in both buffers.
  void post(ibv_wr_opcode opcode, size_t offset, uint32_t size) {
    ibv_sge part{card().buffer + offset, size, region_->lkey};
    ibv_send_wr request{.sg_list = &part, .num_sge = 1, .opcode = opcode};
    request.wr.rdma = {peer_.buffer + offset, peer_.key};
    ibv_send_wr* refused = nullptr;
    succeed(ibv_post_send(qp_, &request, &refused), "post a request");
  }

  void post_receive(size_t offset, uint32_t size) {
    ibv_sge part{card().buffer + offset, size, region_->lkey};
    ibv_recv_wr request{.sg_list = &part, .num_sge = 1};
    ibv_recv_wr* refused = nullptr;
    succeed(ibv_post_recv(qp_, &request, &refused), "post a receive");
  }

  // Whether there was one. Throws if it tells of a failure.
  bool take_completion() {
    ibv_wc completion{};
    if (ibv_poll_cq(completions_, 1, &completion) == 0) return false;
    if (completion.status != IBV_WC_SUCCESS)
      throw std::runtime_error(ibv_wc_status_str(completion.status));
    return true;
  }

  std::vector<uint8_t> buffer;

 private:
  static constexpr int kAccess =
      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  static constexpr int kIpv4Gid = 1;  // Soft-RoCE's 0 is of the MAC address

  static void succeed(int error, const char* doing) {
    if (error != 0) throw std::system_error(error, std::generic_category(), doing);
  }
  template <class T>
  static T* need(T* object) {
    succeed(object == nullptr ? ENODEV : 0, "set up RDMA");
    return object;
  }
  template <class T, class Release>
  T* own(T* object, Release release) {
    owned_.emplace_back(need(object), release);
    return object;
  }

  std::vector<std::shared_ptr<void>> owned_;
  ibv_mr* region_;
  ibv_cq* completions_;
  ibv_qp* qp_;
  Card peer_{};
};

}  // namespace weir::test
