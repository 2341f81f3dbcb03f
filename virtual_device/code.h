// Loaded code. A handle is the address of one of these.
#pragma once

#include <array>
#include <list>
#include <map>
#include <string>

#include "fatbin/image.h"
#include "gpu/function.h"
#include "gpu/profile.h"
#include "virtual_device/memory.h"

namespace gpurr::virtual_device {

struct Module;
struct Function;

// What a CUfunction or a CUkernel points to. Either can be launched, but each has its own queries.
struct FunctionHandle {
  Function* function = nullptr;
  bool isKernel = false;
};

struct Function {
  Module* module = nullptr;
  std::string name;
  std::vector<Parameter> parameters;
  std::array<int, kFunctionAttributeCount> attributes{};
  bool hasLaunchBounds = false;
  bool isCompiled = false;  // if not, its registers are a guess
  bool hasBeenLaunched = false;
  FunctionHandle asFunction;
  FunctionHandle asKernel;

  int& operator[](FunctionAttribute attribute) { return attributes[number(attribute)]; }
  int operator[](FunctionAttribute attribute) const { return attributes[number(attribute)]; }
  size_t argumentBytes() const { return parameters.empty() ? 0 : parameters.back().offset + parameters.back().size; }
};

// Serves as CUmodule and as CUlibrary.
struct Module {
  std::map<std::string, Function, std::less<>> functions;
  std::map<std::string, AddressRange, std::less<>> globals;
  std::vector<DeviceAddress> writableGlobals;
  bool isLibrary = false;
};

class Code {
 public:
  Code(Memory& memory, const Profile& profile) : memory_(memory), profile_(profile) {}

  // Takes from a fat binary what the profile's GPU would.
  Module& load(const void* given);
  void unload(const Module& module);

 private:
  Module& load(const fatbin::Image& image);

  Memory& memory_;
  const Profile& profile_;
  std::list<Module> modules_;
};

}  // namespace gpurr::virtual_device
