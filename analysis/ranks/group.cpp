#include "analysis/ranks/group.h"

#include <algorithm>
#include <set>

#include "replayer/plan/stand_ins.h"
#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

// A rank stands out if it is awaited this many times as long as any other, and for this part of the job's time.
constexpr int kTimesTheNext = 2;
constexpr double kLeastPart = 0.01;

// The first of its largest.
std::optional<Communicator> widestCommunicatorOf(const Trace& trace) {
  Communicator widest;
  for (const auto& [id, standIn] : trace.standIns) {
    if (standIn.exchange.communicator.size > widest.size) widest = standIn.exchange.communicator;
  }
  return widest.size > 0 ? std::optional(widest) : std::nullopt;
}

// Where one process drives several GPUs, only NCCL tells their ranks apart.
std::vector<JobRank> placesOf(const std::vector<Trace>& traces) {
  std::set<uint32_t> ofProcesses;
  for (const Trace& trace : traces) {
    if (trace.origin.rank) ofProcesses.insert(trace.origin.rank->rank);
  }
  std::vector<JobRank> places;
  for (const Trace& trace : traces) {
    const std::optional<JobRank>& given = trace.origin.rank;
    const std::optional<Communicator> widest = widestCommunicatorOf(trace);
    if (widest && ofProcesses.size() < traces.size()) {
      places.push_back({given ? given->job : "", widest->rank, widest->size});
    } else if (given) {
      places.push_back(*given);
    } else {
      throw badInput("{} is not from a rank of a job", trace.name);
    }
  }
  return places;
}

bool ranAsGroup(const Trace& trace) {
  return !trace.runs.empty() &&
         std::ranges::count(trace.runs.back().info.notes, DiagnosticCode::ranksMeet, &Diagnostic::code) > 0;
}

class Summarizer {
 public:
  explicit Summarizer(const Group& group)
      : traces_(group.traces()), isSimulated_(std::ranges::all_of(traces_, ranAsGroup)) {
    summary_.job = group.job();
    summary_.size = group.size();
    for (size_t member = 0; member < traces_.size(); ++member) addRank(traces_[member], group.rankOf(member));
  }

  GroupSummary summary() && {
    std::vector<const Trace*> ranks(traces_.size());
    std::ranges::transform(traces_, ranks.begin(), [](const Trace& trace) { return &trace; });
    const Meetings meetings(ranks);
    for (const Meeting& meeting : meetings.all) add(meeting, meetings.all.size() > 1 && holdsOpening(meeting));
    for (const auto& [seat, waited] : waits_) summary_.ranks[seat.member].waiting += waited;
    for (const auto& [key, collective] : collectives_) summary_.collectives.push_back(collective);
    std::ranges::stable_sort(summary_.collectives, std::greater(),
                             [](const GroupSummary::Collective& one) { return one.transfer + one.waiting; });
    findSlowest();
    if (traces_.size() < summary_.size)
      summary_.notes.push_back(diagnostics::ranksAbsent(traces_.size(), summary_.size));
    if (meetings.unmatched > 0) summary_.notes.push_back(diagnostics::standInsUnmatched(meetings.unmatched));
    return std::move(summary_);
  }

 private:
  const Run* runOf(const Trace& trace) const {
    if (isSimulated_) return &trace.runs.back();
    const auto timed = std::ranges::find_if(trace.runs, [](const Run& run) { return !run.repetitions.empty(); });
    return timed != trace.runs.end() ? &*timed : nullptr;
  }

  Nanoseconds timeOf(const Trace& trace, OperationId id) const {
    if (isSimulated_) return trace.runs.back().durationOf(id).value_or(Nanoseconds());
    return recordedTimeOf(trace.standIns.at(id), trace);
  }
  Nanoseconds timeOf(Seat seat) const { return timeOf(traces_[seat.member], seat.operation); }

  void addRank(const Trace& trace, uint32_t number) {
    GroupSummary::Rank rank{number, trace.name, "all", trace.gaps, trace.standIns.size()};
    Nanoseconds inGraphs{};
    for (const auto& [id, standIn] : trace.standIns) {
      rank.inExchanges += timeOf(trace, id);
      if (trace[id].isGraphNode) inGraphs += standIn.time;
    }
    if (const Run* run = runOf(trace)) {
      rank.partition = run->info.partition;
      const Repetition& times = *run->typical();
      rank.total = times.total();
      trace.forEachOperation([&](OperationId id, const Operation& /*operation*/) {
        if (!trace.standIns.contains(id)) rank.ownWork += times[id].value_or(Interval()).duration();
      });
      // A recording times a graph as a whole.
      if (run->info.origin == RunOrigin::recording) rank.ownWork -= std::min(rank.ownWork, inGraphs);
    }
    summary_.ranks.push_back(std::move(rank));
  }

  // The first exchange also waits while the other ranks' windows open.
  bool holdsOpening(const Meeting& meeting) const {
    return !isSimulated_ && std::ranges::any_of(meeting.seats, [&](Seat seat) {
      return traces_[seat.member].standIns.begin()->first == seat.operation;
    });
  }

  void add(const Meeting& meeting, bool ignoresWaiting) {
    const auto byTime = [this](Seat seat) { return timeOf(seat); };
    const Seat last = std::ranges::min(meeting.awaited(), {}, byTime);
    const Nanoseconds transfer = timeOf(std::ranges::min(meeting.seats, {}, byTime));
    std::vector<Nanoseconds> waits;
    for (const Seat seat : meeting.waiting()) {
      if (seat == last || ignoresWaiting) continue;
      waits.push_back(timeOf(seat) - transfer);
      waits_[seat] = std::max(waits_[seat], waits.back());
    }
    if (waits.empty()) waits.emplace_back();
    summary_.ranks[last.member].awaited += std::ranges::min(waits);

    const StandIn& standIn = traces_[last.member].standIns.at(last.operation);
    const Communicator& communicator = standIn.exchange.communicator;
    const Exchange::Kind kind = meeting.isSend ? Exchange::Kind::sendReceive : standIn.exchange.kind;
    GroupSummary::Collective& collective = collectives_[{communicator.id, kind}];
    collective = {kind,
                  communicator.id,
                  std::max(communicator.size, static_cast<uint32_t>(meeting.seats.size())),
                  collective.count + 1,
                  collective.bytes + standIn.bytes(),
                  collective.transfer + transfer,
                  collective.waiting + std::ranges::max(waits)};
  }

  void findSlowest() {
    std::vector<GroupSummary::Rank> ranks = summary_.ranks;
    std::ranges::stable_sort(ranks, std::greater(), &GroupSummary::Rank::awaited);
    if (ranks.size() > 1 && ranks[0].awaited > kTimesTheNext * ranks[1].awaited &&
        ranks[0].awaited > kLeastPart * busiest())
      summary_.slowest = ranks[0].rank;
  }

  // A recording's total also holds the host's gaps and the recorder's pauses.
  Nanoseconds busiest() const {
    Nanoseconds most{};
    for (const GroupSummary::Rank& rank : summary_.ranks) most = std::max(most, rank.ownWork + rank.waiting);
    return most;
  }

  const std::vector<Trace>& traces_;
  bool isSimulated_;
  GroupSummary summary_;
  std::map<Seat, Nanoseconds> waits_;
  std::map<std::pair<uint64_t, Exchange::Kind>, GroupSummary::Collective> collectives_;
};

}  // namespace

Group::Group(std::vector<Trace> traces) {
  if (traces.empty()) throw badInput("a group needs a trace");
  const std::vector<JobRank> places = placesOf(traces);
  job_ = places.front().job;
  size_ = places.front().size;
  std::map<uint32_t, size_t> byRank;
  for (size_t index = 0; index < traces.size(); ++index) {
    if (places[index].job != job_ || places[index].size != size_)
      throw badInput("{} and {} are from different jobs", traces.front().name, traces[index].name);
    if (const auto [other, isNew] = byRank.emplace(places[index].rank, index); !isNew) {
      throw badInput("{} and {} are both of rank {}", traces[other->second].name, traces[index].name, other->first)
          .advising("a pattern that takes one window of each rank, such as 'step.rank*[0-9].2.gpurr'");
    }
  }
  for (const auto& [rank, index] : byRank) {
    ranks_.push_back(rank);
    traces_.push_back(std::move(traces[index]));
  }
}

std::optional<size_t> Group::memberWith(uint32_t rank) const {
  const auto found = std::ranges::find(ranks_, rank);
  return found != ranks_.end() ? std::optional(found - ranks_.begin()) : std::nullopt;
}

Nanoseconds GroupSummary::total() const { return std::ranges::max(ranks, {}, &Rank::total).total; }

bool GroupSummary::isComplete() const {
  return ranks.size() == size && std::ranges::all_of(ranks, [](const Rank& rank) { return rank.gaps.none(); });
}

GroupSummary summarize(const Group& group) { return Summarizer(group).summary(); }

}  // namespace gpurr::inline analysis
