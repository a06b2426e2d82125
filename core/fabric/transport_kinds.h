#pragma once

#include <memory>

#include "weir/core/transport/transport_store.h"

namespace weir {

// Whether the model has it. If not, only a backend that brings its own can run it.
bool is_built_in(TransportKind kind);
std::unique_ptr<TransportStore> make_transport_store(TransportKind kind, size_t queue_pairs);

}  // namespace weir
