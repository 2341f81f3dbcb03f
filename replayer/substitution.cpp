#include "replayer/substitution.h"

#include <set>

#include "fatbin/compatibility.h"
#include "fatbin/contents.h"
#include "fatbin/cubin.h"
#include "gpu/kernel_name.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

struct Replacement {
  fatbin::Image image;
  fatbin::Kernel kernel;
  std::vector<fatbin::Variable> variables;
};

// nvcc puts a hash of the source file into the symbols of anonymous namespaces, and the signature has none.
using Replacements = std::multimap<std::string, Replacement>;

Replacements replacementsIn(const fatbin::CodeFile& build, const Trace& trace, const std::string& glob, Notes& notes) {
  std::set<std::string> wanted;
  const auto isChosen = [&](const std::string& name) { return glob.empty() || matchesGlob(glob, name); };
  for (const Function& function : trace.functions) {
    if (std::ranges::any_of(spellingsOf(function.name), isChosen)) wanted.insert(demangledName(function.name));
  }
  const Profile& profile = trace.device.profile;
  const fatbin::Platform platform{profile[Attribute::computeMajor], profile[Attribute::computeMinor]};

  Replacements replacements;
  fatbin::Unpacker unpacker;
  std::set<std::string> refusals;
  for (const fatbin::Unit& unit : build.units) {
    if (unit.role == fatbin::Unit::Role::prelinked) continue;
    try {
      const fatbin::Verdict verdict = fatbin::judge(unit.container, platform, unpacker);
      if (!verdict.picked || verdict.fitness > fatbin::Fitness::jit) {
        refusals.insert(verdict.reason);
        continue;
      }
      const fatbin::Declarations declared = fatbin::declarationsOf(*verdict.picked, unpacker);
      for (const fatbin::Kernel& kernel : declared.kernels) {
        const std::string signature = demangledName(kernel.name);
        if (wanted.contains(signature))
          replacements.emplace(signature, Replacement{*verdict.picked, kernel, declared.variables});
      }
    } catch (const Error& error) {
      throw build.blame(unit, error);
    }
  }
  for (const std::string& why : refusals)
    notes.push_back(diagnostics::codeCannotRun(build.name, profile.architecture(), why));
  return replacements;
}

uint64_t volumeOf(const fatbin::Extent& extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

Dim3 blockOf(const Launch& recorded, const fatbin::Kernel& kernel, const Candidate& own) {
  if (own.block) return own.block->applyTo(recorded.block);
  const std::optional<fatbin::Extent>& required = kernel.bounds.requiredThreads;
  return required ? Dim3{(*required)[0], (*required)[1], (*required)[2]} : recorded.block;
}

std::optional<std::string> whyNotFor(const fatbin::Kernel& kernel, const Function& function,
                                     const std::vector<Launch*>& launches, const Candidate& own) {
  const auto isLaidOutAlike = [](const fatbin::KernelParameter& now, Parameter then) {
    return now.size == then.size && now.offset.value_or(then.offset) == then.offset;
  };
  if (!std::ranges::equal(kernel.parameters, function.parameters, isLaidOutAlike))
    return "its parameters are laid out differently";
  const fatbin::LaunchBounds& bounds = kernel.bounds;
  const auto differs = [](const std::optional<fatbin::Extent>& needed, Dim3 given) {
    return needed && *needed != fatbin::Extent{given.x, given.y, given.z};
  };
  for (const Launch* launch : launches) {
    const Dim3 block = blockOf(*launch, kernel, own);
    if ((bounds.maxThreads && volumeOf(*bounds.maxThreads) < block.volume()) || differs(bounds.requiredThreads, block))
      return format("it does not take {}blocks of {} threads", own.block ? "" : "the recorded ", block.volume());
    if (differs(bounds.cluster, launch->cluster)) return "it needs other clusters than the recorded ones";
  }
  return std::nullopt;
}

void takeResources(Function& function, const Replacement& replacement, const Profile& profile) {
  const std::optional<fatbin::Resources>& resources = replacement.kernel.resources;
  if (!resources) return;  // PTX has none until the driver compiles it
  const auto set = [&](FunctionAttribute which, uint64_t value) {
    function.attributes[which] = static_cast<int32_t>(std::min<uint64_t>(value, INT32_MAX));
  };
  set(FunctionAttribute::registers, resources->registers);
  set(FunctionAttribute::staticSharedBytes,
      fatbin::ownSharedBytes(*resources, replacement.image, profile[Attribute::reservedSharedBytesPerBlock]));
  set(FunctionAttribute::localBytes, resources->stack + resources->local);
}

class Substituter {
 public:
  Substituter(const Trace& trace, const fatbin::CodeFile& build, const Candidate& own)
      : original_(trace),
        build_(build),
        own_(own),
        result_{trace},
        replacements_(replacementsIn(build, trace, own.kernel, result_.notes)),
        blobs_(trace.blobs->duplicate()) {
    result_.trace.name = format("{} with {}", trace.name, build.name);
    result_.trace.runs.clear();
    result_.trace.blobs = blobs_;
  }

  Substitution run() && {
    std::vector<std::vector<Launch*>> launchesOf(original_.functions.size());
    for (Operation& operation : result_.trace.operations) {
      if (auto* launch = std::get_if<Launch>(&operation.action)) launchesOf[number(launch->function)].push_back(launch);
    }
    for (size_t id = 0; id < launchesOf.size(); ++id) {
      if (!launchesOf[id].empty()) replace(result_.trace.functions[id], launchesOf[id]);
    }
    if (own_.hasOwnShape() && result_.matched.size() > 1) {
      throw badInput("{} replaces {} kernels, and a grid, a block or shared memory is for one", build_.name,
                     result_.matched.size())
          .advising(format("{},kernel={}", own_.name, baseName(result_.matched.front())));
    }
    // The recorded QMDs describe the old code, and the replay makes new ones.
    for (Operation& operation : result_.trace.operations) {
      const auto* launch = operation.as<Launch>();
      const std::optional<QmdFields> qmd = operation.decodedQmd();
      if (launch != nullptr && !(qmd && qmd->mask) && result_.trace[launch->function] != original_[launch->function])
        operation.qmds.clear();
    }
    for (const ModuleId module : stillLaunched_) {
      if (!lostGlobals_.contains(module)) continue;
      const std::string& file = original_[module].file;
      result_.notes.push_back(diagnostics::globalsMoved(file.empty() ? "the recorded module" : printable(file)));
    }
    return std::move(result_);
  }

 private:
  void replace(Function& function, const std::vector<Launch*>& launches) {
    const bool isNew = listed_.insert(function.name).second;
    std::string why = own_.kernel.empty() ? format("{} has no kernel of that name", build_.name)
                                          : format("{} has no such kernel that matches '{}'", build_.name, own_.kernel);
    const auto [first, end] = replacements_.equal_range(demangledName(function.name));
    for (auto entry = first; entry != end && function.module; ++entry) {
      const Replacement& replacement = entry->second;
      if (const auto mismatch = whyNotFor(replacement.kernel, function, launches, own_)) {
        why = *mismatch;
        continue;
      }
      if (isNew && std::next(first) != end)
        result_.notes.push_back(diagnostics::kernelNameAmbiguous(build_.name, shortName(function.name)));
      if (isNew) result_.matched.push_back(function.name);
      for (Launch* launch : launches) reshape(*launch, replacement.kernel);
      function.module = moduleFor(replacement, *function.module);
      function.name = replacement.kernel.name;
      return takeResources(function, replacement, original_.device.profile);
    }
    if (isNew) result_.unmatched.push_back({function.name, why, first != end});
    if (function.module) stillLaunched_.insert(*function.module);
  }

  void reshape(Launch& launch, const fatbin::Kernel& kernel) {
    const Dim3 block = blockOf(launch, kernel, own_);
    if (!own_.block && block != launch.block)
      addNew(result_.notes, {diagnostics::requiredBlockTaken(shortName(kernel.name), build_.name, block.volume())});
    launch.block = block;
    if (own_.grid) launch.grid = own_.grid->applyTo(launch.grid);
    launch.dynamicSharedBytes = own_.dynamicSharedBytes.value_or(launch.dynamicSharedBytes);
  }

  ModuleId moduleFor(const Replacement& replacement, ModuleId replaced) {
    Trace& trace = result_.trace;
    const auto [entry, isNew] = moduleOf_.try_emplace({replacement.image.stored.bytes().data(), replaced},
                                                      static_cast<ModuleId>(trace.modules.size()));
    if (!isNew) return entry->second;
    trace.modules.push_back(
        {blobs_->keep(unpacker_.unpack(replacement.image).bytes()), std::string(fileNameOf(build_.name))});
    for (Allocation& global : trace.allocations) {
      const auto isSame = [&](const fatbin::Variable& variable) {
        return variable.name == global.symbol && variable.size == global.range.size;
      };
      // Variables that the compiler generates, such as string literals, get new numbers in each build.
      if (global.kind != Allocation::Kind::global || global.module != replaced || global.symbol.starts_with('$') ||
          std::ranges::none_of(replacement.variables, isSame))
        continue;
      global.module = entry->second;
      lostGlobals_.insert(replaced);
    }
    return entry->second;
  }

  const Trace& original_;
  const fatbin::CodeFile& build_;
  const Candidate& own_;
  Substitution result_;
  Replacements replacements_;
  std::shared_ptr<BlobStore> blobs_;
  fatbin::Unpacker unpacker_;
  std::map<std::pair<const std::byte*, ModuleId>, ModuleId> moduleOf_;
  std::set<std::string> listed_;
  std::set<ModuleId> stillLaunched_;
  std::set<ModuleId> lostGlobals_;
};

}  // namespace

Substitution substitute(const Trace& trace, const fatbin::CodeFile& build, const Candidate& own) {
  return Substituter(trace, build, own).run();
}

}  // namespace gpurr::inline replayer
