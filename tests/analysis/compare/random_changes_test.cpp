// Random changes to random workloads: no harmful one passes, and every harmless one does.

#include <random>

#include "analysis/compare/traces.h"
#include "support/diagnostics.h"
#include "tests/support/catch.h"
#include "tests/support/sketch.h"
#include "traces/model/ordering.h"

namespace gpurr::test {
namespace {

constexpr uint32_t kWave = 264;  // blocks

struct Step {
  enum class Kind : uint8_t { launch, upload, fill, hostWait } kind = Kind::launch;
  uint32_t stream = 1;
  uint32_t kernel = 0;
  uint32_t size = 1;  // in waves or MiB
};

struct Kernel {
  std::string name;
  int32_t registers = 32;
  Nanoseconds wave{};
};

struct Program {
  std::vector<Kernel> kernels;
  std::vector<Step> steps;
  int exitStatus = 0;
};

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  uint32_t below(size_t count) { return static_cast<uint32_t>(random_() % count); }
  double around(double mean, double spread) { return mean + spread * (below(2001) / 1000.0 - 1); }

 private:
  std::mt19937 random_;
};

// As a profiler spells them. A build has its own version, file path, tile size and generated numbers.
std::string nameOfKernel(uint32_t kernel, uint32_t build) {
  const char letter = static_cast<char>('a' + kernel / 4);
  switch (kernel % 4) {
    case 0: return format("void cub::CUB_200{}00_900_NS::reduce_{}<int>(int*)", build, letter);
    case 1: return format("void _GLOBAL__N__{}f3e_file_cu::gather_{}<float>(float*)", build, letter);
    case 2: return format("void gemm<{}, {}>(float*)", letter, 64 * build);
    default: return format("triton_poi_fused_{}_{}", letter, kernel + 20 * build);
  }
}

// Every kernel is launched, and there is at least one upload. The two streams take turns.
Program randomProgram(Dice& dice) {
  Program program;
  const uint32_t kernels = 2 + dice.below(11);
  for (uint32_t kernel = 0; kernel < kernels; ++kernel)
    program.kernels.push_back({nameOfKernel(kernel, 1), 32, 50us + 1us * dice.below(50)});
  for (uint32_t at = 0, count = kernels + 10 + dice.below(30); at < count; ++at) {
    const uint32_t roll = at < kernels ? 9 : at == kernels ? 0 : dice.below(10);
    const Step::Kind kind = roll == 0 ? Step::Kind::upload : roll == 1 ? Step::Kind::fill : Step::Kind::launch;
    program.steps.push_back({kind, 1 + at % 2, at < kernels ? at : dice.below(kernels), 1 + dice.below(3)});
  }
  return program;
}

enum class Source : uint8_t { dryRun, profile, replay };

Repetition timesOf(const Trace& trace, const std::vector<Nanoseconds>& durations, Dice& dice) {
  Ordering ordering(trace.streams);
  std::vector<Nanoseconds> freeAt(trace.streams.size());
  Repetition times;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    Nanoseconds& start = freeAt[number(operation.stream)];
    for (const OperationId other : ordering.advance(id, operation)) start = std::max(start, times[other].value().end);
    if (!operation.isWork()) return;
    const auto duration = std::chrono::duration_cast<Nanoseconds>(durations[number(id)] * dice.around(1, 0.01));
    times.set(id, {start, start + duration});
    start += duration;
  });
  return times;
}

Trace traceOf(const Program& program, Source source, Dice& dice) {
  Sketch sketch;
  Trace& trace = sketch.trace();
  for (const Kernel& kernel : program.kernels)
    trace.functions.push_back({.name = kernel.name, .attributes = {{FunctionAttribute::registers, kernel.registers}}});
  std::vector<Nanoseconds> durations;
  for (const auto& [kind, stream, kernel, size] : program.steps) {
    const Extent extent{size * kMiB};
    if (kind == Step::Kind::launch) sketch.add(Launch{FunctionId{kernel}, {size * kWave}, {1024}}, stream);
    if (kind == Step::Kind::upload) sketch.add(Copy{{}, {Space::pinned}, extent}, stream);
    if (kind == Step::Kind::fill) sketch.add(Fill{{}, extent}, stream);
    if (kind == Step::Kind::hostWait) sketch.add(HostWait());
    durations.push_back(size * (kind == Step::Kind::launch ? program.kernels[kernel].wave : 50us));
  }
  Run& run = trace.runs.front() = {};
  if (program.exitStatus != 0) run.info.notes.push_back(diagnostics::programFailed(program.exitStatus));
  if (source == Source::dryRun) {
    trace.origin.kind = Origin::Kind::dryRun;
    return trace;
  }
  run.info.origin = source == Source::profile ? RunOrigin::profiler : RunOrigin::hardware;
  for (int count = source == Source::profile ? 1 : 10; count > 0; --count)
    run.repetitions.push_back(timesOf(trace, durations, dice));
  return trace;
}

struct Change {
  const char* name;
  void (*make)(Program&, Dice&);
};

void insertAnywhere(Program& program, Dice& dice, Step step) {
  program.steps.insert(program.steps.begin() + 1 + dice.below(program.steps.size() - 1), step);
}

Step& anyOf(Step::Kind kind, Program& program, Dice& dice) {
  while (true) {
    if (Step& step = program.steps[dice.below(program.steps.size())]; step.kind == kind) return step;
  }
}

constexpr auto kHarmful = std::to_array<Change>({
    {"more registers",
     [](Program& program, Dice& dice) {
       Kernel& kernel = program.kernels[dice.below(program.kernels.size())];
       kernel.registers = 64;
       kernel.wave *= 2;
     }},
    {"a larger grid", [](Program& program, Dice& dice) { anyOf(Step::Kind::launch, program, dice).size += 20; }},
    {"one more launch",
     [](Program& program, Dice& dice) {
       insertAnywhere(program, dice, {.kernel = dice.below(program.kernels.size()), .size = 2});
     }},
    {"a new kernel",
     [](Program& program, Dice& dice) {
       insertAnywhere(program, dice, {.kernel = static_cast<uint32_t>(program.kernels.size()), .size = 2});
       program.kernels.push_back({"transpose", 32, 60us});
     }},
    {"a larger upload", [](Program& program, Dice& dice) { anyOf(Step::Kind::upload, program, dice).size += 8; }},
    {"one more fill", [](Program& program, Dice& dice) { insertAnywhere(program, dice, {Step::Kind::fill, 1, 0, 2}); }},
    {"a host wait", [](Program& program, Dice& dice) { insertAnywhere(program, dice, {Step::Kind::hostWait}); }},
    {"one stream",
     [](Program& program, Dice&) { std::ranges::for_each(program.steps, [](Step& step) { step.stream = 1; }); }},
    {"a failure part-way",
     [](Program& program, Dice& dice) {
       program.steps.resize(1 + dice.below(program.steps.size()));
       program.exitStatus = 1;
     }},
});

constexpr auto kHarmless = std::to_array<Change>({
    {"nothing", [](Program&, Dice&) {}},
    {"new names",
     [](Program& program, Dice&) {
       for (uint32_t kernel = 0; kernel < program.kernels.size(); ++kernel) {
         if (program.kernels[kernel].name == nameOfKernel(kernel, 1))
           program.kernels[kernel].name = nameOfKernel(kernel, 2);
       }
     }},
    {"streams issued in another order",
     [](Program& program, Dice& dice) {
       for (size_t count = program.steps.size(); count > 0; --count) {
         Step* pair = &program.steps[dice.below(program.steps.size() - 1)];
         const bool areWork = pair[0].kind != Step::Kind::hostWait && pair[1].kind != Step::Kind::hostWait;
         if (areWork && pair[0].stream != pair[1].stream) std::swap(pair[0], pair[1]);
       }
     }},
    {"streams that changed places",
     [](Program& program, Dice&) {
       std::ranges::for_each(program.steps, [](Step& step) { step.stream = 3 - step.stream; });
     }},
    {"a wait at the end", [](Program& program, Dice&) { program.steps.push_back({Step::Kind::hostWait}); }},
});

// Each harmless change is made too, or not, by chance.
Verdict verdictOn(const Change& change, Source source, uint32_t seed) {
  Dice dice(seed);
  const Program base = randomProgram(dice);
  Program changed = base;
  change.make(changed, dice);
  for (const Change& harmless : kHarmless) {
    if (changed.steps.size() > 1 && dice.below(2) == 0) harmless.make(changed, dice);
  }
  const Trace before = traceOf(base, source, dice);
  return compareTraces(before, traceOf(changed, source, dice), {}, {}).verdict;
}

void checkEach(std::span<const Change> changes, bool shouldPass) {
  for (const Change& change : changes) {
    for (const Source source : {Source::dryRun, Source::profile, Source::replay}) {
      for (uint32_t seed = 0; seed < 100; ++seed) {
        const Verdict verdict = verdictOn(change, source, seed);
        INFO(format("{}, source {}, seed {}: {}", change.name, number(source), seed, nameOf(verdict)));
        CHECK((verdict == Verdict::same || verdict == Verdict::faster) == shouldPass);
      }
    }
  }
}

}  // namespace

TEST_CASE("no random harmful change to a random workload passes the gate") { checkEach(kHarmful, false); }

TEST_CASE("random reorderings and renamings of a random workload pass the gate") { checkEach(kHarmless, true); }

}  // namespace gpurr::test
