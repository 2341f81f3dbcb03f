#include "api/trim.h"

#include "api/files.h"
#include "support/diagnostics.h"
#include "traces/format/output_file.h"

namespace gpurr::api {

void trim(const TrimRequest& request, const Context& context) {
  requireWritable({request.output}, {request.trace});
  OutputFile output(request.output);
  const Trimmed result = trimFile(openAsTrace(request.trace, context), request.launches, request.data, output.open());
  output.commit();
  noteGaps(request.trace, result.gaps, context);
  if (result.lacksChecks) context.note(diagnostics::checksWereCut());
}

}  // namespace gpurr::api
