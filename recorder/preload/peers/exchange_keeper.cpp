#include "recorder/preload/peers/exchange_keeper.h"

#include "gpu/kernel_name.h"
#include "recorder/preload/peers/graph_twin.h"
#include "recorder/preload/qmd/qmd_trap.h"
#include "support/options.h"
#include "support/units.h"

namespace gpurr::inline recorder {

void ExchangeKeeper::keepAround(const DescribedLaunch& described, CUstream stream,
                                const std::function<bool(Serial)>& launch) {
  const Driver& driver = process_.driver;
  const OutsideCapture outside(driver);
  std::optional<Exchange> exchange = exchangeOf(described);
  if (!exchange) return static_cast<void>(launch(Serial::none));
  if (KnownCommunicator* communicator = process_.peers.collectiveIn(described))
    exchange->sequence = communicator->numberLaunch();

  const Serial serial = nextSerial();
  KeptExchange kept(*exchange, outbox_.settings().withData);
  std::optional<ExchangeDrain::Place> place;
  if (!outbox_.settings().isDryRun) {
    place = placeFor(kept.size());
    if (!place) place = placeFor((kept = KeptExchange(*exchange, false)).size());
  }
  if (!place) {
    if (launch(serial)) kept.sendShape(outbox_, serial);
    return;
  }
  for (KeepLaunch& one : kept.before(place->get())) one.launch(driver, stream);
  std::vector<ExchangeDrain::Entry> entries;
  if (launch(serial)) entries.push_back({serial, kept});
  const QmdTrap ourOwn;
  for (KeepLaunch& one : kept.after(place->get())) one.launch(driver, stream);
  drain()->add(std::move(*place), kept.size(), std::move(entries), stream);
}

std::optional<Exchange> ExchangeKeeper::exchangeOf(const DescribedLaunch& launch) {
  try {
    return process_.peers.exchangeOf(launch);
  } catch (const DriverError&) {
    throw;
  } catch (const Error& error) {
    refuse(launch, error.what());
    return std::nullopt;
  }
}

// The trace has all that the program asked for, and the simulator can use it. So it stays complete.
void ExchangeKeeper::refuse(const DescribedLaunch& launch, std::string_view why) {
  const std::string text = format("{} gets no stand-in, so the trace will replay only in the simulator: {}",
                                  shortName(launch.function().peerSymbol), why);
  const std::scoped_lock lock(mutex_);
  if (outbox_.settings().withData && told_.insert(text).second) outbox_.send(message::Notice{text});
}

std::optional<ExchangeDrain::Place> ExchangeKeeper::placeFor(uint64_t bytes) {
  std::optional<ExchangeDrain::Place> place = drain()->take(bytes);
  if (place) return place;
  outbox_.lose(Harm::work, "the GPU had no room to save what was exchanged with other GPUs");
  const std::string text = format(
      "exchanges with other GPUs came faster than they could be saved. They may take {} "
      "of the GPU's memory, if it has that; {{}} sets this",
      formatSize(outbox_.settings().standInBytes));
  const std::scoped_lock lock(mutex_);
  if (told_.insert(text).second) outbox_.send(message::Notice{text, Option::standInMemory});
  return std::nullopt;
}

std::shared_ptr<ExchangeDrain> ExchangeKeeper::drain() {
  const std::scoped_lock lock(mutex_);
  if (!drain_) drain_ = ExchangeDrain::start(process_.driver, outbox_, context_);
  return drain_;
}

void ExchangeKeeper::dismantleAtEnd(const std::shared_ptr<GraphTwin>& twin) {
  const std::scoped_lock lock(mutex_);
  twins_.push_back(twin);
}

void ExchangeKeeper::sendAll() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<ExchangeDrain> drain = drain_;
  lock.unlock();
  if (drain) drain->awaitEmpty();
}

void ExchangeKeeper::finish() {
  sendAll();
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<GraphTwin>& twin : std::exchange(twins_, {})) {
    if (const std::shared_ptr<GraphTwin> alive = twin.lock()) alive->dismantle();
  }
  if (!drain_) return;
  drain_->stop();
  std::exchange(drain_, nullptr)->awaitStopped();
}

void ExchangeKeeper::stop() {
  const std::scoped_lock lock(mutex_);
  if (drain_) drain_->stop();
}

}  // namespace gpurr::inline recorder
