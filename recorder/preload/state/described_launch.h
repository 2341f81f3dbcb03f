// A launch as the trace needs it, with nothing left pointing into the program's memory.
#pragma once

#include "recorder/preload/state/code_registry.h"

namespace gpurr::inline recorder {

class DescribedLaunch {
 public:
  // Reuses the memory of the launch that this described before.
  void describe(const std::shared_ptr<const KnownFunction>& function, const CUlaunchConfig& config,
                void* const* arguments, void* const* extra);

  const KnownFunction& function() const { return *function_; }
  ByteView arguments() const { return arguments_; }
  // For a graph's node, whose attributes stay when its other parameters are set anew.
  void takeAttributesOf(const DescribedLaunch& earlier);

  // Does nothing if the launch has that attribute already.
  void addAttribute(uint32_t id, ByteView value);

  void send(const Outbox& outbox, const message::Issue& issue, std::span<const message::Qmd> qmds = {},
            Serial exchange = Serial::none) const;

 private:
  void describeAttributes(std::span<const CUlaunchAttribute> attributes);
  void sendWithEvents(const Outbox& outbox, const message::Launched& launched) const;

  std::shared_ptr<const KnownFunction> function_;
  message::Launched shape_;
  Bytes arguments_;
  std::vector<message::Launched::Attribute> attributes_;
  std::vector<CUlaunchAttribute> unportableAttributes_;
};

// Whether a stream or a graph's node has this value where nothing has set it.
bool isDefault(const CUlaunchAttribute& attribute);

}  // namespace gpurr::inline recorder
