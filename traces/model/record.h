// The units in which a trace is written and read. trace.capnp says what each field means.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "support/job_rank.h"
#include "traces/model/run.h"
#include "traces/model/saving.h"
#include "traces/model/stand_in.h"
#include "traces/model/workload.h"

namespace gpurr::inline traces {

struct Origin {
  enum class Kind : uint8_t { recording, imported, dryRun } kind = Kind::recording;
  std::string toolVersion;
  std::vector<std::string> command;
  std::vector<std::string> environment;
  std::string window;
  bool hasData = false;
  int64_t createdUnixSeconds = 0;
  std::optional<JobRank> rank;
  bool operator==(const Origin&) const = default;
};

struct Loss {
  std::string what;
  uint64_t count = 1;
  bool breaksReplay = true;
  bool operator==(const Loss&) const = default;
};

struct Times {
  RunId run{};
  uint32_t repetition = 0;
  OperationId first{};
  std::vector<std::optional<Interval>> intervals;
  bool operator==(const Times&) const = default;
};

struct Completions {
  enum class Clock : uint8_t { gpu, host } clock = Clock::gpu;
  std::vector<std::pair<OperationId, Nanoseconds>> ends;
  bool operator==(const Completions&) const = default;
};

struct ClockSample {
  Nanoseconds host{};
  Nanoseconds gpu{};
  bool operator==(const ClockSample&) const = default;
};

struct PlacementSlice {
  RunId run{};
  OperationId operation{};
  uint64_t firstBlock = 0;
  BlockPlacement blocks;
  bool operator==(const PlacementSlice&) const = default;
};

struct ReplayedQmd {
  RunId run{};
  OperationId operation{};
  Bytes qmd;
  bool operator==(const ReplayedQmd&) const = default;
};

using Record =
    std::variant<Origin, Device, Module, Function, Stream, Allocation, Limit, Operation, HostBytes, Loss, RunInfo,
                 Times, Completions, ClockSample, PlacementSlice, Texture, Range, ReplayedQmd, Saving, StandIn>;

}  // namespace gpurr::inline traces
