// Extraction and divergence.

#include "api/backends.h"
#include "python/native/json_and_text.h"

namespace gpurr::python {
namespace {

using namespace nb::literals;
using Texts = std::vector<std::string>;

Reports extract(const Path& trace, const Path& output, const OptionalText& launch, const OptionalText& kernel,
                const OptionalText& target, const OptionalText& partition, const Texts& tolerances,
                const api::BackendChoice& backend, const Watcher& watcher) {
  api::ExtractRequest request{
      .trace = trace, .kernel = kernel.value_or(""), .output = output, .hardware = backend.hardware};
  take("launch", launch, request.launch, api::parseLaunch);
  take("target", target, request.target, api::parseExtractTarget);
  take("partition", partition, request.partition, [](const std::string& text) { return PartitionSpec(text); });
  std::ranges::transform(tolerances, std::back_inserter(request.tolerances), Tolerance::parse);
  return watched(watcher, [&](const api::Context& context) { return jsonAndTextOf(api::extract(request, context)); });
}

Reports diverge(const std::vector<Path>& traces, const Texts& partitions, const Texts& tolerances,
                const api::BackendChoice& backend, const Watcher& watcher) {
  api::DivergeRequest request{.traces = {traces.begin(), traces.end()}, .hardware = backend.hardware};
  for (const std::string& partition : partitions) request.partitions.emplace_back(partition);
  std::ranges::transform(tolerances, std::back_inserter(request.tolerances), Tolerance::parse);
  return watched(watcher, [&](const api::Context& context) { return jsonAndTextOf(api::diverge(request, context)); });
}

}  // namespace

void bindInspecting(nb::module_& module) {
  module.def("extract", extract, "trace"_a, "output"_a, "launch"_a.none(), "kernel"_a.none(), "target"_a.none(),
             "partition"_a.none(), "tolerances"_a, "backend"_a, "watcher"_a);
  module.def("diverge", diverge, "traces"_a, "partitions"_a, "tolerances"_a, "backend"_a, "watcher"_a);
}

}  // namespace gpurr::python
