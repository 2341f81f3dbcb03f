#include "driver/call_arguments.h"
#include "recorder/preload/hooks.h"
#include "recorder/preload/host_side.h"
#include "recorder/preload/work.h"

namespace gpurr::hook {

void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function, void** arguments,
              void** extra) {
  if (config == nullptr || function == nullptr) return;
  Process& process = recorder.process();
  CUstream stream = call.stream(config->hStream);
  if (process.streams.isCapturing(stream)) return;
  recorder.schedule().launchesWillRun();
  {
    Work work(recorder, call, stream);
    if (Window* window = work.window()) {
      const DescribedLaunch launch(process.code.function(function, window->context()), *config, arguments, extra);
      prepareFor(launch, process, *window, stream);
      const Serial serial = work.streamSerial();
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
