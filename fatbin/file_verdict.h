// Whether the kernels of a whole file can run. A file may hold containers that it expects the driver to refuse.
#pragma once

#include <array>

#include "fatbin/code_file.h"
#include "fatbin/compatibility.h"

namespace gpurr::fatbin {

inline constexpr std::array kFitnesses = {Fitness::native, Fitness::jit, Fitness::needsLinking, Fitness::cannotRun};

struct UnitVerdict {
  const Unit* unit = nullptr;
  Verdict verdict;
  std::vector<std::string> kernels;
  bool hasVariables = false;
  bool isOpaque = false;      // so it may have kernels that cannot be named
  bool forOtherGpus = false;  // it cannot run, and the file has other code for this GPU
};

struct KernelVerdict {
  std::string_view name;  // empty for a unit that names no kernels and still counts
  const UnitVerdict* unit = nullptr;
};

// Points into itself and into the file.
struct FileVerdict : Immovable {
  // With `strict`, kernels that seem to be meant for other GPUs count towards the file's verdict too.
  FileVerdict(const CodeFile& file, const Platform& platform, bool strict);

  std::vector<UnitVerdict> units;
  std::vector<KernelVerdict> kernels;  // each name once, with the unit in which it fares best; the worst first
  const Verdict* worst = nullptr;      // of the kernels that count; none if there is no device code

  size_t count(Fitness fitness) const;
  size_t countForOtherGpus() const;
  // The first warning of any kernel, or nothing.
  std::string warning() const;
};

}  // namespace gpurr::fatbin
