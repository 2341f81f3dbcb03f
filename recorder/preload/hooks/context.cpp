#include "recorder/preload/hooks/hooks.h"

namespace gpurr::inline recorder::hook {
namespace {

void forgetContext(Recorder& recorder, CUcontext context) {
  Process& process = recorder.process();
  const Recorder::Hold hold(recorder);
  releaseWhere(recorder, hold, [&](const LiveAllocation& live) { return live.context == context; });
  process.textures.forgetContext(context);
  process.graphs.conditionals().forgetContext(context);
  process.code.forgetDescriptions();
  if (hold.windows().empty()) process.streams.clear();
}

}  // namespace

void markUnsupported(Recorder& recorder, Call& call, Harm harm, const char* what) {
  Recorder::Hold hold(recorder);
  if (harm == Harm::state) recorder.process().hasUnknownState = true;
  // Work that is not recorded still opens the window, so that the trace can say what it lacks.
  if (harm == Harm::work) recorder.windowForWork(hold, CU_STREAM_LEGACY);
  if (call.succeeds() && (harm == Harm::state || !hold.windows().empty())) recorder.process().outbox.lose(harm, what);
}

void getExportTable(Recorder& recorder, Call& call, const void** table, const CUuuid* id) {
  Process& process = recorder.process();
  if (call.succeeds() && process.outbox.settings().withQmds &&
      std::memcmp(id, qmd_callback::kTableId.data(), sizeof *id) == 0) {
    *table = process.tap.tableForProgram(*table);
  }
}

void startProfiler(Recorder& recorder, Call& call) {
  if (call.succeeds()) recorder.schedule().profilerStarted();
}

void stopProfiler(Recorder& recorder, Call& /*call*/) { recorder.schedule().profilerStopped(); }

void setLimit(Recorder& recorder, Call& call, CUlimit limit, size_t value) {
  if (call.succeeds()) recorder.process().outbox.send(message::LimitSet{limit, value});
}

void destroyContext(Recorder& recorder, Call& call, CUcontext context) {
  const std::unique_lock dying = recorder.contextWillDie(context);
  if (call.succeeds()) forgetContext(recorder, context);
}

void retainPrimary(Recorder& recorder, Call& call, CUcontext* /*context*/, CUdevice device) {
  if (call.succeeds()) recorder.notePrimaryRetained(device);
}

void releasePrimary(Recorder& recorder, Call& call, CUdevice device) {
  if (recorder.isLastPrimaryRelease(device)) resetPrimary(recorder, call, device);
}

void resetPrimary(Recorder& recorder, Call& call, CUdevice device) {
  CUcontext context = primaryContextOf(recorder.driver(), device);
  if (context == nullptr) return;
  const std::unique_lock dying = recorder.contextWillDie(context);
  if (call.succeeds() && primaryContextOf(recorder.driver(), device) == nullptr) forgetContext(recorder, context);
}

}  // namespace gpurr::inline recorder::hook
