// Reading what one of NCCL's kernels will exchange from its arguments.

#include "recorder/preload/peers/nccl_work.h"

#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

using Kind = Exchange::Kind;
using Buffers = std::vector<Exchange::Buffer>;

constexpr DeviceAddress kSend{0x7f00'0000'0000};
constexpr DeviceAddress kReceive{0x7f00'0010'0000};
constexpr DeviceAddress kRing{0x7f00'0100'0000};

struct Layout {
  size_t receive, counts, size;
};
constexpr Layout kUsual{8, 56, 96};

void place(Bytes& bytes, size_t offset, const auto& value) { std::ranges::copy(bytesOf(value), &bytes.at(offset)); }

// 100 + 2 * 50 + 7 elements on four channels, with rank 1 as the root.
Bytes collective(const Layout& layout, uint64_t first = 100) {
  Bytes work(layout.size);
  place(work, 0, std::array<uint32_t, 2>{3 << 8, 1});
  place(work, layout.receive, std::array{kReceive, kSend});
  place(work, layout.counts, std::array<uint64_t, 4>{first, 50, 7, 1});
  return work;
}

// A batch for each piece of work, all on one channel, and each with another function.
Bytes argumentsFor(const std::vector<Bytes>& works) {
  Bytes arguments(32 + 16 * works.size());
  place(arguments, 8, uint64_t{1});
  for (uint32_t index = 0; index < works.size(); ++index) {
    const uint32_t flags = (index + 1 < works.size() ? 1 : 0) | 1 << 15 | index << 17;
    place(arguments, 32 + 16 * index, std::array<uint32_t, 4>{flags, static_cast<uint32_t>(arguments.size()), 1, 0});
    arguments.insert(arguments.end(), works[index].begin(), works[index].end());
  }
  return arguments;
}

NcclLaunch launchOf(std::string_view symbol, ByteView arguments, uint32_t rank = 0) {
  return {symbol,
          arguments,
          {0, rank, 4},
          {},
          [](const AddressRange& range) { return AddressRange{kSend, 2 * kMiB}.contains(range); },
          [](uint64_t /*count*/) { return std::nullopt; }};
}

TEST_CASE("NCCL's buffers are found in each layout of its arguments") {
  const Layout layout = GENERATE(Layout{8, 24, 64}, kUsual, Layout{24, 80, 128});
  const Bytes arguments = argumentsFor({collective(layout)});
  const auto check = [&](std::string_view symbol, uint32_t rank, Kind kind, uint64_t sent, uint64_t received) {
    const Exchange exchange = readNcclWork(launchOf(symbol, arguments, rank));
    CHECK(exchange.kind == kind);
    CHECK(exchange.inputs == (sent > 0 ? Buffers{{{kSend, sent}}} : Buffers()));
    CHECK(exchange.outputs == (received > 0 ? Buffers{{{kReceive, received}}} : Buffers()));
  };
  check("_Z41ncclDevKernel_AllReduce_Sum_bf16_RING_LL24ncclDevKernelArgsStorageILm4096EE", 0, Kind::allReduce, 414,
        414);
  check("_Z31ncclDevKernel_AllGather_RING_LL24ncclDevKernelArgsStorageILm4096EE", 0, Kind::allGather, 207, 828);
  check("ncclDevKernel_ReduceScatter_Sum_f8e4m3_RING_LL", 0, Kind::reduceScatter, 828, 207);
  check("ncclDevKernel_Broadcast_RING_LL", 0, Kind::broadcast, 0, 207);
  check("ncclDevKernel_Broadcast_RING_LL", 1, Kind::broadcast, 207, 207);
  check("ncclDevKernel_Reduce_Sum_f64_RING_LL", 0, Kind::reduce, 1656, 0);
}

TEST_CASE("NCCL's work is followed round the end of its ring") {
  const Bytes work = collective(kUsual);
  Bytes ring(256);
  std::ranges::copy(std::span(work).first(32), ring.end() - 32);
  std::ranges::copy(std::span(work).subspan(32), ring.begin());
  Bytes arguments = argumentsFor({Bytes()});
  place(arguments, 16, std::array<uint32_t, 2>{1, 255});
  place(arguments, 24, kRing);
  place(arguments, 36, uint32_t{1024 - 32});
  NcclLaunch launch = launchOf("ncclDevKernel_AllReduce_Sum_f32_RING_LL", arguments);
  launch.read = [&](DeviceAddress address, MutableBytes bytes) {
    std::ranges::copy(std::span(ring).subspan(address - kRing, bytes.size()), bytes.begin());
  };
  CHECK(readNcclWork(launch).outputs == Buffers{{{kReceive, 828}}});
}

TEST_CASE("a group of unlike NCCL calls takes its types from the calls, or is refused") {
  const Bytes arguments = argumentsFor({collective(kUsual), collective(kUsual, 200)});
  NcclLaunch launch = launchOf("ncclDevKernel_AllReduce_Sum_f32_RING_LL", arguments);
  CHECK_THROWS_WITH(readNcclWork(launch), has("unlike calls"));
  launch.callWith = [](uint64_t count) {
    return ncclCallNamed("AllReduce", count == 207 ? "ncclFloat16" : "ncclInt64");
  };
  CHECK(readNcclWork(launch).outputBytes() == 207 * 2 + 307 * 8);
}

TEST_CASE("arguments that are not NCCL's are refused") {
  Bytes arguments = argumentsFor({collective(kUsual, uint64_t{1} << 30)});
  for (; !arguments.empty(); arguments.pop_back())
    CHECK_THROWS_WITH(readNcclWork(launchOf("ncclDevKernel_AllReduce_Sum_f32_RING_LL", arguments)),
                      has("not laid out"));
}

}  // namespace
}  // namespace gpurr::test
