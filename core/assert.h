// Checks of Weir's own invariants. They are in every build: a wrong figure costs more than they do.
#pragma once

namespace weir {

// Throws RunError.
[[noreturn, gnu::cold]] void fail_assertion(const char* condition, const char* function);

}  // namespace weir

#define WEIR_ASSERT(condition)                       \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::weir::fail_assertion(#condition, __PRETTY_FUNCTION__))
