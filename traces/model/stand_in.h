// What takes the place of a launch that talks to other GPUs. trace.capnp says what each field means.
#pragma once

#include "gpu/exchange.h"
#include "traces/model/workload.h"

namespace gpurr::inline traces {

struct StandIn {
  OperationId operation{};
  Exchange exchange;
  Nanoseconds time{};
  Content input;
  Content output;

  bool hasBytes() const { return input.size == exchange.inputBytes() && output.size == exchange.outputBytes(); }
  uint64_t bytes() const { return std::max(exchange.inputBytes(), exchange.outputBytes()); }
  bool operator==(const StandIn&) const = default;
};

}  // namespace gpurr::inline traces
