// What a profiler saw of GPU work and of the calls that ordered it. Each profiler's reader fills this in.
#pragma once

#include <functional>
#include <unordered_map>

#include "gpu/topology.h"
#include "support/notes.h"
#include "traces/import/function_table.h"

namespace gpurr::inline traces {

// Streams, threads, graphs and correlation ids are the profiler's own numbers, which hold within one process. A
// correlation id ties what the GPU did to the call that asked for it.
constexpr int64_t kUnknownId = -1;

struct ProcessEvents {
  struct Work {
    Operation::Action action;  // a GraphLaunch stands for a graph whose nodes were not traced
    int64_t gpu = 0;
    int64_t stream = 0;
    int64_t correlation = kUnknownId;
    Interval time;
    int64_t graph = kUnknownId;
    bool isGraphNode = false;
  };
  struct Call {
    enum class Kind : uint8_t { other, graphLaunch, cooperativeLaunch };

    Interval time;
    int64_t thread = 0;
    Kind kind = Kind::other;
  };
  struct EventRecord {
    int64_t stream = 0;
    int64_t correlation = kUnknownId;
  };
  // One wait may be listed twice under its correlation id: as a call, and as the driver's account of it.
  struct Wait {
    Nanoseconds time{};  // when a stream was told to wait, or when the host's wait returned
    int64_t correlation = kUnknownId;
    int64_t gpu = kUnknownId;
    int64_t stream = kUnknownId;  // the one that waits, or the one that the host waits for
    std::optional<EventRecord> event;
  };
  struct Annotation {
    std::string name;
    std::string domain;
    std::optional<int64_t> thread;  // without one, it covers them all
    Interval time;
  };
  struct StreamFacts {
    Stream::Kind kind = Stream::Kind::nonBlocking;
    int32_t priority = 0;
    int64_t greenContext = kUnknownId;
    uint32_t smCount = 0;  // of that context
  };

  // Keeps what a call of CUDA's runtime or driver says about order, by its name.
  void addCall(std::string_view function, int64_t correlation, Interval time, int64_t thread);
  const Call* callOf(int64_t correlation) const;

  std::string name;  // by which people choose it
  std::vector<Work> work;
  std::unordered_map<int64_t, Call> calls;  // by correlation id
  std::vector<Wait> streamWaits;
  std::vector<Wait> hostWaits;
  std::vector<Annotation> annotations;
  std::map<int64_t, StreamFacts> streams;
};

struct ProfileEvents {
  // Throws once the events that were kept are more than a trace may hold.
  void count(uint64_t events = 1);

  std::vector<ProcessEvents> processes;
  FunctionTable functions;
  uint32_t driverVersion = 0;
  // Whether the profiler leaves out even the calls by which one stream waits for another.
  bool hidesStreamWaits = false;
  // What to do if there are no kernels, and how a profile would name what streams wait for.
  std::string adviceForKernels;
  std::string adviceForWaits;
  // The GPU that a process knew by this number, if the profile describes it.
  std::function<std::optional<Device>(const ProcessEvents& process, int64_t gpu)> describeGpu;
  // What else there is to say about the chosen process and its trace.
  std::function<Notes(const ProcessEvents& process, const Device& device)> remarksOn;

 private:
  uint64_t events_ = 0;
};

// Stands for times that no clock gives. Work that has it is left out later, with a note.
constexpr Interval kImpossibleTime{Nanoseconds(0), Nanoseconds(-1)};
// As the profiler wrote them. Bounded so that they add up; as time since 1970 that lasts until 2100.
Interval profiledTime(int64_t startNs, int64_t durationNs);

// Throws if CUDA allows no such grid or block.
Dim3 gridOfSizes(std::span<const int64_t> sizes);
Dim3 blockOfSizes(std::span<const int64_t> sizes);
Extent extentOfBytes(int64_t bytes);

}  // namespace gpurr::inline traces
