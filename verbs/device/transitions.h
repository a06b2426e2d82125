// The states that a queue pair may go between, and the attributes that each step takes.
#pragma once

#include "weir/verbs/protocol.h"

namespace weir::verbs {

// The attributes after ibv_modify_qp(). Throws Refusal.
QpAttributes after_transition(ibv_qp_type type, QpAttributes present, const ModifyQp& request,
                              ibv_mtu largest_mtu);

}  // namespace weir::verbs
