#include "recorder/virtual_device/code.h"

#include <algorithm>

#include "fatbin/loaded_image.h"
#include "fatbin/ptx.h"
#include "recorder/virtual_device/refusal.h"

namespace gpurr::virtual_device {
namespace {

PtxModule parse(const void* image) {
  require(image != nullptr);
  try {
    return parsePtx(textOf(extentOfLoadedImage(image)));
  } catch (const Error& error) {
    throw DriverError(CUDA_ERROR_INVALID_IMAGE, error.what());
  }
}

void define(Function& function, const PtxKernel& kernel) {
  function.name = kernel.name;
  function.asFunction = {&function, false};
  function.asKernel = {&function, true};
  for (const PtxVariable& parameter : kernel.parameters) {
    const uint64_t offset = roundUp(function.argumentBytes(), parameter.alignment);
    require(offset + parameter.size <= kMaxArgumentBytes, CUDA_ERROR_INVALID_PTX);
    function.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size)});
  }
  // PTX does not say what it would be compiled to; these limit no launch.
  function[FunctionAttribute::registers] = 32;
  function[FunctionAttribute::maxThreadsPerBlock] = 1024;
  function[FunctionAttribute::maxDynamicSharedBytes] = 48 * kKiB;
  function[FunctionAttribute::carveoutPercent] = -1;
}

}  // namespace

Module& Code::load(const void* image) {
  const PtxModule ptx = parse(image);
  Module& module = modules_.emplace_back();
  for (const PtxKernel& kernel : ptx.kernels) {
    Function& function = module.functions[kernel.name];
    function.module = &module;
    define(function, kernel);
  }
  for (const PtxVariable& variable : ptx.variables) {
    const AddressRange range{memory_.allocate(Space::device, variable.size), variable.size};
    std::ranges::fill(memory_.view(range), std::byte{0});
    module.globals[variable.name] = range;
  }
  return module;
}

void Code::unload(const Module& module) {
  for (const auto& [name, range] : module.globals) memory_.release(range.start);
  modules_.remove_if([&](const Module& loaded) { return &loaded == &module; });
}

}  // namespace gpurr::virtual_device
