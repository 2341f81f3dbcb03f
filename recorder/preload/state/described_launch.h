// A launch as the trace needs it, with nothing left pointing into the program's memory.
#pragma once

#include "recorder/preload/state/code_registry.h"

namespace gpurr {

class DescribedLaunch {
 public:
  // Reuses the memory of the launch that this described before.
  void describe(const std::shared_ptr<const KnownFunction>& function, const CUlaunchConfig& config,
                void* const* arguments, void* const* extra);

  const KnownFunction& function() const { return *function_; }
  ByteView arguments() const { return arguments_; }
  // For a graph's node, whose attributes stay when its other parameters are set anew.
  void takeAttributesOf(const DescribedLaunch& earlier);

  void send(const Outbox& outbox, const message::Issue& issue, std::span<const message::Qmd> qmds = {}) const;

 private:
  std::shared_ptr<const KnownFunction> function_;
  message::Launched shape_;
  Bytes arguments_;
  std::vector<message::Launched::Attribute> attributes_;
  std::vector<uint32_t> unportableAttributes_;
};

}  // namespace gpurr
