#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

std::string lane(int pid, std::string_view name) {
  return format(R"({{"ph": "M", "pid": {}, "name": "process_name", "args": {{"name": "{}"}}}})", pid, name);
}

std::string span(int pid, int tid, std::string_view name, int start, int duration, std::string_view arguments) {
  return format(R"({{"ph": "X", "pid": {}, "tid": {}, "name": "{}", "ts": {}, "dur": {}, "args": {{{}}}}})", pid, tid,
                name, start, duration, arguments);
}

constexpr std::string_view kKernel =
    R"("correlation_id": "2", "kernel_details": "regs:16 static_shared:512 dynamic_shared:64 grid:264,2,1 block:128,1,1")";

}  // namespace

TEST_CASE("a profile of JAX or TensorFlow gives kernels, copies, fills, steps and the waits between streams") {
  const Imported imported = importText(profile(
      {span(1, 14, "MemcpyH2D", 10, 8,
            R"("correlation_id": "1", "memcpy_details": "kind_src:pinned kind_dst:device size:4096")"),
       span(1, 13, "add_fusion", 20, 20, kKernel),
       span(1, 13, "Memset", 41, 1, R"("correlation_id": "3", "memset_details": "kind:device num_bytes:256")"),
       span(701, 5, "MemcpyH2D", 2, 1, R"("correlation_id": "1")"),
       span(701, 5, "add_fusion", 4, 1, R"("correlation_id": "2")"),
       span(701, 5, "Memset", 6, 1, R"("correlation_id": "3")"), span(701, 5, "train", 3, 2, R"("step_num": "0")"),
       lane(1, "/device:GPU:0"), lane(701, "/host:CPU"), "{}"}));
  const Trace& trace = imported.trace;
  CHECK(all<Launch>(trace) == std::vector{Launch{.grid = {264, 2}, .block = {128}, .dynamicSharedBytes = 64}});
  CHECK(trace.functions.at(0).attribute(FunctionAttribute::staticSharedBytes) == 512);
  CHECK(all<Copy>(trace) == std::vector{Copy{{Space::device}, {Space::pinned}, {4096}}});
  CHECK(all<Fill>(trace).at(0).extent.bytes() == 256);
  CHECK(rangesOf(trace) == std::vector<std::string>{"train: add_fusion"});
  CHECK(planOf(trace).steps.at(1).after == std::vector{StepId{0}});
  CHECK(measuredTotalOf(trace) == 32us);
  CHECK_THAT(notesOf(imported), has("does not describe its GPU") && has("1 wait between streams was inferred"));
}

TEST_CASE("the GPUs of an XLA profile stay apart") {
  const std::string two = profile({lane(1, "/device:GPU:0"), lane(2, "/device:GPU:3"), span(1, 7, "a", 0, 5, kKernel),
                                   span(2, 7, "b", 0, 9, kKernel)});
  CHECK(importText(two, {.gpu = 3}).trace.functions.at(0).name == "b");
  CHECK(importText(two).trace.functions.size() == 1);
}

TEST_CASE("an XLA profile without work for an NVIDIA GPU is refused with the cause") {
  CHECK_THAT(complaintAbout(profile({lane(1, "/device:TPU:0")})), has("a TPU"));
  CHECK_THAT(complaintAbout(profile({lane(701, "/host:CPU")})), has("no kernels") && has("JAX or TensorFlow"));
  CHECK_THAT(complaintAbout(profile({lane(1, "/device:GPU:0/stream:all Compute")})), has("TensorFlow 1"));
  CHECK_THAT(complaintAbout(profile({span(1, 7, "a", 0, 5, R"("kernel_details": "regs:16")")})), has("have no 'grid'"));
}

}  // namespace gpurr::test
