// A trace's arrays, and its texture and surface objects with the handles that they had. A handle is a small number,
// which could not be told from any other in arguments or memory, and so cannot be patched.
#pragma once

#include "driver/arrays.h"
#include "driver/resources.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class Textures : Immovable {
 public:
  // The recorded memory must be mapped. Throws a finding if the driver will not give a handle again.
  Textures(const Driver& driver, const Trace& trace);

  // Where a handle was used for several objects, gives it to the last among that many of the trace's textures, or else
  // to the first. None of the trace's work may be running.
  void bind(size_t inForce);

  // Null unless the addresses lie within one array, or one level of a mipmapped array.
  const ArrayLevel* levelAt(const AddressRange& range) const;

 private:
  void addArray(const Texture& array);
  ArrayLevel createPlainArray(const Bytes& descriptor, DeviceAddress address);
  CUDA_RESOURCE_DESC resourceOf(const Texture& object);
  Owned<uint64_t> create(const Texture& object, const CUDA_RESOURCE_DESC& resource);
  void addObject(const Texture& object);
  void replaceObject(const Texture& object);

  const Driver& driver_;
  const Trace& trace_;
  std::vector<Owned<CUarray>> arrays_;
  std::map<DeviceAddress, Owned<CUmipmappedArray>> mipmapped_;
  std::map<DeviceAddress, ArrayLevel> levels_;
  std::map<uint64_t, Owned<uint64_t>> objects_;  // every handle up to the last, so that the driver has no other to give

  struct Reused {
    std::vector<size_t> textures;  // ascending
    size_t bound = 0;
  };
  std::vector<Reused> reused_;
  size_t inForce_ = 0;
};

}  // namespace gpurr::inline replayer
