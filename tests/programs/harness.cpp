#include "tests/programs/harness.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

namespace gpurr::test {

void check(CUresult result, std::source_location where) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "%s:%u: CUDA error %d\n", where.file_name(), where.line(), result);
  std::exit(EXIT_FAILURE);
}

Harness::Harness() {
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context_, 0));
  check(cuCtxSetCurrent(context_));
  // Freed on return, as programs are allowed to.
  std::ifstream file(ptxPath());
  const std::string ptx(std::istreambuf_iterator<char>(file), {});
  check(cuLibraryLoadData(&library_, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
}

std::string Harness::ptxPath() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("kernels.ptx");
}

CUfunction Harness::kernel(const char* name) const {
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, library_, name));
  return reinterpret_cast<CUfunction>(kernel);
}

CUdeviceptr Harness::allocate(size_t bytes) {
  CUdeviceptr buffer = 0;
  check(cuMemAlloc(&buffer, bytes));
  return buffer;
}

uint32_t* Harness::allocatePinned() {
  void* memory = nullptr;
  check(cuMemHostAlloc(&memory, kBytes, 0));
  return static_cast<uint32_t*>(memory);
}

CUstream Harness::createStream(CUstream_flags flags, int priority) {
  CUstream stream = nullptr;
  check(cuStreamCreateWithPriority(&stream, flags, priority));
  return stream;
}

CUevent Harness::recordEvent(CUstream stream) {
  CUevent event = nullptr;
  check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  check(cuEventRecord(event, stream));
  return event;
}

std::vector<uint32_t> Harness::pattern(uint32_t seed) {
  std::vector<uint32_t> values(kCount);
  std::iota(values.begin(), values.end(), seed * 100'000);
  return values;
}

CUdeviceptr Harness::upload(uint32_t seed) {
  const CUdeviceptr buffer = allocate();
  check(cuMemcpyHtoD(buffer, pattern(seed).data(), kBytes));
  check(cuStreamSynchronize(nullptr));  // the copy may return before its bytes have arrived
  return buffer;
}

void Harness::print(CUdeviceptr buffer) {
  std::vector<uint32_t> values(kCount);
  check(cuMemcpyDtoH(values.data(), buffer, kBytes));
  std::printf("%08x\n", std::reduce(values.begin(), values.end()));
  std::fflush(stdout);
}

void Harness::launch(CUfunction function, Shape shape, std::vector<void*> arguments) {
  check(cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.sharedBytes, shape.stream,
                       arguments.data(), nullptr));
}

void Harness::mix(CUdeviceptr out, CUdeviceptr in, uint32_t salt, Shape shape) const {
  uint32_t count = kCount;
  launch(kernel("mix"), shape, {&out, &in, &salt, &count});
}

}  // namespace gpurr::test
