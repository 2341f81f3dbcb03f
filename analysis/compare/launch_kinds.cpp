#include "analysis/compare/launch_kinds.h"

#include <cmath>
#include <unordered_map>

#include "gpu/fit.h"
#include "gpu/kernel_name.h"
#include "gpu/occupancy.h"
#include "gpu/partition.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::inline analysis {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// Finds which of a run's grants each launch got.
class GrantFinder {
 public:
  explicit GrantFinder(const Measured& measured)
      : trace_(measured.trace), run_(measured.run.info), namesOf_(trace_.functions.size()) {
    for (uint32_t stream = 0; stream < trace_.streams.size(); ++stream)
      members_.try_emplace(trace_.streams[stream].tenant, Member{stream});
  }

  // Takes every launch in turn.
  const Grant* of(const Operation& operation) {
    if (run_.grants.empty() || !run_.areRulesKnown) return nullptr;
    const uint32_t tenant = trace_[operation.stream].tenant;
    Member& member = members_[tenant];
    std::vector<std::string>& names = namesOf_[number(operation.as<Launch>()->function)];
    if (names.empty()) names = spellingsOf(trace_[operation.as<Launch>()->function].name);
    const WorkSelector::Work work{StreamId{number(operation.stream) - member.firstStream},
                                  member.launches.next(operation), names};
    const auto grant = std::ranges::find_if(
        run_.grants, [&](const Grant& one) { return one.member == tenant && one.selector.selects(work); });
    return grant == run_.grants.end() ? nullptr : &*grant;
  }

 private:
  // Where traces ran side by side, the rules of each count its own streams and launches.
  struct Member {
    uint32_t firstStream = 0;
    LaunchCounter launches;
  };

  const Trace& trace_;
  const RunInfo& run_;
  std::vector<std::vector<std::string>> namesOf_;
  std::map<uint32_t, Member> members_;
};

std::optional<QmdFields> qmdOf(const Measured& measured, OperationId id) {
  if (const std::optional<QmdFields> recorded = measured.trace.recordedQmd(id)) return recorded;
  const auto replayed = measured.run.qmds.find(id);
  const QmdLayout* layout = replayed == measured.run.qmds.end() ? nullptr : QmdLayout::of(replayed->second);
  return layout == nullptr ? std::nullopt : std::optional(layout->decode(replayed->second));
}

// A launch that does not fit what its rule granted can only have run widened.
std::vector<SmId> smsFrom(const Grant& grant, const LaunchShape& shape, const Device& device) {
  if (grant.granted.empty() || (!shape.cooperative && shape.clusterSize() <= 1)) return grant.granted;
  const TpcMask mask = widenedToFit(shape, Partition("", grant.granted, device.topology).mask(), {}, device);
  return Partition::leftBy(mask, device.topology).sms();
}

std::vector<SmId> smsFor(const Measured& measured, const Launch& launch, const TpcMask& mask) {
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

  measured.trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return;
    const Grant* grant = grants.of(operation);
    const std::optional<QmdFields> qmd = qmdOf(measured, id);
    const TpcMask mask = qmd ? qmd->mask.value_or(TpcMask()) : TpcMask();
    LaunchKind kind{launch->function, shapeOf(*launch, measured.trace[launch->function]),
                    qmd ? std::optional(qmd->shape) : std::nullopt};
    const size_t maskId = masks.try_emplace(mask, masks.size()).first->second;
    const auto [entry, isNew] = known.try_emplace(
        {kind.function, kind.shape, kind.shapeInQmd, grant, maskId, launch->allowedSms}, kinds_.size());
    kindOf_[number(id)] = entry->second;
    if (!isNew) return;
    kind.sms = grant != nullptr ? smsFrom(*grant, kind.shape, measured.device()) : smsFor(measured, *launch, mask);
    kind.footprint = footprintOf(kind, measured);
    kinds_.push_back(std::move(kind));
  });
}

const LaunchKind* LaunchKinds::operator[](OperationId operation) const {
  return kindOf_[number(operation)] == kNone ? nullptr : &kinds_[kindOf_[number(operation)]];
}

}  // namespace gpurr::inline analysis
