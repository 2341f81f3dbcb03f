#include "driver/call_arguments.h"
#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder::hook {

namespace {

// What a thread keeps between launches, so that one takes no lock and no memory.
struct Launcher {
  ThreadCache<std::shared_ptr<const KnownFunction>, 256> functions;
  ThreadCache<Serial, 16> streams;
  DescribedLaunch launch;
};

// A plain pointer, since a thread may launch after its other variables have been destroyed.
[[gnu::tls_model("initial-exec")]] thread_local Launcher* ownLauncher = nullptr;

[[gnu::noinline]] Launcher& makeOwnLauncher() {
  thread_local const Owned<Launcher**> owner(&ownLauncher, [](Launcher** own) { delete std::exchange(*own, nullptr); });
  return *(ownLauncher = new Launcher);
}

bool submit(const DescribedLaunch& launch, Work& work, Call& call, Serial stream, Serial exchange) {
  const bool hasLaunched = work.submit() || call.mayHaveLaunched();
  if (hasLaunched) [[likely]]
    launch.send(work.window()->outbox(), issuedNow(stream), work.qmds(), exchange);
  return hasLaunched;
}

[[gnu::noinline]] void submitExchange(const DescribedLaunch& launch, Work& work, Call& call, Serial stream) {
  work.window()->exchanges().keepAround(launch, work.stream(),
                                        [&](Serial exchange) { return submit(launch, work, call, stream, exchange); });
}

}  // namespace

// A framework evicts this code from the CPU's caches between two launches. So it is flattened into one piece, and the
// functions that it rarely calls are marked noinline.
[[gnu::flatten]] void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function,
                               void** arguments, void** extra) {
  if (config == nullptr || function == nullptr) [[unlikely]]
    return;
  Process& process = recorder.process();
  CUstream stream = call.stream(config->hStream);
  if (process.streams.isCapturing(stream)) [[unlikely]]
    return;
  recorder.schedule().launchesWillRun(1);
  {
    Work work(recorder, call, stream);
    if (Window* window = work.window()) [[likely]] {
      auto& [functions, streams, launch] = ownLauncher != nullptr ? *ownLauncher : makeOwnLauncher();
      const auto lookUpFunction = [&] { return process.code.function(function, window->context()); };
      launch.describe(functions.get(function, window->context(), process.code.generation(), lookUpFunction), *config,
                      arguments, extra);
      process.streamAttributes.addTo(launch, process.driver, stream);
      prepareFor(launch, process, *window, stream);
      const Serial serial =
          streams.get(stream, work.context(), process.streams.generation(), [&] { return work.streamSerial(); });
      process.channel.prefetchRoom(launch.arguments().size());
      if (launch.function().waitsForPeers()) [[unlikely]] {
        submitExchange(launch, work, call, serial);
      } else {
        submit(launch, work, call, serial, Serial::none);
      }
    }
  }
  if (call.succeeds()) [[likely]]
    recorder.schedule().launchesRan(1);
}

void launch(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments,
            void** extra) {
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, nullptr, 0};
  launchEx(recorder, call, &config, function, arguments, extra);
}

void launchCooperative(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY,
                       unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                       CUstream stream, void** arguments) {
  CUlaunchAttribute cooperative = cooperativeAttribute();
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, &cooperative, 1};
  launchEx(recorder, call, &config, function, arguments, nullptr);
}

// The synchronization policy only says how the host waits.
void setStreamAttribute(Recorder& recorder, Call& call, CUstream /*stream*/, uint32_t id) {
  if (!call.succeeds() || id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) return;
  if (std::ranges::count(StreamAttributes::kInherited, id) > 0) return recorder.process().streamAttributes.noteSet(id);
  recorder.process().outbox.lose(Harm::state, format("stream attribute {} is not recorded", id));
}

// Only the priority needs copying here, since the other attributes are known from the call above.
void copyStreamAttributes(Recorder& recorder, Call& call) {
  if (call.succeeds()) recorder.process().streamAttributes.noteSet(CU_LAUNCH_ATTRIBUTE_PRIORITY);
}

void resetPersistingL2(Recorder& recorder, Call& call) {
  if (call.succeeds()) recorder.process().streamAttributes.notePersistingL2Reset();
}

}  // namespace gpurr::inline recorder::hook
