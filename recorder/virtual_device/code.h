// Loaded code. A handle is the address of one of these.
#pragma once

#include <array>
#include <list>
#include <map>
#include <string>

#include "gpu/function.h"
#include "recorder/virtual_device/memory.h"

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
};

class Code {
 public:
  explicit Code(Memory& memory) : memory_(memory) {}

  // The image must be PTX.
  Module& load(const void* image);
  void unload(const Module& module);

 private:
  Memory& memory_;
  std::list<Module> modules_;
};

}  // namespace gpurr::virtual_device
