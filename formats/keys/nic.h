// The keys of `nic`.
#pragma once

#include "weir/core/config/nic_profile.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

// clang-format off
struct NicKeys : Section {
  NicKeys() : Section("nic", "A [model of RoCE NIC](nics.md), and changes to it") {}

  Row model{this, "model", one_of(names_in(nic_models())),
      derived("`connectx-5`; `connectx-3` if a class has `dcqcn: paper`; `ideal` under "
              "`calibration: ideal`"),
      "The model of NIC, which gives the other keys their defaults"};
  Key<CnpLimit> cnp_limit{this, "cnp_limit", {"queue-pair", "address", "port"},
      derived("The model's"),
      "Whether `cnp_interval` limits the CNPs of each queue pair, each address or the whole port"};
  Key<bool> cnp_on_loss{this, "cnp_on_loss", {}, derived("The model's"),
      "Whether a CNP goes with each NAK"};
  Key<Time> nak_delay{this, "nak_delay", {Time(), 1_s}, derived("The model's"),
      "The time from a packet that reveals a loss to the NAK"};
  Key<Time> resend_delay{this, "resend_delay", {Time(), 1_s}, derived("The model's"),
      "The time from a NAK to the first retransmitted packet"};
  AutoKey<Time> adaptive_timeout{this, "adaptive_timeout", {1_us, 10_s, "none"},
      derived("The model's"),
      "The first retransmission timeout in a lossy class. It doubles up to the transport's "
      "timeout"};
  Key<bool> slow_restart{this, "slow_restart", {}, derived("The model's"),
      "Whether a timeout or a repeated loss [halves the rate](nics.md#lossy-classes) in a lossy "
      "class"};
  Key<double> hyper_scale{this, "hyper_scale", {0.001, 100}, derived("The model's"),
      "Multiplies DCQCN's `hyper_step`, and so the speed of a long recovery"};
  Key<bool> jitter{this, "jitter", {}, derived("The model's"),
      "Whether the NIC adds [timing noise](nics.md#jitter). Without it, senders can lock into "
      "step with a full queue or a CNP timer"};
};
// clang-format on

}  // namespace weir::formats::keys
