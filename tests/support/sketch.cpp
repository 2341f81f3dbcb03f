#include "tests/support/sketch.h"

#include "tests/support/h100.h"

namespace gpurr::test {

Sketch::Sketch() : trace_{.name = "sketch", .device = h100()} {
  using Kind = Stream::Kind;
  trace_.streams = {
      {Kind::legacy}, {Kind::nonBlocking}, {Kind::nonBlocking}, {Kind::nonBlocking, -1}, {Kind::blocking}};
  trace_.runs.push_back({{.origin = RunOrigin::hardware}, {Repetition()}});
}

OperationId Sketch::launch(const KernelSketch& kernel) {
  const auto function = static_cast<FunctionId>(trace_.functions.size());
  trace_.functions.push_back({.name = kernel.name, .attributes = {{FunctionAttribute::registers, 32}}});
  const OperationId id =
      add(Launch{function, {kernel.blocks}, {kernel.threads}, {kernel.cluster}, 0, kernel.cooperative}, kernel.stream);
  Repetition& times = trace_.runs.front().repetitions.front();
  times.set(id, {times.total(), times.total() + kernel.duration});
  return id;
}

OperationId Sketch::add(Operation::Action action, uint32_t stream) {
  trace_.operations.push_back({std::move(action), StreamId{stream}});
  return OperationId{trace_.operations.size() - 1};
}

Plan Sketch::plan(const std::string& partition) const {
  PlanRequest request;
  request.partitions.add(PartitionRules::Rule::Level::everything, partition);
  return makePlan(trace_, trace_.device, request);
}

void Sketch::save(const std::string& path) const { saveTrace(trace_, Data::drop, File::createPrivate(path)); }

}  // namespace gpurr::test
