#include "analysis/compare/binaries.h"

#include "analysis/compare/causes.h"
#include "analysis/compare/caveats.h"
#include "analysis/compare/name_pairing.h"
#include "fatbin/compatibility.h"
#include "fatbin/listing.h"
#include "support/diagnostics.h"

namespace gpurr::inline analysis {
namespace {

using Row = Comparison::Row;

// As nvcc spells them, by kind and GPU: sm_90a serves the same card as sm_90.
using Targets = std::map<std::pair<fatbin::ImageKind, uint32_t>, std::string>;

struct BuiltKernel {
  Targets targets;
  uint32_t sm = 0;      // of the newest cubins that suit the GPU, which are what a driver takes
  Footprint footprint;  // the worst of those; empty if there is none
};

struct Build {
  Targets targets;
  std::map<std::string, BuiltKernel> kernels;

  bool hasCubins() const {
    return std::ranges::any_of(kernels, [](const auto& entry) { return !entry.second.footprint.empty(); });
  }
};

Footprint footprintOf(const fatbin::Kernel& kernel, const fatbin::Image& image, const OccupancyQuestion& question) {
  const fatbin::Resources& resources = *kernel.resources;
  Footprint footprint = {{Resource::registers, resources.registers},
                         {Resource::spillBytes, static_cast<double>(resources.stack + resources.local)},
                         {Resource::sharedBytes, static_cast<double>(resources.shared)}};
  if (const auto occupancy = occupancyOf(kernel, image, question)) footprint[Resource::occupancy] = occupancy->fraction;
  return footprint;
}

Build buildOf(const fatbin::CodeFile& file, const OccupancyQuestion& question) {
  const fatbin::Platform platform{question.profile[Attribute::computeMajor], question.profile[Attribute::computeMinor]};
  std::vector<fatbin::Listed> images = listImages(file, /*withPrelinked=*/false);
  readDeclarations(file, images);
  Build build;
  for (const fatbin::Listed& listed : images) {
    const fatbin::Image& image = *listed.image;
    const Targets::value_type target{{image.kind, image.architecture.sm}, image.target()};
    build.targets.insert(target);
    for (const fatbin::Kernel& kernel : listed.declarations.kernels) {
      BuiltKernel& built = build.kernels[kernel.name];
      built.targets.insert(target);
      if (!kernel.resources || !suits(image, platform.gpu()) || image.architecture.sm < built.sm) continue;
      if (std::exchange(built.sm, image.architecture.sm) != image.architecture.sm) built.footprint.clear();
      widen(built.footprint, footprintOf(kernel, image, question));
    }
  }
  return build;
}

// The targets in `before` and `among` that `after` lacks. PTX for an older GPU covers every GPU that newer PTX did.
std::vector<std::string> lostTargets(const Targets& before, const Targets& after, const Targets& among) {
  std::vector<std::string> lost;
  for (const auto& [key, name] : before) {
    const auto oldest = after.lower_bound({key.first, 0});
    const bool isServed = key.first == fatbin::ImageKind::ptx && oldest != after.end() && oldest->first <= key;
    if (!after.contains(key) && !isServed && among.contains(key)) lost.push_back(name);
  }
  return lost;
}

void holdToBase(Row& row, const BuiltKernel& before, const BuiltKernel& after, const Build& newBuild) {
  // An architecture that the whole file lost is reported once, not for each kernel.
  if (const auto lost = lostTargets(before.targets, after.targets, newBuild.targets); !lost.empty())
    row.breaches.push_back("lost its code for " + joined(lost));
  for (const auto& [resource, amount] : after.footprint) {
    const auto former = before.footprint.find(resource);
    if (former == before.footprint.end() || former->second == amount) continue;
    row.reasons.push_back({std::string(kResources[number(resource)].name), formatAmount(resource, former->second),
                           formatAmount(resource, amount)});
  }
}

// With their names only.
std::vector<Row> pairKernels(const Build& before, const Build& after) {
  std::vector<Row> rows;
  std::vector<std::string> removed;
  std::vector<std::string> added;
  for (const auto& [name, kernel] : before.kernels) {
    if (!after.kernels.contains(name)) removed.push_back(name);
  }
  for (const auto& [name, kernel] : after.kernels) {
    if (before.kernels.contains(name)) {
      rows.push_back({name});
    } else {
      added.push_back(name);
    }
  }
  for (const auto& [former, name] : pairNames(removed, added, Kinship::sameFamily))
    rows.push_back({std::exchange(added[name], {}), std::exchange(removed[former], {})});
  for (const auto* names : {&removed, &added}) {
    for (const std::string& name : *names) {
      if (!name.empty()) rows.push_back({name});
    }
  }
  return rows;
}

void judgeKernel(Row& row, const Build& before, const Build& after, const Bounds& bounds, Comparison::Edits& edits) {
  const auto first = before.kernels.find(row.formerName.empty() ? row.name : row.formerName);
  const auto second = after.kernels.find(row.name);
  if (first != before.kernels.end()) row.before = {.count = 1, .footprint = first->second.footprint};
  if (second != after.kernels.end()) row.after = {.count = 1, .footprint = second->second.footprint};
  row.breaches = breachesOf(row.before.footprint, row.after.footprint, bounds, /*mayGrow=*/false);
  if (row.before.count == row.after.count) holdToBase(row, first->second, second->second, after);
  row.isJudged = !bounds.ignore.value_or(false);
  if (!row.breaches.empty()) row.verdict = Verdict::worse;
  ++(row.before.count == 0 ? edits.added : row.after.count == 0 ? edits.removed : edits.paired);
  if (!row.formerName.empty()) ++edits.renamed;
}

Comparison compareFiles(const fatbin::CodeFile& before, const fatbin::CodeFile& after,
                        const OccupancyQuestion& question, const Limits& limits) {
  const Build first = buildOf(before, question);
  const Build second = buildOf(after, question);
  const std::string gpu = question.profile.architecture();
  Comparison result{.before = {.trace = before.name, .gpu = gpu},
                    .after = {.trace = after.name, .gpu = gpu},
                    .judgesTimes = false,
                    .whole = {"total", {}, {first.kernels.size()}, {second.kernels.size()}},
                    .kernels = pairKernels(first, second)};
  LimitFinder finder(limits);
  for (Row& row : result.kernels)
    judgeKernel(row, first, second, finder.boundsOf(row.name, row.formerName), result.edits);
  finder.requireEveryRuleUsed();
  sortByImportance(result.kernels);
  result.causes = causesOf(result.kernels);

  result.whole.isJudged = true;
  if (const auto lost = lostTargets(first.targets, second.targets, first.targets); !lost.empty()) {
    result.whole.breaches.push_back("lost all code for " + joined(lost));
    result.whole.verdict = Verdict::worse;
  }
  if (fails(result.whole.verdict) || std::ranges::any_of(result.kernels, &Row::failsComparison)) {
    result.verdict = Verdict::worse;
    return result;
  }
  for (const auto& [file, build] : {std::pair(&before, &first), std::pair(&after, &second)}) {
    if (!build->hasCubins()) result.doubts.push_back(diagnostics::noCompiledKernel(file->name, gpu));
  }
  std::vector<Row> unpaired;
  std::ranges::copy_if(result.kernels, std::back_inserter(unpaired),
                       [](const Row& row) { return row.isJudged && row.before.count != row.after.count; });
  doubtUnpaired(result, unpaired, result.doubts);
  if (result.doubts.empty()) result.verdict = Verdict::same;
  return result;
}

}  // namespace

Comparison compareBinaries(const DeviceCode& before, const DeviceCode& after, const OccupancyQuestion& question,
                           const Limits& limits) {
  Comparison result = compareFiles(before.file, after.file, question, limits);
  for (const DeviceCode* code : {&before, &after}) {
    if (code->gaps.empty()) continue;
    result.doubts.push_back(diagnostics::traceIncomplete(code->file.name, code->gaps.front()));
    result.verdict = Verdict::inconclusive;
  }
  return result;
}

}  // namespace gpurr::inline analysis
