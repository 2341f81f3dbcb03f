#include "traces/import/formats/nsight_report.h"

#include <unistd.h>

#include <filesystem>

#include "support/child_process.h"
#include "support/error.h"
#include "support/temporaries.h"
#include "support/text.h"

namespace gpurr::inline traces {

File exportedByNsys(const File& report) {
  constexpr int kNotFound = 127;
  const std::string command = format("nsys export --type sqlite {}", report.name());
  // nsys goes by a file's ending, and this one may have another, or may have come through a pipe.
  const TemporaryFolder folder;
  const std::string input = folder.path() / "capture.nsys-rep";
  const std::string output = folder.path() / "capture.sqlite";
  std::error_code failure;
  std::filesystem::copy_file(format("/proc/self/fd/{}", report.descriptor()), input, failure);
  if (failure) throw unavailable("cannot copy it to {}: {}", input, failure.message());

  const File log = File::inMemory("what nsys printed");
  ChildProcess nsys("/usr/bin/env", {"env", "nsys", "export", "-t", "sqlite", "-q", "true", "-o", output, input},
                    {.descriptors = {{log.descriptor(), STDOUT_FILENO}, {log.descriptor(), STDERR_FILENO}}});
  const ChildProcess::Ending ending = nsys.wait();
  if (ending.exitStatus == kNotFound) {
    throw badInput("it is a report of Nsight Systems, which only nsys can read, and there is no nsys on the PATH")
        .advising(command + ", where nsys is installed, and then the .sqlite file that it writes");
  }
  if (ending.signal || ending.exitStatus.value_or(0) != 0 || !std::filesystem::exists(output)) {
    const Bytes printed = log.readAll();
    throw badInput("nsys could not export it: {}", printable(trimmed(textOf(printed)).substr(0, 400)))
        .advising(command + ", with an nsys at least as new as the report");
  }
  return File::openToRead(output);
}

}  // namespace gpurr::inline traces
