// A whole trace in memory, except for its code and memory, which stay in the file.
#pragma once

#include <functional>
#include <memory>

#include "traces/format/reader.h"

namespace gpurr::inline traces {

// What an outline keeps of its operations' QMDs.
struct SharedQmds {
  static constexpr uint32_t kNone = ~uint32_t{0};

  std::vector<QmdFields> distinct;
  std::vector<uint32_t> ofOperation;
};

struct Trace {
  std::string name;
  Origin origin;
  Device device;
  std::vector<Module> modules;
  std::vector<Function> functions;
  std::vector<Stream> streams;
  std::vector<Allocation> allocations;
  std::vector<Limit> limits;
  std::vector<Texture> textures;
  std::vector<Operation> operations;
  std::vector<Range> ranges;
  std::map<OperationId, Content> hostBytes;
  std::vector<Run> runs;
  Gaps gaps;
  std::shared_ptr<const BlobStore> blobs;
  SharedQmds sharedQmds;
  std::vector<Saving> savings;
  std::map<OperationId, StandIn> standIns;

  const Module& operator[](ModuleId id) const { return modules[number(id)]; }
  const Function& operator[](FunctionId id) const { return functions[number(id)]; }
  const Stream& operator[](StreamId id) const { return streams[number(id)]; }
  const Allocation& operator[](AllocationId id) const { return allocations[number(id)]; }
  const Operation& operator[](OperationId id) const { return operations[number(id)]; }

  // Calls `visit(id, operation)` in order.
  template <class Visit>
  void forEachOperation(const Visit& visit) const {
    for (uint64_t id = 0; id < operations.size(); ++id) visit(OperationId{id}, operations[id]);
  }
  // As Operation::decodedQmd, but an outline has it too, with only its shape and mask.
  std::optional<QmdFields> recordedQmd(OperationId id) const;
  const Device& deviceOf(const Run& run) const { return run.info.device ? *run.info.device : device; }
};

Trace loadTrace(File file);

// May move from the record.
using RecordHandler = std::function<void(Record&)>;

// A trace as records, and back. Its gaps and blobs are not among them, nor are the raw times of a recording.
void forEachRecord(const Trace& trace, const RecordHandler& handle);
void addRecord(Trace& trace, Record& record);
// Once `reader` has given its last record. Throws if that left the trace without a GPU.
void finishReading(Trace& trace, const TraceReader& reader);

// Whether code and memory are written, where the trace has them. `refer` writes their hashes alone, and only the times
// that a plan is made from: that is for a process which is given the trace's BlobStore too.
enum class Data : uint8_t { keep, drop, refer };
void saveTrace(const Trace& trace, Data data, File file);

}  // namespace gpurr::inline traces
