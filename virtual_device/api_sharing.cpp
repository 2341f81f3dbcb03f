// Entry points: sharing device memory with another process. Exported memory moves into a file that both map.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/file.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

struct Exported {
  pid_t process = 0;
  int descriptor = 0;
  uint64_t size = 0;
};

void mapOver(const AddressRange& range, const File& file) {
  require(mmap(hostPointer(range.start), range.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.descriptor(),
               0) != MAP_FAILED,
          CUDA_ERROR_OUT_OF_MEMORY);
}

}  // namespace

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  return serve([&](Gpu& gpu) {
    const AddressRange range = gpu.memory().allocationAt(DeviceAddress{address});
    if (start != nullptr) *start = number(range.start);
    if (size != nullptr) *size = range.size;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return serveInContext([&](Gpu& gpu) {
    static auto& files = *new std::list<File>;
    const AddressRange range = gpu.memory().allocationAt(DeviceAddress{address});
    const File& file = files.emplace_back(File::inMemory("gpurr-shared"));
    file.write(gpu.memory().view(range));
    mapOver(range, file);
    const Exported exported{getpid(), file.descriptor(), range.size};
    *handle = {};
    std::memcpy(handle, &exported, sizeof exported);
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) {
    const auto exported = loadUnaligned<Exported>(&handle);
    const std::string path = format("/proc/{}/fd/{}", exported.process, exported.descriptor);
    const File file(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
    const AddressRange range{gpu.memory().allocate(Space::device, exported.size), exported.size};
    mapOver(range, file);
    *address = number(range.start);
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return cuMemFree(address); }
