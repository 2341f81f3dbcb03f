#include "fatbin/compatibility.h"

#include <algorithm>
#include <set>

#include "fatbin/contents.h"
#include "fatbin/driver_versions.h"
#include "support/text.h"

namespace gpurr::fatbin {
namespace {

struct DriverNeed {
  uint32_t version = 0;
  std::string why;
};

DriverNeed driverNeedOf(const Image& image) {
  DriverNeed need;
  if (image.kind == ImageKind::ptx) need = {firstDriverForPtx(image.version), "is PTX " + image.version.name()};
  // Within one major version of CUDA, any driver takes any toolkit's cubins.
  if (image.toolkit != 0) need = {image.toolkit * 1000, format("was built by CUDA {}", image.toolkit)};
  if (image.compression == Compression::zstd && need.version < kFirstDriverForZstd) {
    need = {kFirstDriverForZstd, "is compressed with zstd"};
  }
  return need;
}

bool isTooOld(const Platform& platform, uint32_t needed) {
  return platform.driverVersion != 0 && platform.driverVersion < needed;
}

Fitness fitnessOf(const Image& image) {
  if (image.relocatable) return Fitness::needsLinking;
  return image.kind == ImageKind::cubin ? Fitness::native : Fitness::jit;
}

// CUDA 13 renamed Thor's sm_101 to sm_110.
uint32_t byNewName(uint32_t sm) { return sm == 101 ? 110 : sm; }

// NVIDIA promises no binary compatibility among its Tegra GPUs, or between them and others.
bool isUnpromised(const Image& image, Architecture gpu) {
  const auto isTegra = [](uint32_t sm) { return sm == 53 || sm == 62 || sm == 72 || sm == 87 || byNewName(sm) == 110; };
  const uint32_t target = image.architecture.sm;
  return image.kind == ImageKind::cubin && target != gpu.sm && (isTegra(target) || isTegra(gpu.sm));
}

// A cubin before PTX, and then the one made for the closest GPU.
bool isPreferred(const Image& one, const Image& other, Architecture gpu) {
  if (fitnessOf(one) != fitnessOf(other)) return fitnessOf(one) < fitnessOf(other);
  if (one.kind == other.kind && isUnpromised(one, gpu) != isUnpromised(other, gpu)) return isUnpromised(other, gpu);
  return one.kind != other.kind ? one.kind < other.kind : one.architecture > other.architecture;
}

std::string gencodeFor(const Platform& platform) {
  return format("-gencode arch=compute_{0},code=sm_{0}", platform.gpu().sm);
}

Verdict accept(const Image& image, const Platform& platform) {
  Verdict verdict{.fitness = fitnessOf(image), .picked = image};
  if (verdict.fitness == Fitness::native) {
    verdict.reason = "it has a cubin for " + image.target();
    if (isUnpromised(image, platform.gpu())) {
      verdict.warning = format(
          "NVIDIA does not promise that a cubin for {} runs on {}, since Tegra GPUs need their own; build with nvcc {}",
          image.target(), platform.gpu().name(), gencodeFor(platform));
    }
  } else if (verdict.fitness == Fitness::needsLinking) {
    const bool isLto = image.kind == ImageKind::ltoIr;
    verdict.reason = format("its code for {} is {}", image.target(), isLto ? "LTO-IR" : "relocatable");
    verdict.flag = format("-dlink{} -arch={}", isLto ? " -dlto" : "", platform.gpu().name());
  } else {
    verdict.reason = format("the driver compiles it from PTX {} for {}", image.version.name(), image.target());
    verdict.flag = gencodeFor(platform);
    if (image.architecture.generation() < platform.gpu().generation()) {
      verdict.warning = format("PTX for {} has __CUDA_ARCH__ = {}0, while host code that asks the GPU sees {}",
                               image.target(), image.architecture.sm, platform.gpu().name());
    }
  }
  return verdict;
}

Verdict refuseForDriver(const Image& image, const Platform& platform) {
  const DriverNeed need = driverNeedOf(image);
  Verdict verdict{.reason = format("its code for {} {}, which needs a CUDA {} driver, not {}", image.target(), need.why,
                                   nameOfDriver(need.version), nameOfDriver(platform.driverVersion)),
                  .driverNeeded = need.version};
  if (need.version == kFirstDriverForZstd && image.compression == Compression::zstd && image.kind != ImageKind::ptx) {
    verdict.flag = "--compress-mode=speed";
  } else if (image.kind == ImageKind::ptx && need.version / 1000 == platform.driverVersion / 1000) {
    verdict.flag = gencodeFor(platform);
  }
  return verdict;
}

Verdict refuseForGpu(std::span<const Image> images, const Platform& platform) {
  constexpr size_t kMostNamed = 16;
  std::set<std::pair<ImageKind, Architecture>> targets;
  for (const Image& image : images) {
    if (image.kind != ImageKind::unknown) targets.emplace(image.kind, image.architecture);
  }
  std::vector<std::string> names;
  for (const auto& [kind, architecture] : targets) {
    if (names.size() < kMostNamed) names.push_back(Image{kind, architecture}.target());
  }
  if (names.size() < targets.size()) names.emplace_back("others");
  return {.reason = names.empty() ? "it has no code of a known kind" : "it has code only for " + joined(names),
          .flag = gencodeFor(platform)};
}

}  // namespace

std::string Verdict::advice() const {
  std::vector<std::string> ways;
  if (driverNeeded != 0) ways.push_back(format("install a driver for CUDA {} or newer", nameOfDriver(driverNeeded)));
  if (lastDriver != 0) ways.push_back(format("install a driver for CUDA {} or older", nameOfDriver(lastDriver)));
  if (!flag.empty())
    ways.push_back(format("{} with nvcc {}", fitness == Fitness::needsLinking ? "link" : "build", flag));
  return joined(ways, ", or ");
}

bool suits(const Image& image, Architecture gpu) {
  if (image.kind == ImageKind::unknown) return false;
  const Architecture::Reach reach = image.architecture.reach;
  gpu.sm = byNewName(gpu.sm);
  if (image.kind != ImageKind::cubin && reach == Architecture::Reach::portable) return image.architecture.sm <= gpu.sm;
  const Architecture target{byNewName(image.architecture.sm)};
  if (reach == Architecture::Reach::exact) return target.sm == gpu.sm;
  return target.sm <= gpu.sm && target.generation() == gpu.generation();
}

std::optional<Verdict> refusalOfDroppedGpu(const Platform& platform) {
  const std::optional<uint32_t> last = lastDriverForGpu(platform.gpu());
  if (!last || platform.driverVersion <= *last) return std::nullopt;
  return Verdict{.reason = format("a CUDA {} driver no longer supports {}", nameOfDriver(platform.driverVersion),
                                  platform.gpu().name()),
                 .lastDriver = *last};
}

Verdict choose(std::span<const Image> images, const Platform& platform) {
  if (const uint32_t first = firstDriverForGpu(platform.gpu()); isTooOld(platform, first)) {
    return {.reason = format("a CUDA {} driver does not know {}", nameOfDriver(platform.driverVersion),
                             platform.gpu().name()),
            .driverNeeded = first};
  }
  const Image* best = nullptr;
  const Image* nearestMiss = nullptr;
  for (const Image& image : images) {
    if (!suits(image, platform.gpu())) continue;
    const uint32_t needed = driverNeedOf(image).version;
    if (isTooOld(platform, needed)) {
      if (nearestMiss == nullptr || needed < driverNeedOf(*nearestMiss).version) nearestMiss = &image;
    } else if (best == nullptr || isPreferred(image, *best, platform.gpu())) {
      best = &image;
    }
  }
  if (best != nullptr) return accept(*best, platform);
  return nearestMiss != nullptr ? refuseForDriver(*nearestMiss, platform) : refuseForGpu(images, platform);
}

Verdict judge(const Container& container, const Platform& platform, Unpacker& unpacker) {
  std::vector<Image> images = container.images;
  for (Image& image : images) {
    if (suits(image, platform.gpu())) inspect(image, unpacker);
  }
  return choose(images, platform);
}

Verdict judge(ByteView module, const Platform& platform) {
  Budget budget(module.size());
  Unpacker unpacker;
  return judge(readModule(Region(module), budget), platform, unpacker);
}

std::string_view nameOf(Fitness fitness) {
  switch (fitness) {
    case Fitness::native: return "native";
    case Fitness::jit: return "jit";
    case Fitness::needsLinking: return "needs-linking";
    case Fitness::cannotRun: break;
  }
  return "cannot-run";
}

}  // namespace gpurr::fatbin
