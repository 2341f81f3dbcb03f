// What a trace holds, from one pass over it in memory that does not grow with its operations.
#pragma once

#include <set>

#include "traces/format/reader.h"

namespace gpurr::inline analysis {

struct Summary {
  struct Kernel {
    std::string name;
    std::string file;  // that its code came from
    uint64_t launches = 0;
  };
  struct RunLine {
    RunInfo info;
    std::vector<Nanoseconds> totals;  // by repetition; none for a recording, whose times need a second pass

    std::optional<Nanoseconds> medianTotal() const {
      return totals.empty() ? std::nullopt : std::optional(medianOf(totals));
    }
  };

  std::string name;
  Origin origin;
  std::optional<Device> device;
  uint64_t fileBytes = 0;
  uint64_t launches = 0;
  uint64_t launchesWithQmd = 0;
  uint64_t graphLaunches = 0;
  uint64_t launchesInGraphs = 0;
  uint64_t copies = 0;
  uint64_t fills = 0;
  uint64_t operations = 0;
  uint64_t streams = 0;
  uint64_t codeBytes = 0;
  uint64_t allocations = 0;
  uint64_t allocatedBytes = 0;
  std::set<uint32_t> greenContextSms;  // the sizes of the green contexts that streams were in
  std::vector<Kernel> kernels;         // most launched first
  std::vector<Module> modules;
  std::map<std::string, uint64_t> ranges;  // how often each name occurs
  std::vector<RunLine> runs;
  std::vector<Saving> savings;
  struct Exchanges {
    uint64_t count = 0;
    uint64_t bytes = 0;
    Nanoseconds time{};
  };
  std::map<std::pair<Communicator, Exchange::Kind>, Exchanges> exchanges;
  Gaps gaps;
};

// Checks every chunk of the file.
Summary summarize(File file);

}  // namespace gpurr::inline analysis
