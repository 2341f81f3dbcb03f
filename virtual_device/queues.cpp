#include "virtual_device/queues.h"

#include <unistd.h>

#include <algorithm>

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
  if (&queue == &legacy_) {
    for (const Queue& other : queues_) {
      if (other.isBlocking) after.push_back(other.last);
    }
  } else if (queue.isBlocking) {
    after.push_back(legacy_.last);
  }
  queue.last = std::make_shared<std::optional<Nanoseconds>>();
  queue.commands.push_back(
      {std::move(action), std::move(after), std::max(gpuNow(), seenByHost_), submitted_++, queue.last});
  return queue.last;
}

bool Queues::runOne(bool hostIsBlocked) {
  std::vector<Queue*> ready;
  for (Queue& queue : queues_) {
    if (!queue.commands.empty() && std::ranges::none_of(queue.commands.front().after, isPending))
      ready.push_back(&queue);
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
    queue->commands.pop_front();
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
  while (!hasEnded(completion)) {
    if (!runOne(false) && !runOne(true)) pause();
  }
}

void Queues::waitForAll() {
  for (const Queue& queue : queues_) wait(queue.last);
}

bool Queues::poll(const Completion& completion) {
  if (hasEnded(completion)) return true;
  while (runOne(false)) continue;
  return false;
}

}  // namespace gpurr::virtual_device
