// Makes a trace of a profile or of a scenario. docs/import.md describes the formats.
#pragma once

#include "support/notes.h"
#include "traces/model/trace.h"

namespace gpurr::inline traces {

// A trace is held in memory, at about 300 bytes for each of these and two for each of its allowed SMs.
constexpr uint64_t kMostImportedOperations = 10'000'000;
constexpr uint32_t kMostImportedStreams = 4096;
// For a file that does not say which GPU it is about.
constexpr const char* kUsualDevice = "h100";

struct ImportOptions {
  std::optional<Device> device;        // in place of the file's own
  std::optional<int64_t> gpu;          // which of a profile's GPUs; the default is the busiest
  std::optional<std::string> process;  // and which of its processes
  // A few lines of a scenario can ask for any number of launches. This lowers the limit.
  uint64_t mostScenarioLaunches = kMostImportedOperations;
};

struct Imported {
  Trace trace;
  Notes notes;
  std::string deviceFile;  // that a scenario names
};

// Whether importTrace() would read this file, or name its format in refusing it. False for a trace.
bool isForImport(const File& file);

Imported importTrace(const File& file, const ImportOptions& options = {});

}  // namespace gpurr::inline traces
