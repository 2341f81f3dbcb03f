#include "virtual_device/code.h"

#include "fatbin/compatibility.h"
#include "fatbin/contents.h"
#include "fatbin/cubin.h"
#include "fatbin/loaded_image.h"
#include "fatbin/ptx.h"
#include "gpu/occupancy.h"
#include "virtual_device/refusal.h"

namespace gpurr::virtual_device {
namespace {

constexpr int kUsualSharedBytes = 48 * kKiB;
// PTX does not say what it would be compiled to; this many limit no launch.
constexpr uint32_t kRegistersOfPtx = 32;

int volumeOf(const fatbin::Extent& extent) {
  return static_cast<int>(std::min<uint64_t>(INT32_MAX, uint64_t{extent[0]} * extent[1] * extent[2]));
}

int mostThreadsOf(const fatbin::Kernel& kernel, uint32_t registers, const Profile& profile) {
  if (const auto& bound = kernel.bounds.requiredThreads ? kernel.bounds.requiredThreads : kernel.bounds.maxThreads)
    return volumeOf(*bound);
  uint32_t threads = profile[Attribute::maxThreadsPerBlock];
  while (threads > profile[Attribute::warpSize] &&
         occupancyOf({.block = {threads}, .registers = registers}, profile).blocksPerSm == 0) {
    threads -= profile[Attribute::warpSize];
  }
  return static_cast<int>(threads);
}

void define(Function& function, const fatbin::Kernel& kernel, const fatbin::Image& image, const Profile& profile) {
  function.name = kernel.name;
  function.asFunction = {&function, false};
  function.asKernel = {&function, true};
  function.hasLaunchBounds = kernel.bounds.maxThreads || kernel.bounds.requiredThreads;
  function.isCompiled = kernel.resources.has_value();

  const fatbin::Resources resources = kernel.resources.value_or(fatbin::Resources{kRegistersOfPtx});
  const auto shared =
      static_cast<int>(fatbin::ownSharedBytes(resources, image, profile[Attribute::reservedSharedBytesPerBlock]));
  using enum FunctionAttribute;
  function[registers] = static_cast<int>(resources.registers);
  function[staticSharedBytes] = shared;
  function[localBytes] = static_cast<int>(resources.stack + resources.local);
  function[maxThreadsPerBlock] = mostThreadsOf(kernel, resources.registers, profile);
  function[maxDynamicSharedBytes] = kUsualSharedBytes - shared;
  function[carveoutPercent] = -1;
  function[binaryVersion] = static_cast<int>(image.architecture.sm);
  if (const auto& cluster = kernel.bounds.cluster) {
    function[clusterSizeMustBeSet] = 1;
    function[requiredClusterX] = static_cast<int>((*cluster)[0]);
    function[requiredClusterY] = static_cast<int>((*cluster)[1]);
    function[requiredClusterZ] = static_cast<int>((*cluster)[2]);
  }
}

void addParameter(Function& function, uint64_t offset, uint64_t size) {
  require(offset + size <= kMaxArgumentBytes, CUDA_ERROR_INVALID_IMAGE);
  function.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
}

void layOutParameters(Module& module, const PtxModule& ptx) {
  for (const PtxKernel& kernel : ptx.kernels) {
    Function& function = module.functions.at(kernel.name);
    for (const PtxVariable& parameter : kernel.parameters)
      addParameter(function, roundUp(function.argumentBytes(), parameter.alignment), parameter.size);
  }
}

}  // namespace

Module& Code::load(const void* given) {
  require(given != nullptr);
  try {
    const fatbin::Verdict verdict = fatbin::judge(
        extentOfLoadedImage(given), {profile_[Attribute::computeMajor], profile_[Attribute::computeMinor]});
    if (!verdict.picked || verdict.fitness > fatbin::Fitness::jit) {
      throw DriverError(
          CUDA_ERROR_NO_BINARY_FOR_GPU,
          format("a module cannot run on {}: {}; try {}", profile_.architecture(), verdict.reason, verdict.advice()));
    }
    require(!verdict.picked->isOpaque(), CUDA_ERROR_INVALID_IMAGE);
    return load(*verdict.picked);
  } catch (const DriverError&) {
    throw;
  } catch (const Error& error) {
    throw DriverError(CUDA_ERROR_INVALID_IMAGE, error.what());
  }
}

Module& Code::load(const fatbin::Image& image) {
  fatbin::Unpacker unpacker;
  const fatbin::Declarations declared = fatbin::declarationsOf(image, unpacker);
  const fatbin::Region bytes = unpacker.unpack(image);
  const bool isCubin = image.kind == fatbin::ImageKind::cubin;
  fatbin::LoadedFacts facts = isCubin ? fatbin::loadedFactsOf(bytes) : fatbin::LoadedFacts{image.architecture.sm};

  Module& module = modules_.emplace_back();
  for (const fatbin::Kernel& kernel : declared.kernels) {
    Function& function = module.functions[kernel.name];
    function.module = &module;
    define(function, kernel, image, profile_);
    function[FunctionAttribute::ptxVersion] = static_cast<int>(facts.virtualSm);
    function[FunctionAttribute::constantBytes] = static_cast<int>(facts.constantBytes);
    for (const fatbin::KernelParameter& parameter : kernel.parameters) {
      if (parameter.offset) addParameter(function, *parameter.offset, parameter.size);
    }
  }
  if (!isCubin) layOutParameters(module, parsePtx(bytes.text()));

  for (const fatbin::Variable& variable : declared.variables) {
    if (variable.size == 0) continue;
    const AddressRange range{memory_.allocateGlobal(variable.size), variable.size};
    std::ranges::copy(facts.initialBytes[variable.name], memory_.view(range).begin());
    module.globals[variable.name] = range;
    if (variable.space != fatbin::Variable::Space::constant) module.writableGlobals.push_back(range.start);
  }
  return module;
}

void Code::unload(const Module& module) {
  for (const auto& [name, range] : module.globals) memory_.release(range.start);
  modules_.remove_if([&](const Module& loaded) { return &loaded == &module; });
}

}  // namespace gpurr::virtual_device
