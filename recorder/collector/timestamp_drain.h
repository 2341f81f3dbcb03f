// Takes the GPU's timestamps out of the channel as they appear, which frees their slots.
#pragma once

#include "recorder/channel/channel.h"
#include "traces/model/record.h"

namespace gpurr::inline recorder {

class TimestampDrain {
 public:
  // An operation ends with its last launch descriptor (QMD). Returns whether that will write a timestamp.
  bool expect(OperationId operation, std::span<const message::Qmd> qmds);
  void expect(OperationId operation, message::TimestampSlot slot);
  using Take = std::function<std::optional<Nanoseconds>(message::TimestampSlot)>;
  void collect(Completions& into, const Take& take);
  uint64_t stillExpected() const;

 private:
  struct Expected {
    message::TimestampSlot slot{};
    std::optional<OperationId> ends;
  };

  std::vector<Expected> expected_;
};

}  // namespace gpurr::inline recorder
