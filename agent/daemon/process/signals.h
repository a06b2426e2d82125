#pragma once

#include <cstdint>

namespace weir::agent {

enum class SignalAction : uint8_t { none, reload, stop };

// From here on signals wait for poll_signals(), so that none cuts a change short.
void block_signals();
SignalAction poll_signals();

}  // namespace weir::agent
