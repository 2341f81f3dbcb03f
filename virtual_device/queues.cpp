#include "virtual_device/queues.h"

#include <algorithm>
#include <thread>

#include "virtual_device/gpu.h"

namespace gpurr::virtual_device {
namespace {

constexpr size_t kQueueDepth = 1024;

bool isPending(const Completion& completion) { return completion && !completion->has_value(); }

}  // namespace

Nanoseconds gpuNow() { return std::chrono::system_clock::now().time_since_epoch(); }

Completion Queues::submit(Queue& queue, Action action, std::vector<Completion> after) {
  require(fault_ == CUDA_SUCCESS, fault_);
  if (queue.commands.size() >= kQueueDepth) wait(Completion(queue.commands.front().completion));
  after.push_back(queue.last);
  Card& card = cards_[queue.card];
  card.legacy.card = queue.card;
  if (&queue == &card.legacy) {
    after.push_back(std::make_shared<std::optional<Nanoseconds>>(card.blockingStreamsEnded));
    for (const Queue* other : busy_) {
      if (other->isBlocking && other->card == queue.card) after.push_back(other->last);
    }
  } else if (queue.isBlocking) {
    after.push_back(card.legacy.last);
  }
  queue.last = std::make_shared<std::optional<Nanoseconds>>();
  queue.commands.push_back(
      {std::move(action), std::move(after), std::max(gpuNow(), seenByHost_), submitted_++, queue.last});
  busy_.insert(&queue);
  return queue.last;
}

bool Queues::runOne(bool hostIsBlocked) {
  std::vector<Queue*> ready;
  for (Queue* queue : busy_) {
    if (std::ranges::none_of(queue->commands.front().after, isPending)) ready.push_back(queue);
  }
  std::ranges::sort(ready, std::greater{}, [](const Queue* queue) { return queue->commands.front().sequence; });

  for (Queue* queue : ready) {
    const Queue::Command& command = queue->commands.front();
    Turn turn{command.issued, hostIsBlocked};
    for (const Completion& earlier : command.after) {
      if (earlier) turn.start = std::max(turn.start, earlier->value_or(turn.start));
    }
    try {
      *command.completion = command.action ? command.action(turn) : turn.start;
    } catch (const DriverError& error) {
      fault_ = error.result();
      throw;
    }
    if (isPending(command.completion)) continue;
    Card& card = cards_[queue->card];
    if (queue->isBlocking) card.blockingStreamsEnded = std::max(card.blockingStreamsEnded, command.completion->value());
    card.latestEnd = std::max(card.latestEnd, command.completion->value());
    queue->commands.pop_front();
    if (queue->commands.empty()) busy_.erase(queue);
    return true;
  }
  return false;
}

bool Queues::hasEnded(const Completion& completion) {
  require(fault_ == CUDA_SUCCESS, fault_);
  if (completion) seenByHost_ = std::max(seenByHost_, completion->value_or(seenByHost_));
  return !isPending(completion);
}

void Queues::wait(const Completion& completion) {
  for (const Completion awaited = completion; !hasEnded(awaited);) {
    if (runOne(false) || runOne(true)) continue;
    // Only another thread can help now, as it could on a card.
    std::recursive_mutex& device = Gpu::instance().mutex();
    device.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    device.lock();
  }
}

void Queues::waitForAll() {
  require(fault_ == CUDA_SUCCESS, fault_);
  for (const Completion& last : unfinished()) wait(last);
  seenByHost_ = std::max(seenByHost_, cards_[calledCard].latestEnd);
}

std::vector<Completion> Queues::unfinished(CUcontext green) const {
  std::vector<Completion> lasts;
  for (const Queue* queue : busy_) {
    if (green != nullptr ? queue->green == green : queue->card == calledCard) lasts.push_back(queue->last);
  }
  return lasts;
}

bool Queues::poll(const Completion& completion) {
  if (hasEnded(completion)) return true;
  while (runOne(false)) continue;
  return false;
}

}  // namespace gpurr::virtual_device
