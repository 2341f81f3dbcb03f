// Choosing a GPU, and working on it.
#pragma once

#include <array>

#include "driver/resources.h"
#include "gpu/discovery.h"
#include "gpu/profile.h"

namespace gpurr::inline driver {

// These initialise CUDA.
CUdevice firstDevice(const Driver& driver);
CUdevice deviceWithUuid(const Driver& driver, const DeviceUuid& uuid);

Owned<CUcontext> retainPrimary(const Driver& driver, CUdevice device);
DeviceUuid uuidOf(const Driver& driver, CUdevice device);
Profile queryProfile(const Driver& driver, CUdevice device);

// Makes a context current on this thread while it lives.
class CurrentContext : Immovable {
 public:
  CurrentContext(const Driver& driver, CUcontext context) : driver_(driver) { driver.ctxPushCurrent(context); }
  ~CurrentContext() {
    CUcontext popped = nullptr;
    driver_.ctxPopCurrent.attempt(&popped);
  }

 private:
  const Driver& driver_;
};

// A device's primary context, retained and current.
class Context {
 public:
  Context(const Driver& driver, CUdevice device);

  const Driver& driver() const { return driver_; }
  CUdevice device() const { return device_; }

 private:
  const Driver& driver_;
  CUdevice device_;
  Owned<CUcontext> retained_;
  CurrentContext current_;
};

}  // namespace gpurr::inline driver
