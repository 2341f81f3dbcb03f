#include "recorder/preload/graphs/graph_registry.h"

namespace gpurr::inline recorder {

void GraphRegistry::add(CUgraphExec handle, Executable executable) {
  const std::scoped_lock lock(mutex_);
  executables_[handle] = std::make_shared<Executable>(std::move(executable));
}

void GraphRegistry::remove(CUgraphExec handle) {
  const std::scoped_lock lock(mutex_);
  executables_.erase(handle);
}

std::shared_ptr<GraphRegistry::Executable> GraphRegistry::find(CUgraphExec handle) const {
  const std::scoped_lock lock(mutex_);
  const auto found = executables_.find(handle);
  return found != executables_.end() ? found->second : nullptr;
}

std::shared_ptr<GraphRegistry::Executable> GraphRegistry::at(CUgraphExec handle) const {
  if (auto executable = find(handle)) return executable;
  throw unavailable("the graph could not be read when it was instantiated or updated");
}

}  // namespace gpurr::inline recorder
