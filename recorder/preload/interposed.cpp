#include "recorder/preload/interposed.h"

#include <dlfcn.h>
#include <link.h>

namespace gpurr {

void* symbolInLoaded(std::string_view library, const char* symbol) noexcept {
  struct Search {
    std::string_view library;
    const char* path = nullptr;
  } search{library};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, size_t /*size*/, void* data) {
        Search& wanted = *static_cast<Search*>(data);
        const std::string_view path = loaded->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(wanted.library)) wanted.path = loaded->dlpi_name;
        return wanted.path != nullptr ? 1 : 0;
      },
      &search);
  void* handle = search.path != nullptr ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle != nullptr ? dlsym(handle, symbol) : nullptr;
}

}  // namespace gpurr
