// What the scenarios are written with: the driver API, linked as any program would link it.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

namespace gpurr::test {

void check(CUresult result, std::source_location where = std::source_location::current());

struct Shape {
  unsigned blocks = 4;
  unsigned threads = 256;
  unsigned sharedBytes = 0;
  CUstream stream = nullptr;
};

class Harness {
 public:
  static constexpr uint32_t kCount = 1024;
  static constexpr size_t kBytes = kCount * sizeof(uint32_t);

  // Makes the primary context current, and loads the test kernels as a library.
  Harness();

  static std::string ptxPath();
  CUcontext context() const { return context_; }
  CUlibrary library() const { return library_; }
  CUfunction kernel(const char* name) const;

  static CUdeviceptr allocate(size_t bytes = kBytes);
  static uint32_t* allocatePinned();
  static CUstream createStream(CUstream_flags flags = CU_STREAM_NON_BLOCKING, int priority = 0);
  static CUevent recordEvent(CUstream stream);
  static std::vector<uint32_t> pattern(uint32_t seed);
  static CUdeviceptr upload(uint32_t seed);
  // Downloads a buffer and prints its sum, so that tests can see that recording changed nothing.
  static void print(CUdeviceptr buffer);

  static void launch(CUfunction function, Shape shape, std::vector<void*> arguments);
  void mix(CUdeviceptr out, CUdeviceptr in, uint32_t salt, Shape shape = {}) const;

 private:
  CUcontext context_ = nullptr;
  CUlibrary library_ = nullptr;
};

}  // namespace gpurr::test
