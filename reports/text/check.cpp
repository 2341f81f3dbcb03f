#include "reports/check.h"

#include "gpu/profile.h"
#include "reports/text/table.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::reports {
namespace {

using fatbin::FileVerdict;
using fatbin::Fitness;

std::string phraseFor(Fitness fitness) {
  constexpr std::array kPhrases = {"native", "by JIT", "needs linking", "cannot run"};
  return kPhrases.at(number(fitness));
}

std::string headlineOf(const std::string& path, const FileVerdict& verdict) {
  if (verdict.worst == nullptr) return format("{:<14} {}", "no device code", path);
  std::vector<std::string> counts;
  for (const Fitness fitness : fatbin::kFitnesses) {
    if (const size_t count = verdict.count(fitness); count > 0)
      counts.push_back(format("{} {}", count, phraseFor(fitness)));
  }
  if (const size_t count = verdict.countForOtherGpus(); count > 0) counts.push_back(format("{} for other GPUs", count));
  return format("{:<14} {} (kernels: {})", phraseFor(verdict.worst->fitness), path, joined(counts));
}

void writeVerdictLine(Sink& out, const std::string& path, const FileVerdict& verdict) {
  std::string line = headlineOf(path, verdict);
  if (verdict.worst != nullptr && verdict.worst->fitness != Fitness::native) {
    line += format(": {}; {}", verdict.worst->reason, verdict.worst->advice());
  }
  if (const std::string warning = verdict.warning(); !warning.empty()) line += "; warning: " + warning;
  out.line(line);
}

void writeVerdictInFull(Sink& out, const std::string& path, const FileVerdict& verdict, size_t mostKernels) {
  out.line(headlineOf(path, verdict));
  if (verdict.worst == nullptr) return;
  if (verdict.worst->fitness != Fitness::native) {
    out.print("{:<14} {}", "because", verdict.worst->reason);
    out.print("{:<14} {}", "try", verdict.worst->advice());
  }
  if (const std::string warning = verdict.warning(); !warning.empty()) out.print("{:<14} {}", "warning", warning);

  Table table({"verdict", "from", "kernel"});
  for (const auto& [name, judged] : verdict.kernels) {
    const auto& picked = judged->verdict.picked;
    std::string text = judged->isOpaque ? "(opaque code)" : "(code without kernels)";
    if (!name.empty()) text = table.nameOfKernel(std::string(name));
    if (!judged->unit->member.empty()) text += format(" in {}", judged->unit->member);
    if (!picked) text += ": " + judged->verdict.reason;
    table.add({judged->forOtherGpus ? "other GPUs" : phraseFor(judged->verdict.fitness),
               picked ? picked->target() : "-", text});
  }
  out.line();
  table.write(out, mostKernels, Option::kernels);
}

void writeGpu(Sink& out, const api::CheckedGpu& gpu, bool listsKernels) {
  const uint32_t driver = gpu.platform.driverVersion;
  out.print("on {}{}", gpu.platform.gpu().name(),
            driver == 0 ? "" : format(" with a CUDA {} driver", formatDriverVersion(driver)));
  for (const api::CheckedFile& file : gpu.files) {
    if (listsKernels || file.wasNamed) {
      out.line();
      writeVerdictInFull(out, file.code->name, file.verdict, listsKernels ? SIZE_MAX : kUsualRows);
    } else {
      writeVerdictLine(out, file.code->name, file.verdict);
    }
  }
}

}  // namespace

void writeText(Sink& out, const api::CheckResult& result, bool listsKernels) {
  for (const api::CheckedGpu& gpu : result.byGpu) {
    if (&gpu != &result.byGpu.front()) out.line();
    writeGpu(out, gpu, listsKernels);
  }
}

}  // namespace gpurr::reports
