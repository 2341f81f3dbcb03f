// Reads from the arguments of one of NCCL's kernels what it will exchange. That works however NCCL was linked, and in
// graphs. The layouts are private to NCCL; these are those of 2.22 to 2.30.
#pragma once

#include <functional>

#include "gpu/exchange.h"

namespace gpurr::inline recorder {

struct NcclCall {
  Exchange::Kind kind{};
  uint32_t elementBytes = 0;
  bool operator==(const NcclCall&) const = default;
};

struct NcclLaunch {
  std::string_view symbol;
  ByteView arguments;
  Communicator communicator;
  std::function<void(DeviceAddress, MutableBytes)> read;  // throws unless the memory is the program's
  std::function<bool(const AddressRange&)> isAllocated;
  std::function<std::optional<NcclCall>(uint64_t count)> callWith;
};

bool isNcclKernel(std::string_view symbol);
bool isNcclSendReceive(std::string_view symbol);
// Where the communicator's state lies. It starts with the rank and the size.
DeviceAddress ncclStateIn(ByteView arguments);
// From a name such as "AllReduce", and a type such as "f16" or "ncclFloat16".
std::optional<NcclCall> ncclCallNamed(std::string_view function, std::string_view type);

// Throws with the reason if it cannot tell.
Exchange readNcclWork(const NcclLaunch& launch);

}  // namespace gpurr::inline recorder
