// What the collector remembers of a process between windows, to write it into a trace when a window uses it.
#pragma once

#include <map>
#include <unordered_map>

#include "recorder/channel/messages.h"
#include "traces/model/record.h"

namespace gpurr::inline recorder {

struct ProcessState {
  using Serial = message::Serial;

  struct LoadedModule {
    std::shared_ptr<const Bytes> image;  // shared, since the state is copied for traces that are built later
    Module described;                    // but for its image
  };
  struct SeenFunction {
    Serial module{};
    Function function;
  };

  std::unordered_map<Serial, Bytes> imagesArriving;
  std::unordered_map<Serial, LoadedModule> modules;
  std::unordered_map<Serial, SeenFunction> functions;
  std::unordered_map<Serial, Stream> streams;
  std::unordered_map<Serial, Range> openRanges;  // with times on the host's own clock
  std::map<uint32_t, uint64_t> limits;
  std::map<std::string, uint64_t, std::less<>> lastingLosses;

  // Ignores messages that only concern a window.
  void update(const message::Any& any);
};

}  // namespace gpurr::inline recorder
