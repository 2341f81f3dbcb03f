// Makes the driver call for one recorded launch, copy or fill.
#pragma once

#include "replayer/hardware/load/address_space.h"
#include "replayer/hardware/load/loaded_code.h"

namespace gpurr {

class Issuer {
 public:
  Issuer(const Driver& driver, const AddressSpace& memory, LoadedCode& code)
      : driver_(driver), memory_(memory), code_(code) {}

  // `staging` is pinned memory that stands in for the host's side of a copy, so that no call blocks.
  void issue(const Operation& operation, CUstream stream, DeviceAddress staging);

 private:
  void launch(const Launch& launch, CUstream stream);
  void script(const Launch& launch);
  void copy(const Copy& copy, CUstream stream, DeviceAddress staging) const;
  void fill(const Fill& fill, CUstream stream) const;
  Region locate(Region recorded, const Extent& extent) const;

  const Driver& driver_;
  const AddressSpace& memory_;
  LoadedCode& code_;
  Bytes arguments_;
  std::vector<CUlaunchAttribute> attributes_;
};

}  // namespace gpurr
