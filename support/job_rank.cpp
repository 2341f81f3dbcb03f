#include "support/job_rank.h"

#include <array>
#include <cstdlib>
#include <filesystem>

#include "support/format.h"
#include "support/text.h"

namespace gpurr {
namespace {

struct Launcher {
  const char* rank;
  const char* size;
  std::array<const char*, 3> job;
};

// srun may start mpirun or torchrun, so it comes last.
constexpr std::array kLaunchers = {
    Launcher{"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}},
    Launcher{"PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

std::string variable(const char* name) {
  const char* value = name != nullptr ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

std::string withRank(std::filesystem::path path, std::string_view rank) {
  return path.replace_extension(format(".rank{}{}", rank, path.extension().string()));
}

}  // namespace

std::optional<JobRank> rankInEnvironment() {
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<uint64_t> rank = parseUnsigned(variable(launcher.rank));
    const uint64_t size = parseUnsigned(variable(launcher.size)).value_or(0);
    if (!rank || size < 2 || size > UINT32_MAX || *rank >= size) continue;
    std::vector<std::string> parts;
    for (const char* name : launcher.job) parts.push_back(variable(name));
    std::erase(parts, "");
    std::erase(parts, "none");  // torchrun's id for a job that was given none
    return JobRank{joined(parts, ":"), static_cast<uint32_t>(*rank), static_cast<uint32_t>(size)};
  }
  return std::nullopt;
}

std::string pathForRank(const std::string& path, uint32_t rank) { return withRank(path, std::to_string(rank)); }

std::string patternForRanks(const std::string& pattern) { return withRank(pattern, "*"); }

bool endsWithRank(const std::string& path, uint32_t rank) {
  return std::filesystem::path(path).stem().extension() == format(".rank{}", rank);
}

bool isNamedByRank(const std::string& path) { return matchesGlob("*.rank[0-9]*", std::string(fileNameOf(path))); }

}  // namespace gpurr
