#include "analysis/compare/launch_kinds.h"

#include <cmath>
#include <unordered_map>

#include "gpu/kernel_name.h"
#include "gpu/occupancy.h"
#include "gpu/partition_rules.h"

namespace gpurr {
namespace {

using Level = PartitionRules::Rule::Level;

constexpr uint32_t kNone = UINT32_MAX;

// A run keeps its rules as the flags that spell them; this finds which of its grants each launch got.
class GrantFinder {
 public:
  explicit GrantFinder(const Measured& measured) : trace_(measured.trace), namesOf_(trace_.functions.size()) {
    const std::vector<Grant>& grants = measured.run.info.grants;
    for (auto grant = grants.rbegin(); grant != grants.rend(); ++grant) add(*grant);
  }

  const Grant* of(const Operation& operation, uint64_t launchIndex) {
    const uint32_t tenantId = trace_[operation.stream].tenant;
    const auto tenant = tenants_.find(tenantId < trace_.origin.command.size() && !tenants_.contains("")
                                          ? trace_.origin.command[tenantId] + ": "
                                          : "");
    if (tenant == tenants_.end()) return nullptr;
    std::vector<std::string>& names = namesOf_[number(operation.as<Launch>()->function)];
    if (names.empty()) names = spellingsOf(trace_[operation.as<Launch>()->function].name);
    const std::vector<size_t> matching = tenant->second.rules.matching({operation.stream, launchIndex, names});
    return matching.empty() ? nullptr : tenant->second.grants[matching.front()];
  }

 private:
  struct Tenant {
    PartitionRules rules;
    std::vector<const Grant*> grants;  // by rule
  };

  // Where traces ran side by side, the trace's name stands before the flag.
  void add(const Grant& grant) {
    constexpr auto kFlags = std::to_array<std::pair<std::string_view, Level>>({{"--launch-partition ", Level::launch},
                                                                               {"--kernel-partition '", Level::kernel},
                                                                               {"--stream-partition ", Level::stream},
                                                                               {"--partition ", Level::everything}});
    for (const auto& [flag, level] : kFlags) {
      const size_t at = grant.rule.find(flag);
      if (at == std::string::npos) continue;
      std::string value = grant.rule.substr(at + flag.size());
      if (value.ends_with('\'')) value.pop_back();
      Tenant& tenant = tenants_[grant.rule.substr(0, at)];
      tenant.rules.add(level, value);
      tenant.grants.insert(tenant.grants.begin(), &grant);
      return;
    }
  }

  const Trace& trace_;
  std::vector<std::vector<std::string>> namesOf_;
  std::map<std::string, Tenant> tenants_;  // by what stands before their flags
};

std::optional<QmdFields> qmdOf(const Measured& measured, OperationId id) {
  if (const std::optional<QmdFields> recorded = measured.trace.recordedQmd(id)) return recorded;
  const auto replayed = measured.run.qmds.find(id);
  const QmdLayout* layout = replayed == measured.run.qmds.end() ? nullptr : QmdLayout::of(replayed->second);
  return layout == nullptr ? std::nullopt : std::optional(layout->decode(replayed->second));
}

std::vector<SmId> smsFor(const Measured& measured, const Launch& launch, const Grant* grant, const TpcMask& mask) {
  if (grant != nullptr) return grant->granted;
  if (!measured.run.info.sms.empty()) return measured.run.info.sms;
  if (!launch.allowedSms.empty()) return launch.allowedSms;
  const Topology& topology = measured.device().topology;
  const bool masksApply = topology.measured() && topology == measured.trace.device.topology;
  return Partition::leftBy(masksApply ? mask : TpcMask(), topology).sms();
}

Footprint footprintOf(const LaunchKind& kind, const Measured& measured) {
  const Profile& profile = measured.device().profile;
  const Occupancy occupancy = occupancyOf(kind.shape, profile);
  const double warps = occupancy.blocksPerSm * occupancy.perBlock.warps;
  Footprint footprint = {{Resource::registers, kind.shape.registers},
                         {Resource::spillBytes, measured.trace[kind.function].attribute(FunctionAttribute::localBytes)},
                         {Resource::sharedBytes, kind.shape.sharedBytes},
                         {Resource::occupancy, warps / resourcesOfSm(profile).warps}};
  if (const uint64_t resident = occupancy.blocksPerSm * kind.sms.size(); resident > 0)
    footprint[Resource::waves] = static_cast<double>(divideUp(kind.shape.blocks(), resident));
  return footprint;
}

}  // namespace

LaunchKinds::LaunchKinds(const Measured& measured) : kindOf_(measured.trace.operations.size(), kNone) {
  using Key = std::tuple<FunctionId, LaunchShape, std::optional<LaunchShape>, const Grant*, size_t, std::vector<SmId>>;
  std::map<Key, uint32_t> known;
  std::unordered_map<TpcMask, size_t> masks;
  GrantFinder grants(measured);
  uint64_t launchIndex = 0;
  measured.trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return;
    const Grant* grant = grants.of(operation, launchIndex++);
    const std::optional<QmdFields> qmd = qmdOf(measured, id);
    const TpcMask mask = qmd ? qmd->mask.value_or(TpcMask()) : TpcMask();
    LaunchKind kind{launch->function, shapeOf(*launch, measured.trace[launch->function]),
                    qmd ? std::optional(qmd->shape) : std::nullopt};
    const size_t maskId = masks.try_emplace(mask, masks.size()).first->second;
    const auto [entry, isNew] = known.try_emplace(
        {kind.function, kind.shape, kind.shapeInQmd, grant, maskId, launch->allowedSms}, kinds_.size());
    kindOf_[number(id)] = entry->second;
    if (!isNew) return;
    kind.sms = smsFor(measured, *launch, grant, mask);
    kind.footprint = footprintOf(kind, measured);
    kinds_.push_back(std::move(kind));
  });
}

const LaunchKind* LaunchKinds::operator[](OperationId operation) const {
  return kindOf_[number(operation)] == kNone ? nullptr : &kinds_[kindOf_[number(operation)]];
}

}  // namespace gpurr
