// Starts cuBLAS, wherever its library is, and prints what that returned.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 2;
  void* handle = nullptr;
  std::printf("%d\n", reinterpret_cast<int (*)(void**)>(dlsym(library, "cublasCreate_v2"))(&handle));
}
