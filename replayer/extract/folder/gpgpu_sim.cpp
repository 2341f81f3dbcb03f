// Runs the launch of launch.cpp under GPGPU-Sim, and checks its results. The simulator stands in for the CUDA runtime,
// and learns of kernels only through the calls that nvcc would generate.

#include "reproducer.h"

struct Dim3 {
  unsigned x, y, z;
};

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-named-parameter): the runtime's
extern "C" {
void** __cudaRegisterFatBinary(void* ignored);
void __cudaRegisterFunction(void** module, const char* key, const char* symbol, const char* name, int threads, void*,
                            void*, void*, void*);
void __cudaRegisterVar(void** module, const char* key, const char* symbol, const char* name, int isExtern, int size,
                       int isConstant, int isGlobal);
unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t sharedBytes, void* stream);
int cudaMalloc(uint64_t* address, size_t size);
int cudaMemcpy(void* to, const void* from, size_t size, int direction);
int cudaMemcpyToSymbol(const char* key, const void* from, size_t size, size_t offset, int direction);
int cudaMemcpyFromSymbol(void* to, const char* key, size_t size, size_t offset, int direction);
int cudaLaunchKernel(const char* key, Dim3 grid, Dim3 block, void** arguments, size_t sharedBytes, void* stream);
int cudaDeviceSynchronize();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-named-parameter)

namespace reproducer {
namespace {

// The default direction would take the host's addresses for the device's.
constexpr int kToDevice = 1;
constexpr int kToHost = 2;

void require(int error, const char* call) {
  if (error != 0) giveUp(std::string(call) + " gave error " + std::to_string(error));
}
#define CUDA(call) require(call, #call)

const Buffer& bufferOf(const Launch& launch, const Input& input) {
  const auto holds = [&](const Buffer& buffer) { return input.address - buffer.address < buffer.size; };
  const auto found = std::find_if(launch.buffers.begin(), launch.buffers.end(), holds);
  if (found == launch.buffers.end()) giveUp(std::string(input.file) + " lies in no buffer");
  return *found;
}

ExitStatus run() {
  const Launch launch = describeLaunch();
  void** module = __cudaRegisterFatBinary(nullptr);
  __cudaRegisterFunction(module, launch.kernel, launch.kernel, launch.kernel, -1, nullptr, nullptr, nullptr, nullptr);

  // The simulator's loads and stores keep only 32 bits of an address, so all memory moves below 4 GiB.
  Moves moves;
  for (const Buffer& buffer : launch.buffers) {
    if (buffer.kind == Buffer::global) {
      __cudaRegisterVar(module, buffer.symbol, buffer.symbol, buffer.symbol, 0, static_cast<int>(buffer.size), 0, 0);
      continue;
    }
    uint64_t address = 0;
    CUDA(cudaMalloc(&address, buffer.size));
    moves.add(buffer.address, buffer.size, address);
  }
  for (const Input& input : launch.inputs) {
    const Bytes bytes = moves.patched(readFile(input.file));
    const Buffer& buffer = bufferOf(launch, input);
    CUDA(buffer.kind == Buffer::global
             ? cudaMemcpyToSymbol(buffer.symbol, bytes.data(), bytes.size(), input.address - buffer.address, kToDevice)
             : cudaMemcpy(reinterpret_cast<void*>(moves(input.address)), bytes.data(), bytes.size(), kToDevice));
  }

  Bytes packed = packArguments(launch, moves);
  std::vector<void*> arguments;
  for (const Argument& argument : launch.arguments) arguments.push_back(&packed[argument.offset]);
  const Dim3 grid{launch.grid[0], launch.grid[1], launch.grid[2]};
  const Dim3 block{launch.block[0], launch.block[1], launch.block[2]};
  __cudaPushCallConfiguration(grid, block, launch.dynamicSharedBytes, nullptr);
  CUDA(cudaLaunchKernel(launch.kernel, grid, block, arguments.data(), launch.dynamicSharedBytes, nullptr));
  CUDA(cudaDeviceSynchronize());

  return check(launch, moves, [&](const Input& input, Bytes& bytes) {
    const Buffer& buffer = bufferOf(launch, input);
    CUDA(buffer.kind == Buffer::global
             ? cudaMemcpyFromSymbol(bytes.data(), buffer.symbol, bytes.size(), input.address - buffer.address, kToHost)
             : cudaMemcpy(bytes.data(), reinterpret_cast<void*>(moves(input.address)), bytes.size(), kToHost));
  });
}

}  // namespace
}  // namespace reproducer

int main() {
  const int status = reproducer::run();
  // The simulator's thread is still running, and would not survive the destructors.
  std::fflush(stdout);
  std::_Exit(status);
}
