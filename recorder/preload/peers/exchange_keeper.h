// Saves, for one window, what its launches exchange with other GPUs.
#pragma once

#include "recorder/preload/peers/exchange_drain.h"
#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {

class GraphTwin;

class ExchangeKeeper : Immovable {
 public:
  ExchangeKeeper(Process& process, const Outbox& outbox, CUcontext context)
      : process_(process), outbox_(outbox), context_(context) {}
  ~ExchangeKeeper() { stop(); }

  // Calls `launch`, which says whether it has launched, with the buffers copied aside before and after. It is given
  // the serial for its message, or none.
  void keepAround(const DescribedLaunch& described, CUstream stream, const std::function<bool(Serial)>& launch);

  // Nothing, and the user is told why, if that cannot be known.
  std::optional<Exchange> exchangeOf(const DescribedLaunch& launch);
  void refuse(const DescribedLaunch& launch, std::string_view why);
  // Marks the trace if there is no room.
  std::optional<ExchangeDrain::Place> placeFor(uint64_t bytes);
  std::shared_ptr<ExchangeDrain> drain();
  const Outbox& outbox() const { return outbox_; }
  // Its memory is lent by this window.
  void dismantleAtEnd(const std::shared_ptr<GraphTwin>& twin);

  // These two need an idle GPU. After the second, the GPU has its memory back.
  void sendAll();
  void finish();
  // Waits for nothing.
  void stop();

 private:
  Process& process_;
  const Outbox& outbox_;
  CUcontext context_;
  std::mutex mutex_;
  std::shared_ptr<ExchangeDrain> drain_;  // from the first exchange on
  std::vector<std::weak_ptr<GraphTwin>> twins_;
  std::set<std::string> told_;
};

}  // namespace gpurr::inline recorder
