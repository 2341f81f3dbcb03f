#include "reports/diverge.h"

#include "gpu/kernel_name.h"
#include "reports/text/table.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

std::string_view inWords(Divergence::Cause cause) {
  return std::to_array<std::string_view>(
             {"other code", "other arguments", "other inputs", "the same code and arguments, and another result"})
      .at(number(cause));
}

void writeFirst(Sink& out, const Divergence& divergence, const Divergence::First& first) {
  const auto writeSite = [&](const std::optional<Divergence::Site>& site, const std::string& trace) {
    if (site) out.print("  {}: launch {} ({})", trace, site->launch, shortName(site->kernel));
  };
  out.print("first difference: launch {} ({})", first.site().launch, shortName(first.site().kernel));
  if (divergence.traces.size() > 1) {
    writeSite(first.before, divergence.traces.front());
    writeSite(first.after, divergence.traces.back());
  }
  out.print("cause: {}", inWords(first.cause));
  out.print("  {}", first.detail);
}

}  // namespace

void writeText(Sink& out, const Divergence& divergence) {
  if (divergence.first) writeFirst(out, divergence, *divergence.first);
  if (!divergence.unsteady.empty()) {
    Table table({"launches", "first", "results", "kernel"});
    for (const Divergence::Unsteady& kernel : divergence.unsteady) {
      table.add({std::to_string(kernel.launches), std::to_string(kernel.first.launch),
                 kernel.dependsOnPartition ? "depend on the partition" : "vary from run to run",
                 table.nameOfKernel(kernel.first.kernel)});
    }
    table.write(out);
  }
  for (const Diagnostic& doubt : divergence.doubts) out.print("not compared: {}", doubt.text(out.spelling()));
  out.print("verdict: {} ({} the same outputs{})", divergence.verdict(),
            counted(divergence.agreeing, "launch gave", "launches gave"),
            divergence.first && divergence.traces.size() > 1 ? " before it" : "");
}

}  // namespace gpurr::reports
