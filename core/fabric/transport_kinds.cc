#include "weir/core/fabric/transport_kinds.h"

#include <algorithm>
#include <array>

#include "weir/core/transport/rc/rc_transport.h"
#include "weir/core/transport/uec/uec_transport.h"

namespace weir {
namespace {

struct BuiltInTransport {
  TransportKind kind;
  std::unique_ptr<TransportStore> (*make_store)(size_t queue_pairs);
};

template <class Kind>
std::unique_ptr<TransportStore> make_block(size_t queue_pairs) {
  return std::make_unique<TransportBlock<Kind>>(queue_pairs);
}

// InfiniBand differs from RoCE in its links, and not in its queue pairs.
constexpr std::array kBuiltInTransports{
    BuiltInTransport{TransportKind::roce, make_block<RcTransport>},
    BuiltInTransport{TransportKind::infiniband, make_block<RcTransport>},
    BuiltInTransport{TransportKind::uec, make_block<UecTransport>},
};

}  // namespace

bool is_built_in(TransportKind kind) {
  return std::ranges::count(kBuiltInTransports, kind, &BuiltInTransport::kind) != 0;
}

std::unique_ptr<TransportStore> make_transport_store(TransportKind kind, size_t queue_pairs) {
  WEIR_ASSERT(is_built_in(kind));
  return std::ranges::find(kBuiltInTransports, kind, &BuiltInTransport::kind)
      ->make_store(queue_pairs);
}

}  // namespace weir
