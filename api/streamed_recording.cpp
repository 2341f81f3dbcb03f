#include "api/streamed_recording.h"

#include <algorithm>
#include <cstdlib>

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/mapping.h"
#include "support/temporaries.h"
#include "traces/format/is_trace.h"

namespace gpurr::api {

namespace fs = std::filesystem;

StreamedRecording::StreamedRecording(const Destination& destination) : stream_(destination.open()) {
  requireNoTerminal(stream_);
  std::string pattern = fs::path(folderForTemporaries()) / "gpurr-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw systemError("cannot create " + pattern);
  folder_ = pattern;
}

StreamedRecording::~StreamedRecording() {
  std::error_code isNotEmpty;
  fs::remove(folder_, isNotEmpty);
}

void StreamedRecording::passOn(std::vector<std::string>& traces, const Context& context) const {
  const auto first = std::ranges::find(traces, path());
  if (first != traces.end()) {
    stream_.write(Mapping::readOnly(File::openToRead(path())).bytes());
    fs::remove(path());
    context.note(diagnostics::tracePassedOn(path(), stream_.name()));
    *first = stream_.name();
  }
  if (const size_t left = traces.size() - (first != traces.end() ? 1 : 0); left > 0)
    context.note(diagnostics::tracesNotPassedOn(stream_.name(), left, folder_.string()));
}

}  // namespace gpurr::api
