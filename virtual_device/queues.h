// Streams and events. Work runs only when the host waits or asks, and then the newest that may run goes first, so
// that an ordering which was not asked for does not happen by luck.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "gpu/qmd.h"
#include "virtual_device/called_card.h"
#include "virtual_device/refusal.h"

namespace gpurr::virtual_device {

// The virtual GPU's clock, like %globaltimer.
Nanoseconds gpuNow();

// Set when a command has ended.
using Completion = std::shared_ptr<std::optional<Nanoseconds>>;

struct Turn {
  Nanoseconds start{};
  bool hostIsBlocked = false;  // nothing else can run, so waiting for the host is in vain
};

// Does the work and returns when it ended; or nothing, to be asked again.
using Action = std::function<std::optional<Nanoseconds>(const Turn&)>;

struct Queue {
  struct Command {
    Action action;
    std::vector<Completion> after;
    Nanoseconds issued{};
    uint64_t sequence = 0;
    Completion completion;
  };

  bool isBlocking = false;
  int priority = 0;
  std::deque<Command> commands;
  Completion last;
  int card = calledCard;
  CUcontext green = nullptr;
  TpcMask mask;                                   // of its green context
  std::array<std::byte, kLargestQmdBytes> qmd{};  // as on a card, a stream builds all its QMDs in one place
};

class Queues {
 public:
  Queue& create(bool isBlocking, int priority) { return queues_.emplace_back(Queue{isBlocking, priority}); }
  Queue& legacy() { return cards_[calledCard].legacy; }

  // Blocks while the queue is full, as the driver does. An empty action only orders.
  Completion submit(Queue& queue, Action action, std::vector<Completion> after = {});
  // Takes back what was submitted to the queue, for the caller to run.
  std::deque<Queue::Command> withdraw(Queue& queue) {
    busy_.erase(&queue);
    return std::exchange(queue.commands, {});
  }

  // These throw once work has faulted. A wait for work that can never end does not return, as on a card.
  void wait(const Completion& completion);
  void waitForAll();
  // What is yet to end, of one green context or of the whole card.
  std::vector<Completion> unfinished(CUcontext green = nullptr) const;
  // Says whether it had completed already, and then lets everything run that can.
  bool poll(const Completion& completion);

 private:
  bool runOne(bool hostIsBlocked);
  bool hasEnded(const Completion& completion);

  std::list<Queue> queues_;
  struct Card {
    Queue legacy{true};
    Nanoseconds blockingStreamsEnded{};
    Nanoseconds latestEnd{};
  };
  std::map<int, Card> cards_;
  std::set<Queue*> busy_;  // so that a program's thousands of finished streams cost nothing
  uint64_t submitted_ = 0;
  Nanoseconds seenByHost_{};
  CUresult fault_ = CUDA_SUCCESS;
};

}  // namespace gpurr::virtual_device
