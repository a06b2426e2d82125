// A device's counters, by the names that mlx5 has in hw_counters.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::verbs {

struct HardwareCounters {
  uint64_t duplicate_request = 0;
  uint64_t implied_nak_seq_err = 0;
  uint64_t local_ack_timeout_err = 0;
  uint64_t np_cnp_sent = 0;
  uint64_t np_ecn_marked_roce_packets = 0;
  uint64_t out_of_buffer = 0;
  uint64_t out_of_sequence = 0;
  uint64_t packet_seq_err = 0;
  uint64_t req_cqe_error = 0;
  uint64_t req_cqe_flush_error = 0;
  uint64_t req_remote_access_errors = 0;
  uint64_t req_remote_invalid_request = 0;
  uint64_t resp_cqe_error = 0;
  uint64_t resp_cqe_flush_error = 0;
  uint64_t resp_local_length_error = 0;
  uint64_t resp_remote_access_errors = 0;
  uint64_t rnr_nak_retry_err = 0;
  uint64_t roce_adp_retrans = 0;
  uint64_t rp_cnp_handled = 0;
  uint64_t rp_cnp_ignored = 0;
  uint64_t rx_read_requests = 0;
  uint64_t rx_write_requests = 0;
};

struct CounterName {
  std::string_view name;
  uint64_t HardwareCounters::*count;
};

#define WEIR_COUNTER(name) \
  CounterName { #name, &HardwareCounters::name }
inline constexpr std::array kCounterNames{
    WEIR_COUNTER(duplicate_request),
    WEIR_COUNTER(implied_nak_seq_err),
    WEIR_COUNTER(local_ack_timeout_err),
    WEIR_COUNTER(np_cnp_sent),
    WEIR_COUNTER(np_ecn_marked_roce_packets),
    WEIR_COUNTER(out_of_buffer),
    WEIR_COUNTER(out_of_sequence),
    WEIR_COUNTER(packet_seq_err),
    WEIR_COUNTER(req_cqe_error),
    WEIR_COUNTER(req_cqe_flush_error),
    WEIR_COUNTER(req_remote_access_errors),
    WEIR_COUNTER(req_remote_invalid_request),
    WEIR_COUNTER(resp_cqe_error),
    WEIR_COUNTER(resp_cqe_flush_error),
    WEIR_COUNTER(resp_local_length_error),
    WEIR_COUNTER(resp_remote_access_errors),
    WEIR_COUNTER(rnr_nak_retry_err),
    WEIR_COUNTER(roce_adp_retrans),
    WEIR_COUNTER(rp_cnp_handled),
    WEIR_COUNTER(rp_cnp_ignored),
    WEIR_COUNTER(rx_read_requests),
    WEIR_COUNTER(rx_write_requests),
};
#undef WEIR_COUNTER

}  // namespace weir::verbs
