// The backend's side of one gpurr-worker: starts it, asks it, and is its watchdog.
#pragma once

#include "replayer/hardware/worker/messages.h"
#include "replayer/hardware/worker/progress.h"
#include "support/child_process.h"
#include "support/mapping.h"

namespace gpurr::inline replayer::worker {

class WorkerProcess : Immovable {
 public:
  // The worker inherits the job's traces, if it has any. `patience` is how long one piece of work may take.
  WorkerProcess(Job job, Nanoseconds patience);
  // Lets a worker that has not failed release the GPU by itself.
  ~WorkerProcess();

  Load loadRequest(const HardwareOptions& options) const;

  // Throws what the worker threw, or a finding if it died or got stuck.
  template <class Answer>
  Answer ask(const Request& request) {
    return std::get<Answer>(exchange(request));
  }

 private:
  Reply exchange(const Request& request);
  // False if the worker has made no progress for too long.
  bool awaitReadable(void (*meanwhile)()) const;
  Nanoseconds patienceWith(const Progress& progress) const;
  std::string whereabouts() const;
  Error stuck() const;
  Error death();

  Job job_;
  Nanoseconds patience_;
  Mapping shared_;
  std::span<const Progress> progress_;  // by member
  File socket_;
  std::optional<ChildProcess> child_;
  bool hasFailed_ = false;
};

}  // namespace gpurr::inline replayer::worker
