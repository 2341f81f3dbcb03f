// What a comparison judges besides the times of paired kernels, and the causes that it names.

#include "analysis/compare/comparison.h"
#include "analysis/compare/name_pairing.h"
#include "analysis/summary/ranges.h"
#include "support/diagnostics.h"
#include "support/source_range.h"
#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using Launches = std::vector<std::pair<std::string, Nanoseconds>>;
using Names = std::vector<std::string>;

// Six layers of these launches, each in a range. "wait" stands for a host wait, and "fill" for a fill.
Trace modelOf(const Launches& layer) {
  Sketch sketch;
  Trace& trace = sketch.trace();
  for (int count = 0; count < 6; ++count) {
    const OperationId first{trace.operations.size()};
    for (const auto& [name, duration] : layer) {
      if (name == "wait") {
        sketch.add(HostWait());
      } else if (name == "fill") {
        sketch.add(Fill{.extent = {4}});
      } else {
        sketch.launch({.name = name, .duration = duration});
      }
    }
    trace.ranges.push_back({.name = "layer", .first = first, .end = OperationId{trace.operations.size()}});
  }
  trace.runs.back().repetitions.resize(5, Repetition(trace.runs.back().repetitions.front()));
  return trace;
}

Launches usualLayer() {
  return {{"norm", 20us}, {"attention", 300us}, {"triton_poi_fused_mul_silu_0", 30us}, {"nvjet_tst_128x256", 150us}};
}

Comparison compared(const Trace& before, const Trace& after, const Criteria& criteria = {}) {
  return compare(runOf(before), runOf(after), criteria);
}

std::string paired(const Names& removed, const Names& added, Kinship kinship) {
  Names pairs;
  for (const auto& [first, second] : pairNames(removed, added, kinship))
    pairs.push_back(format("{}={}", first, second));
  std::ranges::sort(pairs);
  return joined(pairs, " ");
}

}  // namespace

TEST_CASE("kernels are paired across namespaces that change with the build") {
  CHECK(paired({"_ZN15_GLOBAL__N__a_11fIiEEvv", "_ZN15_GLOBAL__N__a_11fIdEEvv"},
               {"_ZN15_GLOBAL__N__b_21fIdEEvv", "_ZN15_GLOBAL__N__b_21fIiEEvv"}, Kinship::sameSource) == "0=1 1=0");
  CHECK(paired({"_ZN3cub17CUB_200500_900_NS1fEv"}, {"_ZN3cub16_V_300001_SM_9001fEv"}, Kinship::sameSource) == "0=0");
  CHECK(paired({"_ZN3cub1fEv"}, {"_ZN3cub17CUB_200800_SM_9001fEv"}, Kinship::sameSource) == "0=0");
  CHECK(paired({"__nv_static_5__ab12__Z1fv"}, {"__nv_static_5__cd34__Z1fv"}, Kinship::sameSource) == "0=0");
  CHECK(paired({"_ZN4sm801fEv"}, {"_ZN4sm901fEv"}, Kinship::sameSource).empty());
}

TEST_CASE("retuned and renumbered kernels are paired with the most similar ones") {
  CHECK(paired({"void gemm<float, 1>()", "void gemm<double, 1>()"}, {"void gemm<double, 8>()", "void gemm<float, 8>()"},
               Kinship::sameFamily) == "0=1 1=0");
  CHECK(paired({"void f<A, Row>()", "void f<B, Row>()"}, {"void f<B, Column>()", "void f<A, Column>()"},
               Kinship::sameFamily) == "0=1 1=0");
  CHECK(paired({"loop_fusion", "triton_add_9", "mul"}, {"triton_add_10", "loop_fusion_2", "div"},
               Kinship::sameFamily) == "0=1 1=0");
}

TEST_CASE("a change of a model fails, with its cause first") {
  Launches layer = usualLayer();
  std::string cause;
  Nanoseconds time{};
  SECTION("a fused kernel is split") {
    layer[2] = {"triton_poi_fused_silu_0", 20us};
    layer.insert(layer.begin() + 3, {"multiply", 25us});
    cause = "one fused kernel became 2: triton_poi_fused_mul_silu_0 became triton_poi_fused_silu_0, multiply, in 6";
    time = 90us;
  }
  SECTION("a product runs in fp32") {
    layer.back() = {"direct_copy", 30us};
    layer.insert(layer.end(), {{"sm80_xmma_gemm_f32f32_f32f32_f32_tn", 800us}, {"direct_copy", 20us}});
    cause = "a matrix product now runs in fp32, not bf16";
    time = 4200us;
  }
  SECTION("copies are added") {
    layer.insert(layer.begin() + 1, 2, {"direct_copy", 5us});
    cause = "12 copies were added before attention";
    time = 60us;
  }
  SECTION("the host waits") {
    layer.insert(layer.begin() + 2, {"wait", {}});
    cause = "the host now waits for the GPU 6 times between launches, where it waited 0 times";
  }
  const Comparison result = compared(modelOf(usualLayer()), modelOf(layer));
  CHECK(fails(result.verdict));
  CHECK_THAT(result.causes.at(0).text, has(cause));
  CHECK(result.causes[0].time == time);
  CHECK(result.causes[0].share == Approx(static_cast<double>(time.count()) / 3e6));
  CHECK(result.causes[0].range == "layer");
}

TEST_CASE("causes are worded for the kernels of PyTorch and of cuBLAS 13") {
  const auto causeOf = [](const Launches& before, const Launches& after) {
    return compared(modelOf(before), modelOf(after)).causes.at(0).text;
  };
  const std::pair<std::string, Nanoseconds> norm{"norm", 100us};
  CHECK_THAT(causeOf({norm, {"nvjet_sm90_tst_256x128", 50us}},
                     {norm, {"direct_copy", 9us}, {"sm80_xmma_gemm_f32f32_f32f32_f32_tn", 800us}}),
             has("a matrix product now runs in fp32, not bf16"));
  CHECK_THAT(causeOf({norm, {"fill", {}}, {"attention", 50us}},
                     {norm, {"direct_copy", 30us}, {"fill", {}}, {"attention", 50us}}),
             has("6 copies were added before attention"));

  const Launches contiguous = {norm, {"void at::native::vectorized_elementwise_kernel<8, Add>()", 10us}};
  const std::string strided = "void at::native::elementwise_kernel<128, 4, ";
  CHECK_THAT(causeOf(contiguous, {norm, {strided + "Add>()", 40us}, {strided + "direct_copy>()", 30us}}),
             has("a tensor is no longer contiguous") && has("a strided kernel and 1 copy, in 6 places"));
  CHECK_THAT(causeOf(contiguous, {norm, {strided + "Add>()", 40us}, {strided + "Mul>()", 30us}}),
             has("one kernel became 2"));
}

TEST_CASE("registers that cost occupancy, and a move to other SMs, are named as causes") {
  const Trace base = modelOf({{"a", 100us}});
  Trace other = modelOf({{"a", 190us}});
  CHECK(compared(base, other).causes.at(0).text == "a takes 90% more time, with launches of the same shape");
  for (auto& operation : other.operations) std::get<Launch>(operation.action).allowedSms = {SmId{0}, SmId{1}};
  CHECK_THAT(compared(base, other).causes.at(0).text, has("the work of a is the same, and only ran elsewhere"));
  for (Function& function : other.functions) function.attributes[FunctionAttribute::registers] = 64;
  CHECK(compared(base, other).causes.at(0).text == "a: registers rose from 32 to 64, so half as many blocks fit");
}

TEST_CASE("other arguments and results are reported, and pass") {
  const auto withEpsilon = [](float epsilon, uint64_t hashOfResult) {
    Trace trace = modelOf(usualLayer());
    trace.functions[0].parameters = {{0, sizeof epsilon}};
    const ByteView bytes = bytesOf(epsilon);
    std::get<Launch>(trace.operations[0].action).arguments = {bytes.begin(), bytes.end()};
    trace.operations.push_back({Check{{}, {4, {{hashOfResult, 1}}}}});
    return trace;
  };
  CHECK(compared(withEpsilon(1e-5F, 1), withEpsilon(1e-5F, 1)).causes.empty());
  const Comparison result = compared(withEpsilon(1e-5F, 1), withEpsilon(1, 2));
  CHECK(result.verdict == Verdict::same);
  CHECK(result.causes.at(0).text == "norm: argument 0 went from 1e-05 to 1 in 1 launch");
  CHECK_THAT(result.causes.at(1).text, has("1 of 1 result has other values"));
}

TEST_CASE("limits can allow added launches and host waits") {
  Launches layer = usualLayer();
  layer.insert(layer.begin() + 1, {{"probe", 10us}, {"wait", {}}});
  const auto verdictWith = [&](std::vector<Limits::Rule> rules) {
    return compared(modelOf(usualLayer()), modelOf(layer), {.limits = {.kernels = std::move(rules)}}).verdict;
  };
  const Limits::Rule probe{"probe", {.ignore = true}};
  const auto waits = [](double most) {
    return Limits::Rule{"(host wait)", {.resources = {{Resource::launches, most}}}};
  };
  CHECK(verdictWith({probe, waits(6)}) == Verdict::same);
  CHECK(verdictWith({probe, waits(5)}) == Verdict::worse);
  CHECK(verdictWith({waits(6)}) == Verdict::worse);
}

TEST_CASE("the recorder's own copies, and waits that stall nothing, are not the program's work") {
  const Trace base = modelOf(usualLayer());
  Trace other = base;
  other.operations.push_back({.action = Copy{{}, {Space::pinned}, {64 * kMiB}}, .isUntimed = true});
  other.operations.push_back({HostWait()});
  CHECK(compared(base, other, {.isStructureOnly = true}).verdict == Verdict::same);
  other.operations[base.operations.size()].isUntimed = false;
  CHECK(compared(base, other, {.isStructureOnly = true}).verdict == Verdict::worse);
}

TEST_CASE("an added launch that has no time, as in a recorded graph, is judged by its waves") {
  const Trace base = modelOf(usualLayer());
  Trace other = base;
  other.operations.push_back(base.operations.front());
  CHECK(compared(base, other).whole.breaches.at(0) == "waves of the removed and the added launches 0 -> 1");
  CHECK(compared(other, base).verdict == Verdict::same);
}

TEST_CASE("a comparison in which much has no counterpart is inconclusive") {
  const Comparison result =
      compared(modelOf({{"a", 1us}, {"mul", 50us}, {"add", 50us}}), modelOf({{"a", 1us}, {"whatever", 100us}}));
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK_THAT(result.doubts.at(0).text(), has("2 kernels of the base") && has("whatever") && has("99% of the work"));
}

TEST_CASE("a kernel's many launches in one run give its interval") {
  const auto profileOf = [](Nanoseconds even, Nanoseconds odd) {
    Sketch sketch;
    sketch.launch({.name = "large", .duration = 90ms});
    for (int count = 0; count < 100; ++count) sketch.launch({.name = "norm", .duration = count % 2 == 0 ? even : odd});
    sketch.trace().runs.back().info.origin = RunOrigin::profiler;
    return sketch.trace();
  };
  CHECK(compared(profileOf(100us, 100us), profileOf(120us, 120us)).verdict == Verdict::slower);
  CHECK(compared(profileOf(190us, 10us), profileOf(10us, 230us)).verdict == Verdict::inconclusive);
}

TEST_CASE("a program that failed does not pass, unless its one recording is compared with itself") {
  const Trace base = modelOf(usualLayer());
  Trace failed = base;
  failed.runs.front().info.notes = {diagnostics::programFailed(1)};
  CHECK(compared(base, failed).verdict == Verdict::worse);
  CHECK(compared(base, failed).causes.at(0).text == "the program exited with status 1");
  CHECK(compared(failed, base).verdict == Verdict::inconclusive);
  CHECK(compared(failed, failed).verdict == Verdict::same);
  Trace again = failed;
  again.operations.back().issued += 1ns;
  CHECK(compared(failed, again).verdict == Verdict::inconclusive);
}

TEST_CASE("a cause names the lines that issued most of its work, beside its NVTX range") {
  const auto causeWith = [](const Names& sources) {
    Launches layer = usualLayer();
    layer.emplace(layer.begin() + 1, "direct_copy", 40us);
    Trace after = modelOf(layer);
    for (uint64_t index = 0; index < sources.size(); ++index) {
      after.ranges.push_back({.name = sources[index],
                              .domain = std::string(kSourceDomain),
                              .first = OperationId{5 * index + 1},
                              .end = OperationId{5 * index + 2}});
    }
    const Comparison::Cause cause = compared(modelOf(usualLayer()), after).causes.at(0);
    CHECK(cause.range == "layer");
    return cause.source;
  };
  CHECK(causeWith(Names(4, "layers.3.mlp, model.py:41, clone")) == "layers.3.mlp, model.py:41, clone");
  CHECK(causeWith({"layers.0.mlp, a.py:4, clone", "layers.1.mlp, a.py:4, clone", "layers.2.mlp, a.py:4, to",
                   "layers.3.mlp, a.py:4"}) == "layers.*.mlp, a.py:4");
  CHECK(causeWith({"a.py:1", "a.py:2", "a.py:2", "a.py:2", "a.py:1", "a.py:3"}) == "a.py:2 and a.py:1");
  CHECK(causeWith({"a.py:1", "a.py:2", "a.py:3", "a.py:4", "a.py:5", "a.py:6"}).empty());
  CHECK(causeWith(Names(3, "a.py:1")).empty());
  CHECK(causeWith({}).empty());
}

TEST_CASE("work in ranges that were never closed counts once, and is in the last that began") {
  Trace trace = modelOf({{"a", 1us}});
  for (Range& range : trace.ranges) {
    range.end = OperationId{6};
    range.time.start = Nanoseconds(number(range.first));
  }
  CHECK(compared(trace, trace).ranges.at(0).after.time == 6us);
  CHECK(innermostRanges(trace).at(3) == &trace.ranges[3]);
}

}  // namespace gpurr::test
