#include "gpu/exchange.h"

#include <algorithm>
#include <array>

namespace gpurr::inline gpu {
namespace {

// NCCL; vLLM and SGLang; PyTorch's symmetric memory; TensorRT-LLM and FlashInfer.
constexpr auto kCollectives = std::to_array<std::string_view>(
    {"ncclDevKernel", "ncclKernel", "ncclSymDevKernel", "ncclSymkDevKernel", "cross_device_reduce_",
     "one_shot_all_reduce_kernel", "two_shot_all_reduce_kernel", "multimem_all_reduce_kernel",
     "multimem_all_gather_kernel", "oneShotAllReduceKernel", "twoShotAllReduceKernel", "allreduce_fusion_kernel"});
constexpr auto kOneSided =
    std::to_array<std::string_view>({"nvshmem", "deep_ep", "put_signal_kernel", "wait_signal_kernel"});

bool hasAny(std::string_view symbol, std::span<const std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) { return symbol.find(mark) != symbol.npos; });
}

uint64_t bytesIn(const std::vector<Exchange::Buffer>& buffers) {
  uint64_t bytes = 0;
  for (const Exchange::Buffer& buffer : buffers) bytes += buffer.range.size;
  return bytes;
}

}  // namespace

uint64_t Exchange::inputBytes() const { return bytesIn(inputs); }
uint64_t Exchange::outputBytes() const { return bytesIn(outputs); }

std::string_view nameOf(Exchange::Kind kind) {
  return std::array{"other", "all-reduce", "all-gather", "reduce-scatter", "broadcast", "reduce", "send-receive"}.at(
      number(kind));
}

bool isKnownToWaitForPeers(std::string_view symbol) { return hasAny(symbol, kCollectives) || isOneSided(symbol); }
bool isOneSided(std::string_view symbol) { return hasAny(symbol, kOneSided); }

}  // namespace gpurr::inline gpu
