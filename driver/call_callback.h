// The same subscription can tell of a program's calls, as they begin and end. That gives the stream of a QMD.
#pragma once

#include <array>

#include "driver/driver.h"

namespace gpurr::inline driver::call_callback {

constexpr int kDomain = 6;

// As CUPTI numbers them. Each is followed by its twin for the per-thread default stream, except the first.
constexpr int kLaunchKernel = 307;
constexpr int kLaunchKernelPerThread = 442;
constexpr int kLaunchCooperativeKernel = 477;
constexpr int kGraphLaunch = 514;
constexpr int kGraphUpload = 580;
constexpr int kLaunchKernelEx = 652;
inline constexpr std::array kPlainCalls = {kLaunchKernel, kLaunchCooperativeKernel, kGraphLaunch, kGraphUpload,
                                           kLaunchKernelEx};
inline constexpr std::array kPerThreadCalls = {kLaunchKernelPerThread, kLaunchCooperativeKernel + 1, kGraphLaunch + 1,
                                               kGraphUpload + 1, kLaunchKernelEx + 1};

struct Arguments {
  uint32_t size = sizeof(Arguments);
  std::array<const void*, 6> before{};
  const void* parameters = nullptr;
  std::array<const void*, 2> between{};
  uint32_t id = 0;
  uint32_t isEnd = 0;
};

// How the parameters begin.
struct OfLaunch {
  CUfunction function = nullptr;
  std::array<unsigned, 7> shape{};
  CUstream stream = nullptr;
};
struct OfLaunchEx {
  const CUlaunchConfig* config = nullptr;
};
struct OfGraph {
  CUgraphExec graph = nullptr;
  CUstream stream = nullptr;
};

}  // namespace gpurr::inline driver::call_callback
