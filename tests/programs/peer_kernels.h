// Kernels that pose as those of NCCL, of vLLM and of a server's own library. Only the stand-in driver makes them work.
#pragma once

#include <array>
#include <cstdint>

namespace gpurr::test {

constexpr const char* kAllReduce = "ncclDevKernel_AllReduce_Sum_u32_RING_LL";
constexpr const char* kSendReceive = "ncclDevKernel_SendRecv";
// Takes a table of the ranks' inputs, nothing, a PeerState, the output, the rank, and a count of 16 bytes.
constexpr const char* kServersAllReduce = "cross_device_reduce_1stage";
// Takes the input, the output, a count of elements, and a PeerState.
constexpr const char* kOwnAllReduce = "sumOverPeers";
constexpr const char* kOneSided = "nvshmem_put_kernel";

// From when the last rank has come.
constexpr int64_t kTransferNs = 1'000'000;

struct PeerState {
  uint32_t rank = 0;
  uint32_t size = 0;
  uint64_t* exchangesSoFar = nullptr;  // as NCCL's steps, it changes where no stand-in would know
};

// As NCCL 2.24 to 2.29 lay them out, with one channel and one piece of work.
struct NcclArguments {
  struct Collective {
    uint64_t channelsAndRoot = 0;
    uint64_t receive = 0;
    uint64_t send = 0;
    std::array<uint64_t, 4> registered{};
    std::array<uint64_t, 5> countsAndChunks{};
  };
  struct PointToPoint {
    uint64_t send, receive, sendBytes, receiveBytes;
    uint32_t sendPeer, receivePeer;
  };

  PeerState* state = nullptr;
  uint64_t channels = 1;
  std::array<uint64_t, 2> storage{};
  uint32_t flags = 0;
  uint32_t workOffset = 48;
  uint64_t items = 1;
  union {
    Collective collective{};
    PointToPoint pointToPoint;
  };
};
constexpr uint32_t kIsCollective = 1 << 15;

}  // namespace gpurr::test
