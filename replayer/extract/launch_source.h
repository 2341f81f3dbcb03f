// Writes launch.cpp, which describes a captured launch in the terms of folder/reproducer.h.
#pragma once

#include "replayer/extract/capture.h"
#include "replayer/extract/kernel_code.h"

namespace gpurr::inline replayer {

// Within memory/ or expected/.
std::string fileOf(const Capture& capture, const Capture::Stretch& stretch);
// "launch 41 (gemm) of step.gpurr, recorded on NVIDIA H100".
std::string titleOf(const Capture& capture);

// Every result gets the tolerances, besides its own noise.
std::string launchSourceOf(const Capture& capture, const KernelCode& code, std::span<const Tolerance> tolerances);

}  // namespace gpurr::inline replayer
