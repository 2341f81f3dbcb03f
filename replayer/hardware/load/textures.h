// A trace's texture objects, with the handles that they had. A handle is a small number, which could not be told from
// any other in arguments or memory, and so cannot be patched.
#pragma once

#include "driver/resources.h"
#include "traces/model/trace.h"

namespace gpurr {

class Textures {
 public:
  // The recorded memory must be mapped. Throws a finding if the driver will not give a handle again.
  Textures(const Driver& driver, const Trace& trace);

 private:
  void create(const Texture& texture);
  CUarray createArray(const Texture& texture);

  const Driver& driver_;
  const Trace& trace_;
  std::vector<Owned<CUarray>> arrays_;
  std::vector<Owned<CUtexObject>> objects_;
};

}  // namespace gpurr
