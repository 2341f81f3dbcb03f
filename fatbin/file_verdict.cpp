#include "fatbin/file_verdict.h"

#include <algorithm>
#include <map>
#include <set>

#include "fatbin/contents.h"
#include "fatbin/workers.h"

namespace gpurr::fatbin {
namespace {

// The image to take kernel names from: the one that would run, or else the fullest.
const Image* witnessOf(const UnitVerdict& judged) {
  if (judged.verdict.picked && !judged.verdict.picked->isOpaque()) return &*judged.verdict.picked;
  const auto worth = [](const Image* image) {
    return std::pair(image->kind == ImageKind::cubin, image->unpackedBytes);
  };
  const Image* witness = nullptr;
  for (const Image& image : judged.unit->container.images) {
    if (!image.isOpaque() && (witness == nullptr || worth(&image) > worth(witness))) witness = &image;
  }
  return witness;
}

void judgeUnit(UnitVerdict& judged, const Platform& platform, Unpacker& unpacker) {
  const std::optional<Verdict> dropped = refusalOfDroppedGpu(platform);
  judged.verdict = dropped ? *dropped : judge(judged.unit->container, platform, unpacker);
  const Image* witness = witnessOf(judged);
  judged.isOpaque = witness == nullptr;
  if (witness == nullptr) return;
  Declarations declarations = declarationsOf(*witness, unpacker);
  judged.hasVariables = !declarations.variables.empty();
  for (Kernel& kernel : declarations.kernels) judged.kernels.push_back(std::move(kernel.name));
}

// nvcc adds a container without kernels to every link, for its default GPU if it is told no other.
bool holdsKernels(const UnitVerdict& judged) { return judged.isOpaque || !judged.kernels.empty(); }

bool hasCodeFor(const UnitVerdict& judged, Architecture gpu) {
  return std::ranges::any_of(judged.unit->container.images, [&](const Image& image) { return suits(image, gpu); });
}

// Code that has only `a` and `f` targets is specific to some GPUs, so the file must have other versions for the rest.
bool isSpecialised(const UnitVerdict& judged) {
  return std::ranges::none_of(judged.unit->container.images, [](const Image& image) {
    return image.architecture.reach == Architecture::Reach::portable;
  });
}

// A library may have kernels only for newer GPUs, since they use instructions that older ones lack.
bool isForNewerGpus(const UnitVerdict& judged, Architecture gpu) {
  return std::ranges::all_of(judged.unit->container.images,
                             [&](const Image& image) { return image.architecture.sm > gpu.sm; });
}

// If no GPU at all could load every container, the file must be choosing among them.
bool choosesByGpu(const std::vector<UnitVerdict>& units) {
  constexpr uint32_t kLastSm = 999;
  std::set<uint32_t> gpus;
  for (const UnitVerdict& judged : units) {
    for (const Image& image : judged.unit->container.images) gpus.insert(std::min(image.architecture.sm, kLastSm));
  }
  return std::ranges::none_of(gpus, [&](uint32_t sm) {
    return std::ranges::all_of(units, [&](const auto& one) { return !holdsKernels(one) || hasCodeFor(one, {sm}); });
  });
}

std::optional<Architecture> onlyTargetOf(const UnitVerdict& judged) {
  const std::vector<Image>& images = judged.unit->container.images;
  const Architecture first = images.front().architecture;
  if (!std::ranges::all_of(images, [&](const Image& image) { return image.architecture == first; }))
    return std::nullopt;
  return first;
}

// Two targets may come from source files compiled with different flags by mistake. This many suggest a linked library.
bool embedsLibrary(const std::vector<UnitVerdict>& units) {
  constexpr size_t kTargetsByDesign = 3;
  std::set<std::optional<Architecture>> targets;
  for (const UnitVerdict& judged : units) {
    if (holdsKernels(judged)) targets.insert(onlyTargetOf(judged));
  }
  targets.erase(std::nullopt);
  return targets.size() >= kTargetsByDesign;
}

void excuseCodeForOtherGpus(std::vector<UnitVerdict>& units, FileKind kind, Architecture gpu) {
  const bool hasOwnCode = std::ranges::any_of(
      units, [](const UnitVerdict& one) { return holdsKernels(one) && one.verdict.fitness != Fitness::cannotRun; });
  if (!hasOwnCode) return;
  const bool isLibrary = kind == FileKind::sharedLibrary || kind == FileKind::archive || embedsLibrary(units);
  const bool chooses = choosesByGpu(units);
  for (UnitVerdict& judged : units) {
    // Code that suits the GPU was meant to run, even if the driver is too old for it.
    if (hasCodeFor(judged, gpu)) continue;
    judged.forOtherGpus =
        isSpecialised(judged) || (isLibrary && (chooses || onlyTargetOf(judged) || isForNewerGpus(judged, gpu)));
  }
}

// A library that hides relocatable code links it by itself, at run time.
bool bearsOnFile(const UnitVerdict& judged) {
  const bool isLinkedLater = judged.unit->role == Unit::Role::hidden && judged.verdict.fitness == Fitness::needsLinking;
  return !judged.forOtherGpus && !isLinkedLater;
}

// Lower is better.
auto rankOf(const UnitVerdict& judged) { return std::pair(judged.verdict.fitness, !judged.forOtherGpus); }

std::vector<KernelVerdict> kernelsOf(const std::vector<UnitVerdict>& units, bool everyUnitIsLoaded) {
  const bool anyKernels = std::ranges::any_of(units, holdsKernels);
  std::vector<KernelVerdict> kernels;
  std::map<std::string_view, size_t> indexOfName;
  for (const UnitVerdict& judged : units) {
    if (judged.kernels.empty() && (judged.isOpaque || (judged.hasVariables && !anyKernels) || everyUnitIsLoaded))
      kernels.push_back({{}, &judged});
    if (everyUnitIsLoaded) indexOfName.clear();
    for (const std::string& name : judged.kernels) {
      const auto [known, isNew] = indexOfName.try_emplace(name, kernels.size());
      if (isNew) kernels.push_back({name, &judged});
      if (rankOf(judged) < rankOf(*kernels[known->second].unit)) kernels[known->second].unit = &judged;
    }
  }
  const auto gravityOf = [](const UnitVerdict& one) {
    return std::tuple(bearsOnFile(one), !one.forOtherGpus, one.verdict.fitness);
  };
  std::ranges::sort(kernels, [&](const KernelVerdict& one, const KernelVerdict& other) {
    if (gravityOf(*one.unit) != gravityOf(*other.unit)) return gravityOf(*one.unit) > gravityOf(*other.unit);
    return std::tie(one.unit, one.name) < std::tie(other.unit, other.name);
  });
  return kernels;
}

}  // namespace

FileVerdict::FileVerdict(const CodeFile& file, const Platform& platform, bool strict) {
  for (const Unit& unit : file.units) {
    if (unit.role != Unit::Role::prelinked && !unit.container.images.empty()) units.push_back({&unit});
  }
  shareOut(units.size(), [&](size_t index, Unpacker& unpacker) {
    try {
      judgeUnit(units[index], platform, unpacker);
    } catch (const Error& error) {
      throw file.blame(*units[index].unit, error);
    }
  });
  // A trace holds only modules that were loaded, and a replay loads them again.
  const bool isTrace = file.kind == FileKind::trace;
  if (!strict && !isTrace) excuseCodeForOtherGpus(units, file.kind, platform.gpu());
  kernels = kernelsOf(units, isTrace);
  if (!kernels.empty()) worst = &kernels.front().unit->verdict;
}

size_t FileVerdict::count(Fitness fitness) const {
  return std::ranges::count_if(kernels, [&](const KernelVerdict& kernel) {
    return !kernel.unit->forOtherGpus && kernel.unit->verdict.fitness == fitness;
  });
}

size_t FileVerdict::countForOtherGpus() const {
  return std::ranges::count_if(kernels, [](const KernelVerdict& kernel) { return kernel.unit->forOtherGpus; });
}

std::string FileVerdict::warning() const {
  const auto found = std::ranges::find_if(kernels, [](const auto& one) { return !one.unit->verdict.warning.empty(); });
  return found == kernels.end() ? std::string() : found->unit->verdict.warning;
}

}  // namespace gpurr::fatbin
