#include "api/substitute.h"

#include "analysis/compare/traces.h"
#include "api/cuda_source.h"
#include "api/files.h"
#include "api/members.h"
#include "gpu/kernel_name.h"
#include "replayer/hardware/hardware_backend.h"
#include "replayer/substitution.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

using Status = Ranking::Entry::Status;

Trace openRecorded(const ReplayRequest& replay, const std::vector<Candidate>& candidates, const Context& context) {
  if (replay.traces.empty()) throw badInput("no trace was given");
  const ReplayRequest::Entry& entry = replay.traces.front();
  if (replay.traces.size() > 1 || entry.takesRest || replay.partitions.size() + (entry.partition ? 1 : 0) > 1 ||
      replay.deadline)
    throw badInput(phrase("{} takes one trace, one partition and no {}", Option::substitute, Option::deadline));
  if (replay.backend.kind == BackendChoice::Kind::simulator || replay.backend.device || replay.backend.own != nullptr)
    throw badInput(phrase("{} runs code, which the simulator does not", Option::substitute));
  std::vector<std::string> inputs = {MemberName(entry.path).path};
  for (const Candidate& candidate : candidates) inputs.push_back(candidate.file);
  requireWritable({replay.output}, inputs);
  Trace trace = std::move(openMembers({entry.path}, context).front());
  requireReplayable(trace);
  return trace;
}

Substitution substituteIn(const Trace& recorded, const Candidate& candidate, const Context& context) {
  return substitute(recorded, openCandidate(candidate, recorded.device.profile, context), candidate);
}

void noteMatches(const Substitution& substitution, const Context& context) {
  for (const Diagnostic& note : substitution.notes) context.note(note);
  for (const Substitution::Unmatched& one : substitution.unmatched)
    context.note(diagnostics::kernelNotReplaced(shortName(one.kernel), one.why));
  const size_t matched = substitution.matched.size();
  context.note(diagnostics::kernelsReplaced(matched, matched + substitution.unmatched.size()));
}

// The recorded kernels and a candidate's, loaded in one process.
class Trial {
 public:
  Trial(const Trace& recorded, const Trace& renewed, const ReplayRequest& replay,
        const std::vector<Tolerance>& tolerances)
      : job_(HardwareBackend(replay.backend.hardware)
                 .loadForStepping({{{&recorded, replay.launches}, {&renewed, replay.launches}},
                                   Protocol::interleaved,
                                   replay.keepsPlacement,
                                   tolerances,
                                   replay.widens})) {
    PartitionRules rules = replay.rules;
    for (const PartitionSpec& partition : replay.partitions) rules.add({{}, partition});
    if (const auto& partition = replay.traces.front().partition) rules.add({{}, *partition});
    setting_ = {{rules, rules}, {}, replay.pace};
  }

  OutputCheck check() { return checkOutputs(*job_, setting_); }
  Result time() { return job_->run(setting_); }

 private:
  std::unique_ptr<SteppedJob> job_;
  Setting setting_;
};

uint64_t differingIn(const Verification& memory) {
  return memory.allocations.different + memory.globals.different + memory.downloads.different;
}

// So that every report of the run says what the outputs showed.
void addOutputs(RunInfo& run, const OutputCheck& outputs, bool allowsDrift) {
  Verification& memory = run.memory ? *run.memory : run.memory.emplace();
  addNew(run.notes, outputs.notes);
  memory.uncheckedParts += outputs.unchecked;
  if (outputs.different > 0 && !memory.differs()) {
    // An allocation was wrong for a time.
    memory.allocations.identical -= std::min<uint64_t>(1, memory.allocations.identical);
    ++memory.allocations.different;
  }
  if (!outputs.isVerified() || outputs.close == 0 || !memory.differs()) return;
  if (!allowsDrift) return run.notes.push_back(diagnostics::outputsDrift(Option::allowDrift));
  std::erase_if(run.notes, [](const Diagnostic& note) {
    using enum DiagnosticCode;
    constexpr std::array kDifferences = {resultDiffers, resultDiffersInPiece, resultOutsideSpread, moreResultsDiffer};
    return std::ranges::count(kDifferences, note.code()) > 0;
  });
  run.notes.push_back(diagnostics::uncheckedDrift(differingIn(memory)));
  for (Verification::Counts* counts : {&memory.allocations, &memory.globals, &memory.downloads})
    counts->nondeterministic += std::exchange(counts->different, 0);
}

Nanoseconds timeOfReplaced(const Run& run, const Trace& recorded, const Trace& renewed) {
  std::vector<Nanoseconds> sums;
  for (const Repetition& repetition : run.repetitions) {
    Nanoseconds& sum = sums.emplace_back();
    recorded.forEachOperation([&](OperationId id, const Operation& operation) {
      const auto* launch = operation.as<Launch>();
      if (launch != nullptr && recorded[launch->function] != renewed[launch->function])
        sum += repetition[id].value_or(Interval()).duration();
    });
  }
  return medianOf(sums);
}

Phrase whyNothingMatches(const Substitution& substitution, const Candidate& candidate, const Trace& recorded) {
  for (const Substitution::Unmatched& one : substitution.unmatched) {
    if (one.isInBuild) return diagnostics::kernelNotReplaced(shortName(one.kernel), one.why).sentence();
  }
  if (!substitution.notes.empty()) return substitution.notes.front().sentence();
  return diagnostics::noKernelMatches(candidate.file, recorded.name).sentence();
}

void tryCandidate(Ranking::Entry& entry, const Candidate& candidate, const Trace& recorded, const ReplayRequest& replay,
                  const RankRequest& request, const Context& context) {
  const Substitution substitution = substituteIn(recorded, candidate, context);
  if (substitution.matched.empty()) throw badInput(whyNothingMatches(substitution, candidate, recorded));
  for (const Diagnostic& note : substitution.notes) context.note(note);

  Trial trial(recorded, substitution.trace, replay, request.tolerances);
  const OutputCheck& outputs = entry.outputs.emplace(trial.check());
  if (!outputs.isVerified()) {
    entry.status = outputs.different > 0 ? Status::wrong : Status::unchecked;
    entry.why = outputs.notes.back().sentence();
    return;
  }
  const Result result = trial.time();
  const Run& ofOldCode = result.byMember.front().alone;
  const Run& ofNewCode = result.byMember.back().alone;
  entry.drifts = ofNewCode.info.computedOtherResults();
  // Identical outputs cannot drift, so the candidate computed something else in a timed pass.
  if (entry.drifts && outputs.identical == outputs.launches()) {
    entry.status = Status::wrong;
    entry.why = "its launches were right one at a time, but the step's results differ when they run back to back";
    return;
  }
  entry.status = Status::correct;
  entry.own = {timeOfReplaced(ofOldCode, recorded, substitution.trace),
               timeOfReplaced(ofNewCode, recorded, substitution.trace)};
  entry.step = {medianOf(ofOldCode.totals()), medianOf(ofNewCode.totals())};
  for (const Diagnostic& note : ofNewCode.info.notes) {
    const DiagnosticCode code = note.code();
    if (code == DiagnosticCode::throttled || code == DiagnosticCode::holdsExpired ||
        code == DiagnosticCode::gpuIsShared)
      context.note(note.about(candidate.name));
  }
}

// By their ratios to the recorded kernels, from which each process's own bias cancels.
void rankBy(std::span<Ranking::Entry> entries, Ranking::Time Ranking::Entry::* time) {
  std::ranges::stable_sort(entries, {}, [&](const Ranking::Entry& entry) { return (entry.*time).ratio(); });
  for (size_t index = 0; index < entries.size(); ++index) (entries[index].*time).rank = index + 1;
}

}  // namespace

Substituted replaySubstituted(const ReplayRequest& replay, const SubstituteRequest& request, const Context& context) {
  const Candidate candidate = Candidate::parse(request.build);
  requireWritable({replay.output}, {request.criteria.limits.file});
  Trace recorded = openRecorded(replay, {candidate}, context);
  Substitution substitution = substituteIn(recorded, candidate, context);
  noteMatches(substitution, context);
  if (substitution.matched.empty()) return {nothingSubstituted(recorded.name, candidate.file)};

  Trace& renewed = substitution.trace;
  std::optional<Trial> trial(std::in_place, recorded, renewed, replay, request.tolerances);
  const OutputCheck outputs = trial->check();
  Result result = trial->time();
  trial.reset();
  addOutputs(result.byMember.back().alone.info, outputs, request.allowsDrift);
  const Run& ofOldCode = recorded.runs.emplace_back(std::move(result.byMember.front().alone));
  const Run& ofNewCode = renewed.runs.emplace_back(std::move(result.byMember.back().alone));

  OutcomeBuilder outcome(context);
  outcome.tell(result.diagnostics);
  for (const Diagnostic& note : ofOldCode.info.notes) {
    if (std::ranges::count(ofNewCode.info.notes, note) == 0) context.note(note.about("with the recorded kernels"));
  }
  outcome.add(recorded);
  outcome.add(ofNewCode.info);
  if (!replay.output.empty()) writeTrace(renewed, Data::drop, replay.output);
  return {compareSubstituted({recorded, ofOldCode}, {renewed, ofNewCode}, request.criteria), ofNewCode.info.memory,
          outcome.outcome(), outputs};
}

std::string_view nameOf(Status status) {
  return std::to_array<std::string_view>({"correct", "unchecked", "wrong", "failed"}).at(number(status));
}

Ranking rankSubstitutes(const ReplayRequest& replay, const RankRequest& request, const Context& context) {
  if (request.builds.empty()) throw badInput("no candidate was given");
  if (!replay.output.empty() || replay.keepsPlacement)
    throw badInput(phrase("{} and {} take one {}, not several", Option::output, Option::placement, Option::substitute));
  std::vector<Candidate> candidates;
  std::ranges::transform(request.builds, std::back_inserter(candidates), Candidate::parse);
  const Trace recorded = openRecorded(replay, candidates, context);
  // A name with a typing error is no candidate that failed.
  for (const Candidate& candidate : candidates) {
    if (!MemberName(candidate.file).exists()) throw badInput("there is no file {}", candidate.file);
  }
  ReplayRequest withoutSearch = replay;
  withoutSearch.backend.hardware.searchesForNondeterminism = false;

  OutcomeBuilder outcome(context);
  outcome.add(recorded);
  Ranking ranking{.outcome = outcome.outcome()};
  for (const Candidate& candidate : candidates) {
    if (context.onProgress) context.onProgress(ranking.entries.size(), candidates.size());
    Ranking::Entry& entry = ranking.entries.emplace_back(Ranking::Entry{candidate.name});
    try {
      tryCandidate(entry, candidate, recorded, withoutSearch, request, context);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::finding && error.kind() != ErrorKind::badInput) throw;
      entry.why = error.remedy().empty() ? error.message() : phrase("{}; try {}", error.message(), error.remedy());
    }
    if (entry.status >= Status::wrong) ranking.outcome.computedOtherResults = true;
    if (entry.status == Status::unchecked)
      ranking.outcome.doubts.push_back(entry.outputs.value().notes.back().about(entry.name));
  }
  std::ranges::stable_sort(ranking.entries, {}, &Ranking::Entry::status);
  const auto correct =
      std::span(ranking.entries).first(std::ranges::count(ranking.entries, Status::correct, &Ranking::Entry::status));
  rankBy(correct, &Ranking::Entry::step);
  rankBy(correct, &Ranking::Entry::own);
  return ranking;
}

}  // namespace gpurr::api
