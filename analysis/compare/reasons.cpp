#include "analysis/compare/reasons.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <set>

#include "gpu/partition.h"
#include "support/format.h"

namespace gpurr::inline analysis {
namespace {

std::vector<Nanoseconds> overlapIn(const Repetition& times) {
  struct Edge {
    Nanoseconds time;
    bool isStart;
    size_t operation;
  };
  std::vector<Edge> edges;
  edges.reserve(2 * times.intervals().size());
  for (size_t operation = 0; operation < times.intervals().size(); ++operation) {
    const std::optional<Interval>& interval = times.intervals()[operation];
    if (!interval) continue;
    edges.push_back({interval->start, true, operation});
    edges.push_back({interval->end, false, operation});
  }
  if (!std::ranges::is_sorted(edges, {}, &Edge::time)) std::ranges::sort(edges, {}, &Edge::time);

  std::vector<Nanoseconds> overlap(times.intervals().size());
  Nanoseconds shared{};  // so far, with two or more running
  Nanoseconds previous{};
  int64_t running = 0;
  for (const auto& [time, isStart, operation] : edges) {
    if (running > 1) shared += time - previous;
    previous = time;
    running += isStart ? 1 : -1;
    overlap[operation] += isStart ? -shared : shared;
  }
  return overlap;
}

std::string formatDim(Dim3 size) {
  if (size.z > 1) return format("{}x{}x{}", size.x, size.y, size.z);
  return size.y > 1 ? format("{}x{}", size.x, size.y) : format("{}", size.x);
}

using Fields = std::vector<std::pair<std::string, std::string>>;

Fields fieldsOf(const LaunchShape& shape) {
  return {{"grid", formatDim(shape.grid)},
          {"block", formatDim(shape.block)},
          {"cluster", formatDim(shape.cluster)},
          {"cooperative", shape.cooperative ? "yes" : "no"},
          {"carve-out", shape.carveoutPercent == kDefaultCarveout ? "default" : format("{}%", shape.carveoutPercent)},
          {"registers", formatAmount(Resource::registers, shape.registers)},
          {"shared memory", formatAmount(Resource::sharedBytes, shape.sharedBytes)}};
}

std::string formatMask(const std::vector<SmId>& sms) {
  constexpr size_t kLongestList = 24;
  const std::string list = formatSms(sms);
  return list.size() <= kLongestList ? format("{} SMs ({})", sms.size(), list) : format("{} SMs", sms.size());
}

const Content* codeOf(const LaunchKind& kind, const Trace& trace) {
  const std::optional<ModuleId> module = trace[kind.function].module;
  return module ? &trace[*module].image : nullptr;
}

// Only arguments of four bytes are compared. Others hold addresses or padding, which differ by chance.
std::optional<uint32_t> smallArgument(const Launch& launch, Parameter parameter) {
  uint32_t value = 0;
  if (parameter.size != sizeof value || uint64_t{parameter.offset} + parameter.size > launch.arguments.size())
    return std::nullopt;
  std::memcpy(&value, &launch.arguments[parameter.offset], parameter.size);
  return value;
}

// A trace does not know an argument's type. Few integers are so large that they read as a float of ordinary size.
std::string formatArgument(uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  const bool isOrdinary = std::abs(real) > 1e-20F && std::abs(real) < 1e20F;
  return isOrdinary ? format("{:g}", real) : format("{}", std::bit_cast<int32_t>(bits));
}

// Means over launches, since hardware does not repeat which block goes where.
struct PlacementSummary {
  double launches = 0;
  double smsUsed = 0;
  double onBusiestSm = 0;
  double imbalance = 0;  // the busiest SM's blocks over the mean of those that got any

  void add(const BlockPlacement& blocks, uint32_t smCount) {
    std::vector<uint64_t> counts = blocks.blocksPerSm(smCount);
    std::erase(counts, 0);
    if (counts.empty()) return;
    const auto used = static_cast<double>(counts.size());
    const auto most = static_cast<double>(std::ranges::max(counts));
    ++launches;
    smsUsed += (used - smsUsed) / launches;
    onBusiestSm += (most - onBusiestSm) / launches;
    imbalance += (most * used / static_cast<double>(blocks.sms.size()) - imbalance) / launches;
  }
};

class Explainer {
 public:
  Explainer(const Alignment::Group& group, const Structure& before, const Structure& after)
      : group_(group), before_(before), after_(after) {}

  std::vector<Reason> explain() && {
    addLaunchReasons();
    addArgumentReasons();
    addPlacementReasons();
    addOverlapReason();
    if (group_.moved > 0) reasons_.push_back({"in another order", "", "", group_.moved});
    return std::move(reasons_);
  }

 private:
  Reason& add(const std::string& what, const std::string& before, const std::string& after, uint64_t launches = 0) {
    const auto known = std::ranges::find(reasons_, what, &Reason::what);
    if (known == reasons_.end()) return reasons_.emplace_back(Reason{what, before, after, launches});
    known->launches += launches;
    return *known;
  }

  void addLaunchReasons() {
    std::map<std::pair<const LaunchKind*, const LaunchKind*>, uint64_t> counts;
    for (const auto& [first, second] : group_.pairs) ++counts[{before_.kinds[first], after_.kinds[second]}];
    for (const auto& [kinds, count] : counts) {
      if (kinds.first != nullptr && kinds.second != nullptr) addDifferences(*kinds.first, *kinds.second, count);
    }
  }

  void addDifferences(const LaunchKind& before, const LaunchKind& after, uint64_t launches) {
    const Content* codeBefore = codeOf(before, before_.measured.trace);
    const Content* codeAfter = codeOf(after, after_.measured.trace);
    if (codeBefore != nullptr && codeAfter != nullptr && *codeBefore != *codeAfter)
      add("its module's code changed", "", "", launches).isOtherCode = true;

    addFields(before, after, launches);
    for (const Resource resource : {Resource::spillBytes, Resource::occupancy, Resource::waves}) {
      if (!before.footprint.contains(resource) || !after.footprint.contains(resource)) continue;
      const double first = before.footprint.at(resource);
      const double second = after.footprint.at(resource);
      if (first == second) continue;
      add(std::string(kResources[number(resource)].name), formatAmount(resource, first), formatAmount(resource, second),
          launches);
    }
    if (before.sms == after.sms) return;
    const bool looksAlike = formatMask(before.sms) == formatMask(after.sms);
    add("mask", formatMask(before.sms), looksAlike ? "as many others" : formatMask(after.sms), launches);
  }

  // A field of the launch descriptor (QMD) is named only if it changed while the program's launch did not.
  void addFields(const LaunchKind& before, const LaunchKind& after, uint64_t launches) {
    const Fields first = fieldsOf(before.shape);
    const Fields second = fieldsOf(after.shape);
    const bool haveQmds = before.shapeInQmd && after.shapeInQmd;
    const Fields firstQmd = haveQmds ? fieldsOf(*before.shapeInQmd) : first;
    const Fields secondQmd = haveQmds ? fieldsOf(*after.shapeInQmd) : second;
    for (size_t field = 0; field < first.size(); ++field) {
      const std::string& name = first[field].first;
      if (first[field] != second[field]) {
        add(name, first[field].second, second[field].second, launches);
      } else if (firstQmd[field] != secondQmd[field]) {
        add("the QMD's " + name, firstQmd[field].second, secondQmd[field].second, launches);
      }
    }
  }

  // Sizes are arguments too, so only the first that differs is named, and only if nothing else does.
  void addArgumentReasons() {
    if (!std::ranges::all_of(reasons_, &Reason::isOtherCode)) return;
    const Trace& before = before_.measured.trace;
    const Trace& after = after_.measured.trace;
    for (const auto& [firstId, secondId] : group_.pairs) {
      const auto* first = before[firstId].as<Launch>();
      const auto* second = after[secondId].as<Launch>();
      if (first == nullptr || second == nullptr || first->arguments == second->arguments) continue;
      const std::vector<Parameter>& parameters = after[second->function].parameters;
      if (parameters != before[first->function].parameters) continue;
      for (size_t index = 0; index < parameters.size(); ++index) {
        const std::optional<uint32_t> former = smallArgument(*first, parameters[index]);
        const std::optional<uint32_t> value = smallArgument(*second, parameters[index]);
        if (!former || !value || former == value) continue;
        add(format("argument {}", index), formatArgument(*former), formatArgument(*value), 1);
        break;
      }
    }
  }

  void addPlacementReasons() {
    constexpr double kNoticeable = 0.1;
    const auto& placedBefore = before_.measured.run.placement;
    const auto& placedAfter = after_.measured.run.placement;
    PlacementSummary before;
    PlacementSummary after;
    for (const auto& [first, second] : group_.pairs) {
      if (!placedBefore.contains(first) || !placedAfter.contains(second)) continue;
      before.add(placedBefore.at(first), before_.measured.device().profile.smCount());
      after.add(placedAfter.at(second), after_.measured.device().profile.smCount());
    }
    for (const auto& [what, mean] : {std::pair("SMs used", &PlacementSummary::smsUsed),
                                     std::pair("blocks on the busiest SM", &PlacementSummary::onBusiestSm),
                                     std::pair("imbalance", &PlacementSummary::imbalance)}) {
      if (std::abs(after.*mean - before.*mean) > kNoticeable * before.*mean)
        add(what, format("{:g}", std::round(100 * before.*mean) / 100),
            format("{:g}", std::round(100 * after.*mean) / 100));
    }
  }

  static std::optional<double> overlappedShare(const Structure& side, const std::vector<OperationId>& work) {
    const Repetition* times = side.measured.run.typical();
    if (times == nullptr) return std::nullopt;
    double overlapped = 0;
    double all = 0;
    for (const OperationId id : work) {
      const std::optional<Interval> interval = (*times)[id];
      if (!interval) continue;
      overlapped += static_cast<double>(side.overlap[number(id)].count());
      all += static_cast<double>(interval->duration().count());
    }
    return all > 0 ? std::optional(overlapped / all) : std::nullopt;
  }

  void addOverlapReason() {
    constexpr double kNoticeable = 0.2;
    const auto before = overlappedShare(before_, group_.before());
    const auto after = overlappedShare(after_, group_.after());
    if (before && after && std::abs(*after - *before) > kNoticeable)
      add("overlap with other streams", format("{:.0f}%", 100 * *before), format("{:.0f}%", 100 * *after));
  }

  const Alignment::Group& group_;
  const Structure& before_;
  const Structure& after_;
  std::vector<Reason> reasons_;
};

}  // namespace

Structure::Structure(const Measured& measuredRun)
    : measured(measuredRun),
      kinds(measuredRun),
      activity(activityOf(measuredRun.run)),
      afterHostWaits(workAfterHostWaits(measuredRun.trace)) {
  if (const Repetition* times = measured.run.typical()) overlap = overlapIn(*times);
}

Footprint Structure::footprintOf(const std::vector<OperationId>& work) const {
  std::set<const LaunchKind*> distinct;
  for (const OperationId id : work) distinct.insert(kinds[id]);
  distinct.erase(nullptr);
  Footprint footprint;
  for (const LaunchKind* kind : distinct) widen(footprint, kind->footprint);
  if (!distinct.empty()) footprint[Resource::launches] = static_cast<double>(work.size());
  return footprint;
}

std::vector<Reason> reasonsFor(const Alignment::Group& group, const Structure& before, const Structure& after) {
  return Explainer(group, before, after).explain();
}

}  // namespace gpurr::inline analysis
