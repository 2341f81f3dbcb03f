#include "reports/extract.h"

#include "gpu/kernel_name.h"
#include "support/units.h"

namespace gpurr::reports {

void writeText(Sink& out, const api::Extracted& extracted) {
  constexpr auto kChecks = std::to_array<std::string_view>(
      {"checked bit for bit", "checked within a tolerance", "checked in part", "not checked"});
  out.print("launch   {} ({})", extracted.launch, shortName(extracted.kernel));
  out.print("folder   {}, {}, {} PTX", extracted.folder, formatSize(extracted.folderBytes),
            extracted.hasPtx ? "with" : "without");
  out.print("inputs   {}", formatSize(extracted.inputBytes));
  out.print("results  {}, {}", formatSize(extracted.resultBytes), kChecks.at(number(extracted.check)));
  out.print("run it   make -C {} run{}", extracted.folder,
            extracted.smCount ? format("    # under GPGPU-Sim, on {} SMs", *extracted.smCount) : "");
}

}  // namespace gpurr::reports
