// Owners of the driver's handles. Each needs its context to be current when it is made and when it is destroyed.
#pragma once

#include <functional>
#include <utility>

#include "driver/driver.h"
#include "gpu/ids.h"

namespace gpurr::inline driver {

template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Handle handle, std::function<void(Handle)> release) : handle_(handle), release_(std::move(release)) {}
  Owned(Owned&& other) noexcept : handle_(other.handle_), release_(std::exchange(other.release_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(release_, other.release_);
    return *this;
  }
  ~Owned() {
    if (release_) release_(handle_);
  }

  Handle get() const { return handle_; }

 private:
  Handle handle_{};
  std::function<void(Handle)> release_;
};

// It does not wait for the legacy default stream.
inline Owned<CUstream> createStream(const Driver& driver, int priority = 0) {
  CUstream stream = nullptr;
  driver.streamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority);
  return {stream, [&](CUstream made) { driver.streamDestroy.attempt(made); }};
}

inline Owned<CUevent> createEvent(const Driver& driver, CUevent_flags flags) {
  CUevent event = nullptr;
  driver.eventCreate(&event, flags);
  return {event, [&](CUevent made) { driver.eventDestroy.attempt(made); }};
}

inline Owned<CUmodule> loadModule(const Driver& driver, const void* image) {
  CUmodule module = nullptr;
  driver.moduleLoadData(&module, image);
  return {module, [&](CUmodule loaded) { driver.moduleUnload.attempt(loaded); }};
}

// A library serves every context, and is never unloaded. Other threads go on launching while its PTX is compiled, which
// they cannot for a module.
inline CUlibrary loadLibrary(const Driver& driver, const char* ptx) {
  CUlibrary library = nullptr;
  driver.libraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
  return library;
}

// In the current context.
inline CUfunction functionIn(const Driver& driver, CUlibrary library, const char* name) {
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  driver.libraryGetKernel(&kernel, library, name);
  driver.kernelGetFunction(&function, kernel);
  return function;
}

inline Owned<CUgraphExec> instantiate(const Driver& driver, CUgraph graph, uint64_t flags = 0) {
  CUgraphExec executable = nullptr;
  driver.graphInstantiate(&executable, graph, flags);
  return {executable, [&](CUgraphExec made) { driver.graphExecDestroy.attempt(made); }};
}

inline Owned<DeviceAddress> allocateDevice(const Driver& driver, size_t size) {
  CUdeviceptr address = 0;
  driver.memAlloc(&address, size);
  return {DeviceAddress{address}, [&](DeviceAddress made) { driver.memFree.attempt(number(made)); }};
}

// Host memory that the GPU reaches at the same address.
template <class T = std::byte>
Owned<std::span<T>> allocatePinned(const Driver& driver, size_t count) {
  void* memory = nullptr;
  driver.memHostAlloc(&memory, count * sizeof(T), CU_MEMHOSTALLOC_DEVICEMAP);
  return {{static_cast<T*>(memory), count}, [&](std::span<T> made) { driver.memFreeHost.attempt(made.data()); }};
}

// Lets the GPU reach host memory that exists already, and gives the address that it must use.
inline Owned<DeviceAddress> registerHostMemory(const Driver& driver, MutableBytes memory) {
  driver.memHostRegister(memory.data(), memory.size(), CU_MEMHOSTREGISTER_DEVICEMAP);
  CUdeviceptr address = 0;
  const CUresult result = driver.memHostGetDevicePointer.attempt(&address, memory.data(), 0);
  Owned<DeviceAddress> registration(DeviceAddress{address}, [&driver, memory](DeviceAddress /*address*/) {
    driver.memHostUnregister.attempt(memory.data());
  });
  driver.check(result, "cuMemHostGetDevicePointer");
  return registration;
}

}  // namespace gpurr::inline driver
