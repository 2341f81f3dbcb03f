// How the virtual driver and runtime tell the user, and the trace, what they could not do.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

namespace gpurr::dry_run {

// False if it has been told before.
inline bool tellOnce(const std::string& message) {
  static auto& told = *new std::pair<std::mutex, std::set<std::string>>;
  const std::scoped_lock lock(told.first);
  if (!told.second.insert(message).second) return false;
  std::fprintf(stderr, "gpurr: %s\n", message.c_str());
  return true;
}

// The trace is then incomplete, so that no gate passes a program that was cut short.
inline void reportLoss(const std::string& message) {
  void* markTrace = tellOnce(message) ? dlsym(RTLD_DEFAULT, "gpurrNoteLoss") : nullptr;
  if (markTrace != nullptr) reinterpret_cast<void (*)(const char*)>(markTrace)(message.c_str());
}

inline void reportUnsupported(const std::string& call) { reportLoss(call + " is not supported on the virtual device"); }

}  // namespace gpurr::dry_run
