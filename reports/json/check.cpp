#include "reports/check.h"

#include "fatbin/driver_versions.h"
#include "gpu/profile.h"
#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

void writeReason(JsonWriter& json, const fatbin::Verdict& verdict) {
  json.field("reason", verdict.reason);
  if (verdict.picked) json.field("from", verdict.picked->target());
  if (!verdict.flag.empty()) json.field("nvcc_flag", verdict.flag);
  if (verdict.driverNeeded != 0) json.field("driver_needed", fatbin::nameOfDriver(verdict.driverNeeded));
}

void writeKernel(JsonWriter& json, const fatbin::KernelVerdict& kernel) {
  const fatbin::UnitVerdict& judged = *kernel.unit;
  json.field("name", nullUnless(!kernel.name.empty(), kernel.name));
  json.field("verdict", judged.forOtherGpus ? "other-gpus" : nameOf(judged.verdict.fitness));
  writeReason(json, judged.verdict);
  if (!judged.verdict.warning.empty()) json.field("warning", judged.verdict.warning);
  if (!judged.unit->member.empty()) json.field("member", judged.unit->member);
}

void writeFile(JsonWriter& json, const api::CheckedFile& file, bool withKernels) {
  const fatbin::FileVerdict& verdict = file.verdict;
  json.field("file", file.code->name);
  json.field("verdict", verdict.worst != nullptr ? nameOf(verdict.worst->fitness) : "no-device-code");
  if (verdict.worst != nullptr) writeReason(json, *verdict.worst);
  if (const std::string warning = verdict.warning(); !warning.empty()) json.field("warning", warning);
  json.object("counts", [&] {
    for (const fatbin::Fitness fitness : fatbin::kFitnesses) json.field(nameOf(fitness), verdict.count(fitness));
    json.field("other-gpus", verdict.countForOtherGpus());
  });
  if (withKernels) json.objects("kernels", verdict.kernels, [&](const auto& kernel) { writeKernel(json, kernel); });
}

void writeGpu(JsonWriter& json, const api::CheckedGpu& gpu, bool isOk, bool listsKernels) {
  const uint32_t driver = gpu.platform.driverVersion;
  json.field("arch", gpu.platform.gpu().name());
  json.field("driver", nullUnless(driver != 0, formatDriverVersion(driver)));
  json.field("ok", isOk);
  json.objects("files", gpu.files, [&](const auto& file) { writeFile(json, file, listsKernels || file.wasNamed); });
}

}  // namespace

void writeJson(Sink& out, const api::CheckResult& result, bool listsKernels) {
  writeJsonObject(out, [&](JsonWriter& json) {
    writeGpu(json, result.byGpu.back(), result.allCanRun && result.errors.empty(), listsKernels);
    if (result.byGpu.size() > 1) {
      json.objects("archs", result.byGpu, [&](const api::CheckedGpu& gpu) {
        writeGpu(json, gpu, gpu.allCanRun && result.errors.empty(), listsKernels);
      });
    }
    json.objects("skipped", result.skipped, [&](const fatbin::Skipped& skipped) {
      json.field("file", skipped.file);
      json.field("reason", skipped.reason);
    });
    json.array("errors", [&] {
      for (const Error& error : result.errors) json.value(error.message());
    });
  });
}

}  // namespace gpurr::reports
