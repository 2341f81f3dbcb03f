// What a kernel that talks to other GPUs gives them and gets from them. trace.capnp says what each field means.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gpu/ids.h"

namespace gpurr::inline gpu {

struct Communicator {
  uint64_t id = 0;
  uint32_t rank = 0;
  uint32_t size = 0;
  auto operator<=>(const Communicator&) const = default;
};

struct Exchange {
  enum class Kind : uint8_t { other, allReduce, allGather, reduceScatter, broadcast, reduce, sendReceive };
  struct Buffer {
    static constexpr uint32_t kEveryPeer = UINT32_MAX;
    AddressRange range;
    uint32_t peer = kEveryPeer;
    bool operator==(const Buffer&) const = default;
  };

  Kind kind = Kind::other;
  Communicator communicator;
  uint64_t sequence = 0;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;

  uint64_t inputBytes() const;
  uint64_t outputBytes() const;
  bool operator==(const Exchange&) const = default;
};

// "all-reduce" and so on.
std::string_view nameOf(Exchange::Kind kind);

// By the names of the libraries' kernels that are known to.
bool isKnownToWaitForPeers(std::string_view symbol);
// Of those, the ones whose peers write to this GPU's memory while no launch of its own runs.
bool isOneSided(std::string_view symbol);

}  // namespace gpurr::inline gpu
