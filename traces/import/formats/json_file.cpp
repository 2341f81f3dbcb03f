#include "traces/import/formats/json_file.h"

#include <array>

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/json_reader.h"
#include "support/options.h"
#include "traces/import/formats/examiner.h"
#include "traces/import/formats/pytorch.h"
#include "traces/import/formats/scenario.h"
#include "traces/import/formats/xla.h"
#include "traces/import/profile/trace.h"

namespace gpurr::inline traces {
namespace {

// PyTorch writes Python's file names and source text without escaping them. gpurr uses neither.
constexpr auto kPythonFrames = std::to_array<JsonErasure>({
    {R"("python_function", "name": ")", R"(", "pid":)", R"("ph":)"},
    {R"("Call stack": ")", R"(")", R"("ph":)"},
});

struct OtherFormat {
  const char* key;
  const char* name;
  const char* advice;
};

constexpr auto kOtherFormats = std::to_array<OtherFormat>({
    {"nodes", "an execution trace of PyTorch, which has no kernel times", "the file that export_chrome_trace() writes"},
    {"times", "a log of cuda_scheduling_examiner", "the configuration that it ran"},
    {"rocprofiler-sdk-tool", "a profile of an AMD GPU, and gpurr models only NVIDIA's", ""},
});

Error neitherFormat(const JsonValue& root) {
  for (const OtherFormat& other : kOtherFormats) {
    if (root.find(other.key) != nullptr) return badInput("it is {}", other.name).advising(other.advice);
  }
  return badInput(
      "it has neither 'launches', as a scenario does, nor 'traceEvents', as a profile does, nor 'benchmarks', as a "
      "configuration of cuda_scheduling_examiner does");
}

Imported importWithout(std::span<const JsonErasure> erasures, const File& file, const ImportOptions& options) {
  Scenario scenario(options.mostScenarioLaunches);
  PyTorchProfile pyTorch;
  XlaProfile xla;
  uint64_t eventsSeen = 0;
  const auto addEvent = [&](const JsonValue& event) {
    try {
      pyTorch.add(event);
      xla.add(event);
    } catch (const Error& error) {
      throw error.within(format("event {} ({})", eventsSeen, event.stringAt("name").substr(0, 60)));
    }
    ++eventsSeen;
  };
  const auto skip = [](const JsonValue&) {};
  const JsonValue root = readJson(file,
                                  {{"launches", [&](const JsonValue& launch) { scenario.add(launch); }},
                                   {"traceEvents", addEvent},
                                   {"", addEvent},
                                   {"nodes", skip},
                                   {"times", skip}},
                                  erasures);
  if (root.kind == JsonValue::Kind::array || root.find("traceEvents") != nullptr) {
    const bool isXla = xla.isRecognised() && !pyTorch.hasWork();
    return traceOfProfile(isXla ? std::move(xla).finish() : std::move(pyTorch).finish(root), options);
  }
  const bool isScenario = root.find("launches") != nullptr || root.find("device") != nullptr;
  if (!isScenario && root.find("benchmarks") == nullptr) throw neitherFormat(root);
  if (options.gpu || options.process) {
    throw badInput(
        phrase("{} chooses within a profile, and this is a scenario", options.gpu ? Option::gpu : Option::process));
  }
  if (!isScenario) return traceOfExaminer(root, options);
  return std::move(scenario).finish(root, file.name(), options.device);
}

}  // namespace

Imported importJson(const File& file, const ImportOptions& options) {
  try {
    return importWithout({}, file, options);
  } catch (const JsonSyntaxError&) {
    Imported imported = importWithout(kPythonFrames, file, options);
    imported.notes.push_back(diagnostics::pythonFramesSkipped());
    return imported;
  }
}

}  // namespace gpurr::inline traces
