#include "weir/core/engine/channel.h"

#include "weir/core/engine/engine.h"

namespace weir {

void Channel::connect(Scheduler& receiver, uint32_t port, Time delay) {
  receiver_ = &receiver;
  port_ = port;
  sender_.engine_.limit_lookahead(delay);
}

}  // namespace weir
