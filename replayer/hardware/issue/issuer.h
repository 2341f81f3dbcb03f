// Makes the driver call for one recorded launch, copy or fill.
#pragma once

#include "replayer/hardware/load/address_space.h"
#include "replayer/hardware/load/loaded_code.h"
#include "replayer/hardware/load/textures.h"

namespace gpurr::inline replayer {

// Null if the operation is no launch, or lacks it.
const Launch::Attribute* attributeOf(const Operation& operation, uint32_t id);
// For one that holds a number. Throws if it has another size.
std::optional<uint32_t> numberIn(const Operation& operation, uint32_t id);

class Issuer {
 public:
  Issuer(const Driver& driver, const AddressSpace& memory, LoadedCode& code, const Textures& textures)
      : driver_(driver), memory_(memory), code_(code), textures_(textures) {}

  // `staging` is pinned memory that stands in for the host's side of a copy, so that no call blocks. For a launch that
  // talks to other GPUs it is the script of its stand-in.
  void issue(const Operation& operation, CUstream stream, DeviceAddress staging);
  // A launch's own priority overrides that of its stream.
  void setLaunchPriorities(bool areKept) { keepsPriorities_ = areKept; }

  // Where recorded memory is now. Throws if it is in no allocation.
  DeviceAddress locate(const AddressRange& recorded) const;

 private:
  void launch(const Launch& launch, CUstream stream, DeviceAddress staging);
  void replace(const Launch& launch, ByteView arguments);
  void copy(const Copy& copy, CUstream stream, DeviceAddress staging) const;
  void fill(const Fill& fill, CUstream stream) const;
  Region locate(Region recorded, const Extent& extent) const;

  const Driver& driver_;
  const AddressSpace& memory_;
  LoadedCode& code_;
  const Textures& textures_;
  bool keepsPriorities_ = true;
  Bytes arguments_;
  std::vector<CUlaunchAttribute> attributes_;
};

}  // namespace gpurr::inline replayer
