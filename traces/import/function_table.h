// Gives equal kernels one id.
#pragma once

#include "support/error.h"
#include "traces/format/limits.h"
#include "traces/model/workload.h"

namespace gpurr::inline traces {

class FunctionTable {
 public:
  FunctionId idOf(Function function) {
    if (function.name.size() > kMaxKernelNameBytes)
      throw badInput("a kernel's name is longer than the limit of {} bytes", kMaxKernelNameBytes);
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

}  // namespace gpurr::inline traces
