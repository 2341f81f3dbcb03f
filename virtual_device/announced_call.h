// Tells the subscriber of a call's beginning and end, if it has asked for that.
#pragma once

#include <algorithm>

#include "driver/call_callback.h"
#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {

class AnnouncedCall : Immovable {
 public:
  // Some calls are made of others, and only the program's own counts.
  AnnouncedCall(int id, const void* parameters)
      : arguments_{.parameters = parameters, .id = static_cast<uint32_t>(id)} {
    if (depth++ == 0) announce();
  }
  ~AnnouncedCall() {
    arguments_.isEnd = 1;
    if (--depth == 0) announce();
  }

 private:
  void announce() const {
    serve([&](Gpu& gpu) {
      const std::optional<Gpu::Subscriber>& subscriber = gpu.subscriber();
      const auto id = static_cast<int>(arguments_.id);
      if (!subscriber || std::ranges::count(subscriber->followedCalls, id) == 0) return;
      subscriber->function(subscriber->user, call_callback::kDomain, id,
                           reinterpret_cast<const qmd_callback::Arguments*>(&arguments_));
    });
  }

  static inline thread_local int depth = 0;
  call_callback::Arguments arguments_;
};

}  // namespace gpurr::virtual_device
