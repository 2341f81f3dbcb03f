// Writes the records of a trace to a new file, with or without the code and memory that they name.
#pragma once

#include "support/paged_vector.h"
#include "traces/format/writer.h"
#include "traces/model/trace.h"

namespace gpurr::inline traces {

class TraceSaver {
 public:
  // `source` gives the name, the gaps and the blobs.
  TraceSaver(const Trace& source, Data data, File file);

  // Throws if the record cannot follow those before it. May change the record.
  void add(Record& record);
  void finish();

 private:
  // False if the record is left out.
  bool prepare(Record& record);
  void prepare(Operation& operation);
  void copy(const Content& content, TraceWriter::Material material = TraceWriter::Material::memory);
  void copyResult(const Content& result);

  const Trace& source_;
  Data data_;
  bool hasData_;
  TraceWriter writer_;
  Validator validator_;
  uint64_t operations_ = 0;
  PagedVector<bool> isUpload_;  // by operation
  Bytes piece_;
};

}  // namespace gpurr::inline traces
