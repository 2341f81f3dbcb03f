#include "analysis/compare/binaries.h"

#include <set>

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

struct Images {
  explicit Images(const fatbin::CodeFile& file) : all(listImages(file, /*withPrelinked=*/false)) {
    readDeclarations(file, all);
    for (const fatbin::Listed& listed : all) {
      const auto first = byLibrary.try_emplace(listed.unit->library, &listed, 0).first;
      first->second = {first->second.data(), &listed + 1};
    }
  }

  std::vector<fatbin::Listed> all;
  std::map<std::string_view, std::span<const fatbin::Listed>> byLibrary;
};

// Both builds for one GPU: whole, or one library of a wheel.
struct View {
  std::string label;  // that stands before what it finds
  Build before;
  Build after;
};

Build buildOf(std::span<const fatbin::Listed> images, const OccupancyQuestion& question) {
  const fatbin::Platform platform{question.profile[Attribute::computeMajor], question.profile[Attribute::computeMinor]};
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

// The first view holds every kernel. A wheel may have one kernel in several libraries, such as one for each version of
// CUDA, and the worst of them would hide a change in another; so libraries of the same path are compared as well.
std::vector<View> viewsOf(const Images& before, const Images& after, const std::vector<OccupancyQuestion>& questions) {
  std::vector<View> views;
  for (const OccupancyQuestion& question : questions) {
    const std::string gpu = questions.size() > 1 ? format("on {}, ", question.profile.architecture()) : "";
    views.push_back({gpu, buildOf(before.all, question), buildOf(after.all, question)});
    if (before.byLibrary.size() < 2 && after.byLibrary.size() < 2) continue;
    for (const auto& [library, images] : before.byLibrary) {
      if (const auto other = after.byLibrary.find(library); other != after.byLibrary.end())
        views.push_back(
            {format("{}in {}, ", gpu, library), buildOf(images, question), buildOf(other->second, question)});
    }
  }
  return views;
}

// Adds those that no earlier view has found.
void addBreaches(Row& row, const std::vector<std::string>& found, const View& view, std::set<std::string>& known) {
  for (const std::string& breach : found) {
    if (known.insert(breach).second) row.breaches.push_back(view.label + breach);
    row.verdict = Verdict::worse;
  }
}

Row judgedIn(const View& view, const Row& names, const Bounds& bounds) {
  Row row{names.name, names.formerName};
  const auto first = view.before.kernels.find(row.formerName.empty() ? row.name : row.formerName);
  const auto second = view.after.kernels.find(row.name);
  if (first != view.before.kernels.end()) row.before = {.count = 1, .footprint = first->second.footprint};
  if (second != view.after.kernels.end()) row.after = {.count = 1, .footprint = second->second.footprint};
  row.breaches = breachesOf(row.before.footprint, row.after.footprint, bounds, /*mayGrow=*/false);
  if (row.before.count + row.after.count == 2) holdToBase(row, first->second, second->second, view.after);
  return row;
}

// The row shows the figures of the first view in which the kernel fails.
void judgeKernel(Row& row, const std::vector<View>& views, const Bounds& bounds, Comparison::Edits& edits) {
  std::set<std::string> known;
  for (const View& view : views) {
    const Row seen = judgedIn(view, row, bounds);
    const bool isFirst = &view == views.data();
    if (isFirst) std::tie(row.before.count, row.after.count) = std::pair(seen.before.count, seen.after.count);
    if (isFirst || (row.breaches.empty() && !seen.breaches.empty())) {
      row.before.footprint = seen.before.footprint;
      row.after.footprint = seen.after.footprint;
      row.reasons = seen.reasons;
    }
    addBreaches(row, seen.breaches, view, known);
  }
  row.isJudged = !bounds.ignore.value_or(false);
  ++(row.before.count == 0 ? edits.added : row.after.count == 0 ? edits.removed : edits.paired);
  if (!row.formerName.empty()) ++edits.renamed;
}

// A library whose path changed is judged among all the others, which is enough unless they hide its kernels.
void doubtLoneLibraries(const Images& images, const Images& others, const std::string& file, Notes& doubts) {
  std::map<std::string_view, std::set<std::string_view>> librariesOf;
  for (const fatbin::Listed& listed : images.all) {
    for (const fatbin::Kernel& kernel : listed.declarations.kernels)
      librariesOf[kernel.name].insert(listed.unit->library);
  }
  std::set<std::string_view> hidden;
  for (const auto& [kernel, libraries] : librariesOf) {
    if (libraries.size() > 1) hidden.insert(libraries.begin(), libraries.end());
  }
  for (const std::string_view library : hidden) {
    if (!others.byLibrary.contains(library))
      doubts.push_back(diagnostics::libraryIsUnpaired(std::string(library), file));
  }
}

Comparison compareFiles(const fatbin::CodeFile& before, const fatbin::CodeFile& after,
                        const std::vector<OccupancyQuestion>& questions, const Limits& limits) {
  const Images imagesBefore(before);
  const Images imagesAfter(after);
  const std::vector<View> views = viewsOf(imagesBefore, imagesAfter, questions);
  const Build& first = views.front().before;
  const Build& second = views.front().after;
  std::vector<std::string> gpus;
  gpus.reserve(questions.size());
  for (const OccupancyQuestion& question : questions) gpus.push_back(question.profile.architecture());
  Comparison result{.before = {.trace = before.name, .gpu = joined(gpus)},
                    .after = {.trace = after.name, .gpu = joined(gpus)},
                    .judgesTimes = false,
                    .whole = {"total", {}, {first.kernels.size()}, {second.kernels.size()}},
                    .kernels = pairKernels(first, second)};
  LimitFinder finder(limits);
  for (Row& row : result.kernels) judgeKernel(row, views, finder.boundsOf(row.name, row.formerName), result.edits);
  finder.requireEveryRuleUsed();
  sortByImportance(result.kernels);
  result.causes = causesOf(result.kernels);

  result.whole.isJudged = true;
  std::set<std::string> known;
  for (const View& view : views) {
    if (const auto lost = lostTargets(view.before.targets, view.after.targets, view.before.targets); !lost.empty())
      addBreaches(result.whole, {"lost all code for " + joined(lost)}, view, known);
  }
  if (fails(result.whole.verdict) || std::ranges::any_of(result.kernels, &Row::failsComparison)) {
    result.verdict = Verdict::worse;
    return result;
  }
  for (size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    const View& whole = views[gpu * views.size() / gpus.size()];
    if (!whole.before.hasCubins()) result.doubts.push_back(diagnostics::noCompiledKernel(before.name, gpus[gpu]));
    if (!whole.after.hasCubins()) result.doubts.push_back(diagnostics::noCompiledKernel(after.name, gpus[gpu]));
  }
  doubtLoneLibraries(imagesBefore, imagesAfter, before.name, result.doubts);
  doubtLoneLibraries(imagesAfter, imagesBefore, after.name, result.doubts);
  std::vector<Row> unpaired;
  std::ranges::copy_if(result.kernels, std::back_inserter(unpaired),
                       [](const Row& row) { return row.isJudged && row.before.count != row.after.count; });
  doubtUnpaired(result, unpaired, result.doubts);
  if (result.doubts.empty()) result.verdict = Verdict::same;
  return result;
}

}  // namespace

Comparison compareBinaries(const DeviceCode& before, const DeviceCode& after,
                           const std::vector<OccupancyQuestion>& questions, const Limits& limits) {
  Comparison result = compareFiles(before.file, after.file, questions, limits);
  for (const DeviceCode* code : {&before, &after}) {
    for (const auto& [file, reason] : code->file.skipped)
      result.notes.push_back(diagnostics::fileSkipped(file, reason));
    if (code->gaps.empty()) continue;
    result.doubts.push_back(diagnostics::traceIncomplete(code->file.name, code->gaps.front()));
    result.verdict = Verdict::inconclusive;
  }
  return result;
}

}  // namespace gpurr::inline analysis
