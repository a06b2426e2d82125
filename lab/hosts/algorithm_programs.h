#pragma once

#include "weir/bpf/cc/sender.h"
#include "weir/lab/hosts/algorithm_object.h"

namespace weir::lab {

// The programs of bpf/algorithm.bpf.c, loaded beside one set of host programs. A queue pair has the
// same slot in both.
class AlgorithmPrograms {
 public:
  using Slot = agent::HostPrograms::Slot;

  AlgorithmPrograms(const AlgorithmObject& code, const agent::HostPrograms& host);

  // After the host programs have been attached.
  void attach(int interface_index) const;
  // Afresh, for a queue pair whose PSNs do not start at 0.
  void start(Slot slot, uint32_t first_psn) {
    senders_[slot] = {};
    senders_[slot].acked_end = senders_[slot].sent_end = first_psn;
  }
  // Its state stays.
  void set_up(Slot slot, const weir_sender_setup& setup) { senders_[slot].setup = setup; }
  void run_timer(Slot slot) const { agent::prompt(timer_fd_, slot); }
  const weir_sender& operator[](Slot slot) const { return senders_[slot]; }
  int program_fd(weir_direction direction) const;

 private:
  int find_program(const char* name) const;

  AlgorithmObject::Loaded object_;
  agent::Mapping<weir_sender> senders_;
  int timer_fd_;
};

}  // namespace weir::lab
