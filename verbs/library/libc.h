// For the functions of libc that this library stands in front of.
#pragma once

#include <dlfcn.h>

#include <atomic>

// libc's own. It is looked up at its first use, which may come before any constructor has run.
#define WEIR_LIBC(name)                                       \
  ([] {                                                       \
    static std::atomic<void*> found = nullptr;                \
    if (found == nullptr) found = ::dlsym(RTLD_NEXT, #name);  \
    return reinterpret_cast<decltype(&::name)>(found.load()); \
  }())
