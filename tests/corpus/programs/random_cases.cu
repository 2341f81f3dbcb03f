// Prints where and when the blocks of random spinning kernels ran, in several streams and under masks.
// Usage: corpus-random-cases SEED CASES. Each line is one repeat of a case; tests/data/README.md describes it.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <random>
#include <span>
#include <string>

#include "gpurr/mask.h"
#include "native.h"

namespace corpus {

constexpr int kRepeats = 3;
constexpr unsigned kUrgentStream = 3;
constexpr unsigned kMostBlocks = 620;
constexpr unsigned kMostLaunches = 4;
constexpr unsigned kMostShared = 100'000;

struct Block {
  uint64_t sm, start, end;
};

struct Launch {
  unsigned stream, blocks, threads, shared, cluster, nanoseconds, firstTpc, endTpc;
  int64_t issued = 0;
};

__device__ uint64_t now() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void spin(Block* blocks, unsigned nanoseconds) {
  const uint64_t start = now();
  while (now() - start < nanoseconds) continue;
  unsigned sm = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) blocks[blockIdx.x] = {sm, start, now()};
}

void check(gpurr_mask_status status) {
  if (status == GPURR_MASK_OK) return;
  std::cerr << "error: " << gpurr_mask_last_error() << '\n';
  std::exit(EXIT_FAILURE);
}

std::vector<Launch> randomCase(std::mt19937& random, unsigned tpcs) {
  const auto below = [&](size_t limit) { return static_cast<unsigned>(random() % limit); };
  const auto oneOf = [&](const std::vector<unsigned>& values) { return values[below(values.size())]; };
  std::vector<Launch> launches(2 + below(kMostLaunches - 1));
  for (Launch& launch : launches) {
    const bool isMasked = below(3) > 0;
    const unsigned first = isMasked ? below(tpcs * 3 / 5) : 0;
    launch = {below(kUrgentStream + 1),
              20 + 2 * below(kMostBlocks / 2 - 10),
              oneOf({64, 128, 256, 512, 1024}),
              oneOf({0, 0, 0, 20'000, 48'000, kMostShared}),
              oneOf({1, 1, 1, 1, 2}),
              oneOf({100'000, 150'000, 200'000, 300'000}),
              first,
              isMasked ? std::min(tpcs, first + 10 + below(50)) : tpcs};
  }
  if (launches[0].stream == launches[1].stream) launches[1].stream ^= 1;
  return launches;
}

void issue(Launch& launch, Block* blocks, cudaStream_t stream) {
  gpurr_tpc_set allowed{};
  for (unsigned tpc = launch.firstTpc; tpc < launch.endTpc; ++tpc) allowed.words[tpc / 64] |= uint64_t{1} << tpc % 64;
  check(gpurr_mask_set_next(&allowed));
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {launch.cluster, 1, 1};
  const cudaLaunchConfig_t config{launch.blocks, launch.threads, launch.shared,
                                  stream,        &cluster,       launch.cluster > 1 ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, spin, blocks, launch.nanoseconds));
  launch.issued = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void printList(const char* key, size_t count, const auto& valueAt) {
  std::cout << ",\"" << key << "\":[";
  for (size_t index = 0; index < count; ++index) std::cout << (index > 0 ? "," : "") << valueAt(index);
  std::cout << ']';
}

void print(const std::vector<Launch>& launches, std::span<const Block> blocks) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(spin)));
  const uint64_t zero = std::ranges::min(blocks, {}, &Block::start).start;
  for (const Launch& launch : launches) {
    std::cout << (&launch == launches.data() ? "" : ",") << "{\"stream\":" << launch.stream
              << ",\"high_priority\":" << std::boolalpha << (launch.stream == kUrgentStream)
              << ",\"blocks\":" << launch.blocks << ",\"threads\":" << launch.threads
              << ",\"registers\":" << attributes.numRegs << ",\"dynamic_shared\":" << launch.shared
              << ",\"cluster\":" << launch.cluster << ",\"block_ns\":" << launch.nanoseconds
              << ",\"issue_ns\":" << launch.issued - launches.front().issued;
    const size_t firstSm = size_t{2} * launch.firstTpc;
    printList("allowed_sms", size_t{2} * launch.endTpc - firstSm, [&](size_t index) { return firstSm + index; });
    printList("sm", launch.blocks, [&](size_t index) { return blocks[index].sm; });
    printList("start_ns", launch.blocks, [&](size_t index) { return blocks[index].start - zero; });
    printList("end_ns", launch.blocks, [&](size_t index) { return blocks[index].end - zero; });
    std::cout << '}';
    blocks = blocks.subspan(launch.blocks);
  }
}

void runCases(unsigned seed, int cases) {
  Block* onGpu = uploaded(std::vector<Block>(size_t{kMostLaunches} * kMostBlocks));
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(spin), cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kMostShared));
  const std::vector<cudaStream_t> streams = {createStream(), createStream(), createStream(), createStream(-5)};
  uint32_t tpcs = 0;
  check(gpurr_mask_tpc_count(0, &tpcs));
  std::mt19937 random(seed);
  for (int index = 0; index < cases; ++index) {
    std::vector<Launch> launches = randomCase(random, tpcs);
    for (int repeat = -1; repeat < kRepeats; ++repeat) {
      size_t count = 0;
      for (Launch& launch : launches) {
        issue(launch, onGpu + count, streams[launch.stream]);
        count += launch.blocks;
      }
      check(cudaDeviceSynchronize());
      if (repeat < 0) continue;  // it only warms up
      std::vector<Block> blocks(count);
      check(cudaMemcpy(blocks.data(), onGpu, count * sizeof(Block), cudaMemcpyDeviceToHost));
      std::cout << R"({"case":"random/)" << seed << '/' << index << R"(","repeat":)" << repeat << R"(,"launches":[)";
      print(launches, blocks);
      std::cout << "]}\n";
    }
  }
}

}  // namespace corpus

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "usage: corpus-random-cases SEED CASES\n";
    return 2;
  }
  corpus::runCases(static_cast<unsigned>(std::atoi(words[1])), std::atoi(words[2]));
}
