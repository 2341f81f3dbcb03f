#include "api/extract.h"

#include "api/files.h"
#include "gpu/kernel_name.h"
#include "replayer/extract/folder_writer.h"
#include "replayer/hardware/hardware_backend.h"
#include "support/diagnostics.h"
#include "support/options.h"
#include "support/typed_text.h"

namespace gpurr::api {
namespace {

using Target = ExtractRequest::Target;
using Check = Extracted::Check;

uint64_t chooseLaunch(const Trace& trace, const ExtractRequest& request, const Context& context) {
  const LaunchNumbers numbers(trace);
  if (request.launch && *request.launch >= numbers.count()) {
    throw badInput("there is no launch {}: {} has {}, counted from 0", *request.launch, trace.name,
                   counted(numbers.count(), "launch", "launches"));
  }
  if (request.launch) return *request.launch;

  const auto matches = [&](const std::string& name) {
    return name == request.kernel || matchesGlob(request.kernel, name);
  };
  std::vector<bool> isChosen;
  for (const Function& function : trace.functions)
    isChosen.push_back(std::ranges::any_of(spellingsOf(function.name), matches));
  std::vector<uint64_t> chosen;
  for (uint64_t index = 0; index < numbers.count(); ++index) {
    if (isChosen[number(trace[numbers.operationOf(index)].as<Launch>()->function)]) chosen.push_back(index);
  }
  if (chosen.empty())
    throw badInput("no kernel of {} matches '{}'", trace.name, request.kernel)
        .advising("gpurr info lists them, and * stands for any text");
  if (chosen.size() > 1) context.note(diagnostics::firstMatchTaken(chosen.size(), request.kernel, Option::launch));
  return chosen.front();
}

uint32_t smCountFor(const Trace& trace, const std::optional<PartitionSpec>& partition, const Context& context) {
  Notes notes;
  const uint32_t count = partition.value_or(PartitionSpec("all")).resolve(trace.device.topology, notes).smCount();
  for (const Diagnostic& note : notes) context.note(note);
  return count;
}

Check checkOf(const Capture& capture, bool hasTolerance) {
  const std::vector<Capture::Result>& results = capture.results;
  if (std::ranges::none_of(results, &Capture::Result::canBeChecked)) return Check::none;
  if (!std::ranges::all_of(results, &Capture::Result::canBeChecked)) return Check::partial;
  const bool isNoisy = std::ranges::any_of(results, [](const Capture::Result& one) { return one.noise.has_value(); });
  return isNoisy || hasTolerance ? Check::withinTolerance : Check::exact;
}

}  // namespace

Target parseExtractTarget(const std::string& text) {
  if (asKeyword(text) == "gpu") return Target::gpu;
  if (asKeyword(text) == "gpgpu-sim") return Target::gpgpuSim;
  throw badInput("'{}' is not one of its values", text).advising("gpu or gpgpu-sim");
}

uint64_t parseLaunch(const std::string& text) {
  const std::optional<uint64_t> index = parseUnsigned(trimmed(text));
  if (!index)
    throw badInput("'{}' is not a launch's index", text)
        .advising(phrase("gpurr dump shows them, and {} takes a name", Option::kernel));
  return *index;
}

std::string_view nameOf(Check check) {
  return std::to_array<std::string_view>({"exact", "within_tolerance", "partial", "none"}).at(number(check));
}

Extracted extract(const ExtractRequest& request, const Context& context) {
  if (request.launch.has_value() == !request.kernel.empty())
    throw badInput(phrase("choose the launch by either {} or {}", Option::launch, Option::kernel));
  if (request.partition && request.target != Target::gpgpuSim)
    throw badInput(
        phrase("{} is for GPGPU-Sim; on a GPU, start the folder's program with gpurr run", Option::partition));
  requireNewFolder(request.output);
  const Trace trace = openTrace(request.trace, context);
  if (const auto why = whyNotReplayable(trace))
    throw badInput("nothing can be extracted from {}, since {}", trace.name, *why);
  const uint64_t index = chooseLaunch(trace, request, context);
  const OperationId launch = LaunchNumbers(trace).operationOf(index);

  if (trace.standIns.contains(launch))
    throw badInput("{} talks to other GPUs, so it cannot run alone", describeWork(trace, launch));

  KernelCode code = codeOf(trace, launch);
  std::optional<GpgpuSimForm> form;
  if (request.target == Target::gpgpuSim)
    form.emplace(trace, launch, code, smCountFor(trace, request.partition, context));
  Capture capture = captureLaunch(*HardwareBackend(request.hardware).loadForStepping({{{&trace}}}), launch);
  if (form) form->fit(capture, code, !request.tolerances.empty());

  Extracted extracted{.folder = request.output,
                      .launch = index,
                      .kernel = capture.function().name,
                      .hasPtx = !code.ptx.empty(),
                      .folderBytes = writeFolder(request.output, capture, code, request.tolerances, form),
                      .check = checkOf(capture, !request.tolerances.empty()),
                      .fault = capture.fault};
  if (form) extracted.smCount = form->smCount();
  for (const Capture::Stretch& input : capture.inputs) extracted.inputBytes += input.bytes.size();
  for (const Capture::Result& result : capture.results) extracted.resultBytes += result.bytes.size();
  for (const Diagnostic& note : capture.notes) context.note(note);
  context.note(diagnostics::folderHoldsData(request.output));
  return extracted;
}

}  // namespace gpurr::api
