// Gives equal kernels one id.
#pragma once

#include "traces/workload.h"

namespace gpurr {

class FunctionTable {
 public:
  FunctionId idOf(Function function) {
    return ids_.try_emplace(std::move(function), static_cast<FunctionId>(ids_.size())).first->second;
  }

  std::vector<Function> byId() const {
    std::vector<Function> functions(ids_.size());
    for (const auto& [function, id] : ids_) functions[number(id)] = function;
    return functions;
  }

 private:
  std::map<Function, FunctionId> ids_;
};

}  // namespace gpurr
