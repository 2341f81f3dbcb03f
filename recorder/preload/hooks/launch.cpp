#include "driver/call_arguments.h"
#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr::hook {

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

}  // namespace

// Between two launches a framework evicts this from the caches, so it is kept in one piece, and what is rare is kept
// out of it by noinline.
[[gnu::flatten]] void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function,
                               void** arguments, void** extra) {
  if (config == nullptr || function == nullptr) return;
  Process& process = recorder.process();
  CUstream stream = call.stream(config->hStream);
  if (process.streams.isCapturing(stream)) return;
  recorder.schedule().launchesWillRun(1);
  {
    Work work(recorder, call, stream);
    if (Window* window = work.window()) {
      auto& [functions, streams, launch] = ownLauncher != nullptr ? *ownLauncher : makeOwnLauncher();
      const auto lookUpFunction = [&] { return process.code.function(function, window->context()); };
      launch.describe(functions.get(function, window->context(), process.code.generation(), lookUpFunction), *config,
                      arguments, extra);
      prepareFor(launch, process, *window, stream);
      const Serial serial =
          streams.get(stream, nullptr, process.streams.generation(), [&] { return work.streamSerial(); });
      process.channel.prefetchRoom();
      if (work.submit()) launch.send(window->outbox(), issuedNow(serial), work.qmds());
    }
  }
  if (call.succeeds()) recorder.schedule().launchesRan(1);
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

}  // namespace gpurr::hook
