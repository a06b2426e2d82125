#pragma once

#include <array>
#include <cstdint>

namespace weir::verbs {

// Of the statuses that the device gives. People search for these words, so they are those that the
// real library prints.
constexpr const char* name_of_status(uint32_t status) {
  constexpr std::array kNames{"success",
                              "local length error",
                              "local QP operation error",
                              "local EE context operation error",
                              "local protection error",
                              "Work Request Flushed Error",
                              "memory management operation error",
                              "bad response error",
                              "local access error",
                              "remote invalid request error",
                              "remote access error",
                              "remote operation error",
                              "transport retry counter exceeded",
                              "RNR retry counter exceeded"};
  return status < kNames.size() ? kNames[status] : "unknown";
}

}  // namespace weir::verbs
