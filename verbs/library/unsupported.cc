// What the device cannot do fails with EOPNOTSUPP, in the way that its manual page gives. Most of
// it is here only because libmlx5, libefa and librdmacm will not load without it.
//
// None reads its arguments, so they share a few bodies by way of the assembler's names.
#include <cerrno>

namespace weir::verbs::library {

extern "C" {

[[gnu::visibility("hidden")]] int weir_returns_error() noexcept { return errno = EOPNOTSUPP; }

[[gnu::visibility("hidden")]] int weir_returns_minus_one() noexcept {
  errno = EOPNOTSUPP;
  return -1;
}

[[gnu::visibility("hidden")]] void* weir_returns_null() noexcept {
  errno = EOPNOTSUPP;
  return nullptr;
}

[[gnu::visibility("hidden")]] void weir_does_nothing() noexcept {}

bool verbs_allow_disassociate_destroy = false;

#define WEIR_STUB(name, body) \
  [[gnu::alias(#body), gnu::nothrow]] decltype(body) weir_stub_##name __asm__(#name)
#define WEIR_ERROR(name) WEIR_STUB(name, weir_returns_error)
#define WEIR_MINUS_ONE(name) WEIR_STUB(name, weir_returns_minus_one)
#define WEIR_NULL(name) WEIR_STUB(name, weir_returns_null)
#define WEIR_NOTHING(name) WEIR_STUB(name, weir_does_nothing)
#define WEIR_COMMAND(name) WEIR_ERROR(ibv_cmd_##name)

// clang-format off
WEIR_ERROR(ibv_attach_mcast); WEIR_ERROR(ibv_detach_mcast);
WEIR_ERROR(ibv_query_ece); WEIR_ERROR(ibv_set_ece);
WEIR_MINUS_ONE(ibv_rereg_mr);  // IBV_REREG_MR_ERR_INPUT: the old region stands
WEIR_MINUS_ONE(ibv_resolve_eth_l2_from_gid);
WEIR_NULL(ibv_import_device); WEIR_NULL(ibv_import_dm); WEIR_NULL(ibv_import_mr);
WEIR_NULL(ibv_import_pd); WEIR_NULL(ibv_qp_to_qp_ex); WEIR_NULL(ibv_reg_dmabuf_mr);
// Nothing can have been imported, and the kernel has given no attributes to copy.
WEIR_NOTHING(ibv_unimport_dm); WEIR_NOTHING(ibv_unimport_mr); WEIR_NOTHING(ibv_unimport_pd);
WEIR_NOTHING(ibv_copy_ah_attr_from_kern); WEIR_NOTHING(ibv_copy_path_rec_from_kern);
WEIR_NOTHING(ibv_copy_path_rec_to_kern); WEIR_NOTHING(ibv_copy_qp_attr_from_kern);

// Providers register as they load, and are never given a device.
WEIR_NOTHING(verbs_register_driver_34); WEIR_NOTHING(verbs_set_ops); WEIR_NOTHING(verbs_init_cq);
WEIR_NOTHING(verbs_uninit_context); WEIR_NOTHING(__verbs_log);
WEIR_NULL(_verbs_init_and_alloc_context); WEIR_NULL(verbs_open_device);
WEIR_ERROR(execute_ioctl); WEIR_ERROR(__ioctl_final_num_attrs);
WEIR_MINUS_ONE(ibv_read_ibdev_sysfs_file);
WEIR_COMMAND(advise_mr); WEIR_COMMAND(alloc_dm); WEIR_COMMAND(alloc_mw); WEIR_COMMAND(alloc_pd);
WEIR_COMMAND(attach_mcast); WEIR_COMMAND(close_xrcd); WEIR_COMMAND(create_ah);
WEIR_COMMAND(create_counters); WEIR_COMMAND(create_cq); WEIR_COMMAND(create_cq_ex);
WEIR_COMMAND(create_flow); WEIR_COMMAND(create_flow_action_esp); WEIR_COMMAND(create_qp);
WEIR_COMMAND(create_qp_ex); WEIR_COMMAND(create_qp_ex2); WEIR_COMMAND(create_rwq_ind_table);
WEIR_COMMAND(create_srq); WEIR_COMMAND(create_srq_ex); WEIR_COMMAND(create_wq);
WEIR_COMMAND(dealloc_mw); WEIR_COMMAND(dealloc_pd); WEIR_COMMAND(dereg_mr);
WEIR_COMMAND(destroy_ah); WEIR_COMMAND(destroy_counters); WEIR_COMMAND(destroy_cq);
WEIR_COMMAND(destroy_flow); WEIR_COMMAND(destroy_flow_action); WEIR_COMMAND(destroy_qp);
WEIR_COMMAND(destroy_rwq_ind_table); WEIR_COMMAND(destroy_srq); WEIR_COMMAND(destroy_wq);
WEIR_COMMAND(detach_mcast); WEIR_COMMAND(free_dm); WEIR_COMMAND(get_context);
WEIR_COMMAND(modify_cq); WEIR_COMMAND(modify_flow_action_esp); WEIR_COMMAND(modify_qp);
WEIR_COMMAND(modify_qp_ex); WEIR_COMMAND(modify_srq); WEIR_COMMAND(modify_wq);
WEIR_COMMAND(open_qp); WEIR_COMMAND(open_xrcd); WEIR_COMMAND(poll_cq); WEIR_COMMAND(post_recv);
WEIR_COMMAND(post_send); WEIR_COMMAND(post_srq_recv); WEIR_COMMAND(query_context);
WEIR_COMMAND(query_device_any); WEIR_COMMAND(query_mr); WEIR_COMMAND(query_port);
WEIR_COMMAND(query_qp); WEIR_COMMAND(query_srq); WEIR_COMMAND(read_counters);
WEIR_COMMAND(reg_dm_mr); WEIR_COMMAND(reg_dmabuf_mr); WEIR_COMMAND(reg_mr);
WEIR_COMMAND(req_notify_cq); WEIR_COMMAND(rereg_mr); WEIR_COMMAND(resize_cq);
// clang-format on

}  // extern "C"

}  // namespace weir::verbs::library
