// Opens libtwin1.so and libtwin2.so privately, as Python would. With an argument it only loads and unloads them.

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>

int main(int argc, char** /*argv*/) {
  for (const char* name : {"libtwin1.so", "libtwin2.so"}) {
    void* library =
        dlopen(std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    const int failure = argc > 1 ? dlclose(library) : reinterpret_cast<int (*)()>(dlsym(library, "runTwin"))();
    if (failure != 0) return failure;
  }
}
