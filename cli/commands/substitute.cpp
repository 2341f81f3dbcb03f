#include "cli/commands/substitute.h"

#include "analysis/compare/traces.h"
#include "api/files.h"
#include "cli/output/terminal.h"
#include "gpu/kernel_name.h"
#include "replayer/substitution.h"
#include "reports/verification.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

void tellMatches(const Substitution& substitution) {
  for (const std::string& line : textsOf(substitution.notes, asFlag)) note(line);
  for (const auto& [kernel, why] : substitution.unmatched)
    note(format("{} is not replaced: {}", shortName(kernel), why));
  note(format("{} of {} replaced", substitution.matched.size(),
              counted(substitution.matched.size() + substitution.unmatched.size(), "kernel")));
}

}  // namespace

void Substitute::addTo(Syntax& syntax) {
  syntax.options.push_back({"--substitute", "FILE",
                            "Time and check the kernels of this library, fat binary or cubin against the recorded ones",
                            into(build_)});
  std::vector<Syntax::Option> dependent = gate_.criteriaOptions();
  dependent.insert(dependent.begin(),
                   {"--tolerance", "TYPE:X", "How far results may be off, as in f32:1e-5; once for each type",
                    [this](const std::string& text) { tolerances_.push_back(Tolerance::parse(text)); }});
  std::ranges::move(gate_.outputOptions(), std::back_inserter(dependent));
  for (const Syntax::Option& option : dependent) {
    syntax.options.push_back(
        {option.name, option.valueName, "With --substitute. " + option.help, [this, option](const std::string& text) {
           dependentOption_ = option.name;
           option.take(text);
         }});
  }
}

bool Substitute::isWanted() const {
  if (build_.empty() && !dependentOption_.empty()) throw badInput("{} is for --substitute", dependentOption_);
  return !build_.empty();
}

int Substitute::run(Trace& trace, const PlanRequest& request, Backends& backends, const ReplayOutput& output) {
  if (backends.chosen == RunOrigin::simulator) throw badInput("--substitute runs code, which the simulator does not");
  gate_.requireWritable({trace.name, build_}, output.trace);
  gate_.listsAll = output.listsAll;
  if (output.isJson) gate_.chooseJson();
  requireReplayable(trace);
  const fatbin::CodeFile build = api::openCode(build_, terminalContext());
  Substitution substitution = substitute(trace, build);
  tellMatches(substitution);
  if (substitution.matched.empty()) return gate_.conclude(nothingSubstituted(trace.name, build_));

  Trace& renewed = substitution.trace;
  auto [before, after] = backends.replayInterleaved(trace, renewed, request, tolerances_);
  const Run& ofOldCode = trace.runs.emplace_back(std::move(before));
  const Run& ofNewCode = renewed.runs.emplace_back(std::move(after));
  for (const Diagnostic& line : ofOldCode.info.notes) {
    if (std::ranges::count(ofNewCode.info.notes, line) == 0) note("with the recorded kernels, " + line.text(asFlag));
  }
  for (const Diagnostic& line : ofNewCode.info.notes) note(line);
  note("results: " + reports::describe(ofNewCode.info.memory.value_or(Verification())));
  if (!output.trace.empty()) api::writeTrace(renewed, Data::drop, output.trace);

  return gate_.conclude(compareSubstituted({trace, ofOldCode}, {renewed, ofNewCode}, gate_.criteria));
}

}  // namespace gpurr::cli
