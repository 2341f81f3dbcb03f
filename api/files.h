// Reading and writing the files that calls are given.
#pragma once

#include "api/context.h"
#include "fatbin/code_file.h"
#include "traces/model/trace.h"

namespace gpurr::api {

// A profile or a scenario is imported into a file in memory, with the usual choices. Any other file is returned as it
// is.
File asTraceFile(File file, const Context& context = {});
inline File openAsTrace(const std::string& path, const Context& context = {}) {
  return asTraceFile(File::openToRead(path), context);
}

// These two note what an incomplete trace lacks.
Trace openTrace(const std::string& path, const Context& context = {});
fatbin::CodeFile openCode(const std::string& path, const Context& context = {});
void noteGaps(const std::string& trace, const Gaps& gaps, const Context& context);

// Replaces an existing file only once the trace is whole.
void writeTrace(const Trace& trace, Data data, const std::string& path);

// Throws now if an output could not be written later, or is also an input or another output. Skips empty names.
void requireWritable(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace gpurr::api
