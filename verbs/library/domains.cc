// Protection domains, and the regions and address handles in them.
#include <sys/mman.h>

#include <algorithm>

#include "weir/verbs/library/objects.h"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

namespace weir::verbs::library {
namespace {

// As pinning it would. The device could write even to pages that the program may only read.
bool fault_in(void* address, size_t length, unsigned access) {
  const size_t offset = reinterpret_cast<uintptr_t>(address) % static_cast<size_t>(::getpagesize());
  const int advice =
      (access & IBV_ACCESS_LOCAL_WRITE) != 0 ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  return ::madvise(static_cast<char*>(address) - offset, length + offset, advice) == 0;
}

}  // namespace

Destination destination_of(const ibv_ah_attr& attributes) {
  const ibv_global_route& route = attributes.grh;
  Destination destination{{},
                          route.flow_label,
                          attributes.is_global,
                          attributes.port_num,
                          route.sgid_index,
                          route.hop_limit,
                          route.traffic_class,
                          attributes.sl};
  std::ranges::copy(route.dgid.raw, destination.gid.begin());
  return destination;
}

extern "C" {

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  ibv_pd made{context, 0};
  if (ask(CreateDomain{context_of(context).handle}, made.handle) != 0) return nullptr;
  return &(*allocate<ibv_pd>() = made);
}

int ibv_dealloc_pd(ibv_pd* pd) { return destroy(pd->handle, pd); }

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
  RegisterMemory::Reply made{};
  if (ask(RegisterMemory{reinterpret_cast<uintptr_t>(addr), length, iova, pd->handle, access},
          made) != 0)
    return nullptr;
  if (fault_in(addr, length, access))
    return &(
        *allocate<ibv_mr>() = {pd->context, pd, addr, length, made.handle, made.key, made.key});
  ask(Destroy{made.handle});
  return fail_with<ibv_mr>(EFAULT);
}

ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* addr, size_t length, uint64_t iova, int access) {
  return ibv_reg_mr_iova2(pd, addr, length, iova, static_cast<unsigned>(access));
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, size_t length, int access) {
  return ibv_reg_mr_iova(pd, addr, length, reinterpret_cast<uintptr_t>(addr), access);
}

int ibv_dereg_mr(ibv_mr* mr) { return destroy(mr->handle, mr); }

// The device reaches memory by its address, so copy-on-write does it no harm.
int ibv_fork_init() { return 0; }
ibv_fork_status ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }
int ibv_dontfork_range(void* /*base*/, size_t /*size*/) { return 0; }
int ibv_dofork_range(void* /*base*/, size_t /*size*/) { return 0; }

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  ibv_ah made{pd->context, pd, 0};
  if (ask(CreateAddress{pd->handle, destination_of(*attr)}, made.handle) != 0) return nullptr;
  return &(*allocate<ibv_ah>() = made);
}

int ibv_destroy_ah(ibv_ah* ah) { return destroy(ah->handle, ah); }

int ibv_init_ah_from_wc(ibv_context* /*context*/, uint8_t port_num, ibv_wc* wc, ibv_grh* grh,
                        ibv_ah_attr* ah_attr) {
  // Where the IPv4 header, which ends a GRH, has these.
  constexpr size_t kTos = 21;
  constexpr size_t kSource = 32;
  if ((wc->wc_flags & IBV_WC_GRH) == 0) {
    errno = EINVAL;
    return -1;
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(grh);
  *ah_attr = {};
  ah_attr->is_global = 1;
  ah_attr->port_num = port_num;
  ah_attr->grh.hop_limit = UINT8_MAX;
  ah_attr->grh.traffic_class = bytes[kTos];
  uint8_t* gid = ah_attr->grh.dgid.raw;
  gid[10] = gid[11] = 0xff;
  std::copy_n(bytes + kSource, 4, gid + 12);
  return 0;
}

ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* wc, ibv_grh* grh, uint8_t port_num) {
  ibv_ah_attr attributes{};
  if (ibv_init_ah_from_wc(pd->context, port_num, wc, grh, &attributes) != 0) return nullptr;
  return ibv_create_ah(pd, &attributes);
}

}  // extern "C"

}  // namespace weir::verbs::library
