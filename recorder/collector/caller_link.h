// What the collector and its caller say to each other over a socket. Both are built together, so this is not a format
// that has to stay stable.
#pragma once

#include <variant>

#include "recorder/collector/recording.h"
#include "recorder/collector/trigger.h"
#include "support/error.h"
#include "support/file.h"

namespace gpurr::inline recorder {

// The caller sends one order, and then any number of signals.
struct Order {
  RecordingRequest request;
  sigset_t programMask{};
  bool callerRelaysSignals = false;
};

// The collector sends any number of lines for the user, and then its result or an error.
using CollectorEvent = std::variant<Phrase, Recorded, Error>;

// Each receiver gives nothing once the other end has gone.
void sendOrder(const File& socket, const Order& order);
std::optional<Order> receiveOrder(const File& socket);
void sendSignal(const File& socket, int signal);
std::optional<int> receiveSignal(const File& socket);
void sendEvent(const File& socket, const CollectorEvent& event);
std::optional<CollectorEvent> receiveEvent(const File& socket);

// For the sender of a trigger.
void sendOutcome(const File& socket, const TriggerOutcome& outcome);
std::optional<TriggerOutcome> receiveOutcome(const File& socket);

}  // namespace gpurr::inline recorder
