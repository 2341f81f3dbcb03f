#include "driver/driver.h"

#include <dlfcn.h>
#include <link.h>

#include "gpu/profile.h"

namespace gpurr::inline driver {
namespace {

void* openLibrary(const char* name) {
  void* library = dlopen(name, RTLD_NOW);
  if (library == nullptr) throw unavailable("this machine has no CUDA driver ({})", dlerror());
  return library;
}

}  // namespace

Driver::Driver(const char* library) : library_(openLibrary(library)) {
  if (version() < kOldestDriver) {
    throw unavailable("the CUDA driver is version {}, and gpurr needs {} or newer", formatDriverVersion(version()),
                      formatDriverVersion(kOldestDriver));
  }
}

void* Driver::find(const char* symbol) const { return dlsym(library_, symbol); }

std::string Driver::path() const {
  const link_map* map = nullptr;
  if (dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    throw unavailable("cannot locate the driver: {}", dlerror());
  }
  return map->l_name;
}

uint32_t Driver::version() const {
  int version = 0;
  driverGetVersion(&version);
  return version;
}

std::string Driver::nameOf(CUresult result) const {
  const char* name = nullptr;
  return getErrorName.succeeds(result, &name) ? name : format("CUDA error {}", static_cast<int>(result));
}

void Driver::check(CUresult result, const char* call) const {
  if (result != CUDA_SUCCESS) throw DriverError(result, format("{} failed with {}", call, nameOf(result)));
}

}  // namespace gpurr::inline driver
