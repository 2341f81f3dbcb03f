// Makes a trace of a scenario file or of what the PyTorch profiler saved. docs/import.md describes both.
#pragma once

#include "support/notes.h"
#include "traces/model/trace.h"

namespace gpurr::inline traces {

// A trace is held in memory, at about 300 bytes for each of these and two for each of its allowed SMs.
constexpr uint64_t kMostImportedOperations = 10'000'000;
constexpr uint32_t kMostImportedStreams = 4096;

struct ImportOptions {
  std::optional<Device> device;  // in place of the file's own
  std::optional<int64_t> gpu;    // which of a profile's GPUs; the default is the busiest
};

struct Imported {
  Trace trace;
  Notes notes;
  std::string deviceFile;  // that a scenario names
};

Imported importTrace(const File& file, const ImportOptions& options = {});

}  // namespace gpurr::inline traces
