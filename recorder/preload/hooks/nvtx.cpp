// NVTX does not go through the driver. It loads the library that NVTX_INJECTION64_PATH names, which is this one.

#include "driver/nvtx_hooks.h"
#include "recorder/preload/qmd/qmd_trap.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder {
namespace {

template <class Result, class Body>
Result withRecorder(const Body& body) noexcept {
  try {
    Recorder* recorder = QmdTrap::innermost() == nullptr ? Recorder::ofThisProcess() : nullptr;
    const QmdTrap ourOwn;
    return recorder != nullptr ? body(*recorder) : Result();
  } catch (const std::exception&) {
    return Result();  // out of memory; only a name is lost
  }
}

Serial noteBegin(Recorder& recorder, const char* domain, const std::string& name, uint32_t thread) {
  const Serial range = nextSerial();
  recorder.process().outbox.send(message::RangeBegan{range, thread, hostNow(), name, domain != nullptr ? domain : ""});
  recorder.schedule().rangeBegan(name, range);
  return range;
}

void noteEnd(Recorder& recorder, Serial range) {
  recorder.process().outbox.send(message::RangeEnded{range, hostNow()});
  recorder.schedule().rangeEnded(range);
}

// The ranges that each thread has pushed in each domain.
struct Stacks {
  std::mutex mutex;
  std::map<std::pair<uint32_t, const char*>, std::vector<Serial>> pushed;
};

Stacks& stacks() {
  static auto& all = *new Stacks;
  return all;
}

struct RecordingHooks {
  template <class Name>
  static int push(const char* domain, Name name) {
    return withRecorder<int>([&](Recorder& recorder) {
      const Serial range = noteBegin(recorder, domain, nvtx::textOf(name), threadNumber());
      const std::scoped_lock lock(stacks().mutex);
      std::vector<Serial>& stack = stacks().pushed[{threadNumber(), domain}];
      stack.push_back(range);
      return static_cast<int>(stack.size()) - 1;
    });
  }

  static int pop(const char* domain) {
    return withRecorder<int>([&](Recorder& recorder) {
      std::unique_lock lock(stacks().mutex);
      std::vector<Serial>& stack = stacks().pushed[{threadNumber(), domain}];
      if (stack.empty()) return -1;
      const Serial range = stack.back();
      stack.pop_back();
      const int level = static_cast<int>(stack.size());
      lock.unlock();
      noteEnd(recorder, range);
      return level;
    });
  }

  template <class Name>
  static Serial start(const char* domain, Name name) {
    return withRecorder<Serial>(
        [&](Recorder& recorder) { return noteBegin(recorder, domain, nvtx::textOf(name), message::kEveryThread); });
  }

  static void end(const char* /*domain*/, Serial range) {
    withRecorder<void>([&](Recorder& recorder) { noteEnd(recorder, range); });
  }

  template <class Name>
  static const char* registerText(const char* /*domain*/, Name name) {
    return withRecorder<const char*>([&](Recorder&) { return nvtx::intern(nvtx::textOf(name)); });
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t getExportTable) {
  return nvtx::install<RecordingHooks>(getExportTable);
}

}  // namespace gpurr::inline recorder
