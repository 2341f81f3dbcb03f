#include "cli/check_report.h"

#include <algorithm>

#include "cli/table.h"
#include "cli/terminal.h"
#include "fatbin/driver_versions.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

using fatbin::FileVerdict;
using fatbin::Fitness;
using fatbin::Verdict;

constexpr std::array kFitnesses = {Fitness::native, Fitness::jit, Fitness::needsLinking, Fitness::cannotRun};

std::string phraseFor(Fitness fitness) {
  constexpr std::array kPhrases = {"native", "by JIT", "needs linking", "cannot run"};
  return kPhrases.at(number(fitness));
}

std::string headlineOf(const std::string& path, const FileVerdict& verdict) {
  if (verdict.worst == nullptr) return format("{:<14} {}", "no device code", path);
  std::vector<std::string> counts;
  for (const Fitness fitness : kFitnesses) {
    if (const size_t count = verdict.count(fitness); count > 0)
      counts.push_back(format("{} {}", count, phraseFor(fitness)));
  }
  if (const size_t count = verdict.countForOtherGpus(); count > 0) counts.push_back(format("{} for other GPUs", count));
  return format("{:<14} {} (kernels: {})", phraseFor(verdict.worst->fitness), path, joined(counts));
}

void addVerdict(Json& json, const Verdict& verdict) {
  json["verdict"] = nameOf(verdict.fitness);
  json["reason"] = verdict.reason;
  if (verdict.picked) json["from"] = verdict.picked->target();
  if (!verdict.flag.empty()) json["nvcc_flag"] = verdict.flag;
  if (verdict.driverNeeded != 0) json["driver_needed"] = fatbin::nameOfDriver(verdict.driverNeeded);
  if (!verdict.warning.empty()) json["warning"] = verdict.warning;
}

}  // namespace

void printVerdictLine(const std::string& path, const FileVerdict& verdict) {
  std::string line = headlineOf(path, verdict);
  if (verdict.worst != nullptr && verdict.worst->fitness != Fitness::native) {
    line += format(": {}; {}", verdict.worst->reason, verdict.worst->advice());
  }
  if (const std::string warning = verdict.warning(); !warning.empty()) line += "; warning: " + warning;
  printLine(line);
}

void printVerdictInFull(const std::string& path, const FileVerdict& verdict, size_t mostKernels) {
  printLine(headlineOf(path, verdict));
  if (verdict.worst == nullptr) return;
  if (verdict.worst->fitness != Fitness::native) {
    print("{:<14} {}", "because", verdict.worst->reason);
    print("{:<14} {}", "try", verdict.worst->advice());
  }
  if (const std::string warning = verdict.warning(); !warning.empty()) print("{:<14} {}", "warning", warning);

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
  printLine();
  table.print(mostKernels, "--kernels");
}

Json jsonOf(const std::string& path, const FileVerdict& verdict, bool withKernels) {
  Json json = {{"file", path}, {"verdict", "no-device-code"}};
  if (verdict.worst != nullptr) addVerdict(json, *verdict.worst);
  if (const std::string warning = verdict.warning(); !warning.empty()) json["warning"] = warning;
  Json& counts = json["counts"];
  for (const Fitness fitness : kFitnesses) counts[std::string(nameOf(fitness))] = verdict.count(fitness);
  counts["other-gpus"] = verdict.countForOtherGpus();
  if (!withKernels) return json;

  Json& kernels = json["kernels"] = Json::array();
  for (const auto& [name, judged] : verdict.kernels) {
    Json& kernel = kernels.emplace_back();
    kernel["name"] = name.empty() ? Json() : Json(name);
    addVerdict(kernel, judged->verdict);
    if (judged->forOtherGpus) kernel["verdict"] = "other-gpus";
    if (!judged->unit->member.empty()) kernel["member"] = judged->unit->member;
  }
  return json;
}

}  // namespace gpurr::cli
