// Writes a captured launch as a folder that builds and runs by itself.
#pragma once

#include <filesystem>

#include "replayer/extract/gpgpu_sim_form.h"

namespace gpurr::inline replayer {

// Throws unless the folder is empty or can be made.
void requireNewFolder(const std::filesystem::path& folder);

// For a GPU, unless `form` is given. Returns the bytes written. After an error, nothing of it is left.
uint64_t writeFolder(const std::filesystem::path& folder, const Capture& capture, const KernelCode& code,
                     std::span<const Tolerance> tolerances, const std::optional<GpgpuSimForm>& form);

}  // namespace gpurr::inline replayer
