#pragma once

#include <dlfcn.h>

#include <cstdlib>

// For shims: the definition that this one hides, as in `NEXT(fsync)(fd)`.
#define NEXT(function)                                                                        \
  ([] {                                                                                       \
    static auto* next = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return next;                                                                              \
  }())

inline long environment_number(const char* name, long fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : fallback;
}
