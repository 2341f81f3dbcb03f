#include "recorder/preload/peers/nccl_work.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline recorder {
namespace {

using Kind = Exchange::Kind;

constexpr std::string_view kPrefix = "ncclDevKernel_";

// The arguments start with this. One batch for each channel follows, and then those that they lead on to.
struct Header {
  DeviceAddress state;
  uint64_t channels;
  uint8_t storage;  // zero if the work is in the arguments too
  uint32_t offsetMask;
  DeviceAddress work;
};

struct Batch {
  enum class Type : uint8_t { pointToPoint, collective, registeredCollective };
  uint32_t flags;
  uint32_t firstOffset;
  uint64_t items;  // a bit for each
  uint32_t distanceToNext() const { return flags & 0x3fff; }
  Type type() const { return static_cast<Type>(flags >> 15 & 3); }
  uint32_t function() const { return flags >> 17; }
};

struct PointToPoint {
  DeviceAddress send, receive;
  uint64_t sendBytes, receiveBytes;
  uint32_t sendPeer, receivePeer;
  uint64_t rest;
};

// Offsets in a collective's description, which starts with its first and last channel and has its root at 4.
struct Layout {
  size_t receive, send, counts, size;
};
constexpr std::array kLayouts = {Layout{24, 32, 80, 128}, Layout{8, 16, 56, 96}, Layout{8, 16, 24, 64}};
constexpr size_t kRegisteredPointerBytes = 192;

// Of the first channel, of each in between, and of the last. Without chunks, `first` is the whole.
struct Counts {
  uint64_t first, between, last, chunks;
};

Error unknownLayout() { return unavailable("its arguments are not laid out as in NCCL 2.22 to 2.30"); }

template <class T>
T valueIn(ByteView bytes, size_t offset) {
  if (offset + sizeof(T) > bytes.size()) throw unknownLayout();
  return loadUnaligned<T>(&bytes[offset]);
}

class WorkReader {
 public:
  WorkReader(const NcclLaunch& launch, const Layout& layout)
      : launch_(launch), layout_(layout), header_(valueIn<Header>(launch.arguments, 0)) {}

  Exchange read() && {
    const std::vector<Batch> all = batches();
    const bool isUniform =
        std::ranges::all_of(all, [&](Batch one) { return one.function() == all.front().function(); });
    // The kernel is named after only one of a group's calls.
    const std::vector<std::string_view> words = split(launch_.symbol.substr(launch_.symbol.find(kPrefix)), '_');
    if (isUniform && words.size() > 3) named_ = ncclCallNamed(words[1], words[3]);

    std::set<uint64_t> seen;  // channels share their work
    for (const Batch& batch : all) {
      for (uint64_t items = batch.items; items != 0; items &= items - 1) {
        const uint64_t offset = batch.firstOffset + std::countr_zero(items) * sizeOf(batch.type());
        if (!seen.insert(offset).second) continue;
        if (batch.type() == Batch::Type::pointToPoint) {
          addPointToPoint(valueIn<PointToPoint>(workAt(offset, sizeof(PointToPoint)), 0));
        } else {
          addCollective(workAt(offset, layout_.size));
        }
      }
    }
    if (kinds_.empty()) throw unknownLayout();
    exchange_.kind = kinds_.size() == 1 ? *kinds_.begin() : Kind::other;
    return std::move(exchange_);
  }

 private:
  std::vector<Batch> batches() const {
    std::vector<Batch> all;
    for (size_t count = std::popcount(header_.channels); all.size() < count;) {
      all.push_back(valueIn<Batch>(launch_.arguments, sizeof(Header) + all.size() * sizeof(Batch)));
      count = std::max(count, all.size() + all.back().distanceToNext());
    }
    return all;
  }

  size_t sizeOf(Batch::Type type) const {
    switch (type) {
      case Batch::Type::pointToPoint: return sizeof(PointToPoint);
      case Batch::Type::collective: return layout_.size;
      case Batch::Type::registeredCollective: return layout_.size + kRegisteredPointerBytes;
    }
    throw unavailable("it broadcasts from several roots at once, which NCCL_ALLGATHERV_ENABLE=0 turns off");
  }

  Bytes workAt(uint64_t offset, size_t size) const {
    Bytes work(size);
    if (header_.storage == 0) {
      if (offset + size > launch_.arguments.size()) throw unknownLayout();
      std::ranges::copy(launch_.arguments.subspan(offset, size), work.begin());
      return work;
    }
    // The work is in a ring, and may wrap.
    const uint64_t start = offset & header_.offsetMask;
    const size_t beforeEnd = std::min<uint64_t>(size, uint64_t{header_.offsetMask} + 1 - start);
    launch_.read(header_.work + start, std::span(work).first(beforeEnd));
    if (beforeEnd < size) launch_.read(header_.work, std::span(work).subspan(beforeEnd));
    return work;
  }

  void add(std::vector<Exchange::Buffer>& buffers, const Exchange::Buffer& buffer) const {
    if (buffer.range.size == 0) return;
    if (!launch_.isAllocated(buffer.range)) throw unknownLayout();
    buffers.push_back(buffer);
  }

  void addPointToPoint(const PointToPoint& work) {
    kinds_.insert(Kind::sendReceive);
    add(exchange_.inputs, {{work.send, work.sendBytes}, work.sendPeer});
    add(exchange_.outputs, {{work.receive, work.receiveBytes}, work.receivePeer});
  }

  void addCollective(ByteView work) {
    const auto counts = valueIn<Counts>(work, layout_.counts);
    const uint64_t channelsBetween = std::max(0, valueIn<uint8_t>(work, 1) - valueIn<uint8_t>(work, 0) - 1);
    const uint64_t count = counts.first + (counts.chunks != 0 ? counts.between * channelsBetween + counts.last : 0);
    if (count == 0 || count >= uint64_t{1} << 40) throw unknownLayout();
    const std::optional<NcclCall> call = named_ ? named_ : launch_.callWith(count);
    if (!call) throw unavailable("it runs a group of unlike calls, whose types only NCCL 2.28 and later tell");
    kinds_.insert(call->kind);

    const uint64_t bytes = count * call->elementBytes;
    const uint64_t ofAllRanks = bytes * launch_.communicator.size;
    const bool isRoot = valueIn<uint32_t>(work, 4) == launch_.communicator.rank;
    if (call->kind != Kind::broadcast || isRoot) {
      add(exchange_.inputs,
          {{valueIn<DeviceAddress>(work, layout_.send), call->kind == Kind::reduceScatter ? ofAllRanks : bytes}});
    }
    if (call->kind != Kind::reduce || isRoot) {
      add(exchange_.outputs,
          {{valueIn<DeviceAddress>(work, layout_.receive), call->kind == Kind::allGather ? ofAllRanks : bytes}});
    }
  }

  const NcclLaunch& launch_;
  const Layout& layout_;
  Header header_;
  std::optional<NcclCall> named_;
  Exchange exchange_{.communicator = launch_.communicator};
  std::set<Kind> kinds_;
};

}  // namespace

bool isNcclKernel(std::string_view symbol) { return symbol.find(kPrefix) != symbol.npos; }
bool isNcclSendReceive(std::string_view symbol) { return symbol.find("ncclDevKernel_SendRecv") != symbol.npos; }
DeviceAddress ncclStateIn(ByteView arguments) { return valueIn<Header>(arguments, 0).state; }

std::optional<NcclCall> ncclCallNamed(std::string_view function, std::string_view type) {
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, Kind>>({{"AllReduce", Kind::allReduce},
                                                                            {"AllGather", Kind::allGather},
                                                                            {"ReduceScatter", Kind::reduceScatter},
                                                                            {"Broadcast", Kind::broadcast},
                                                                            {"Reduce", Kind::reduce}});
  const auto* named = std::ranges::find(kKinds, function, &std::pair<std::string_view, Kind>::first);
  if (named == kKinds.end()) return std::nullopt;
  // A type's first number is its bits. The kernels that move plain bytes have none in their names.
  const size_t digits = type.starts_with("LL") ? type.npos : type.find_first_of("0123456789");
  const std::string_view number = digits != type.npos ? type.substr(digits) : "8";
  const uint64_t bits = parseUnsigned(number.substr(0, number.find_first_not_of("0123456789"))).value_or(0);
  if (bits < 8 || bits > 64) return std::nullopt;
  return NcclCall{named->second, static_cast<uint32_t>(bits / 8)};
}

// Nothing says which version launched it. In a wrong layout the buffers do not lie in the program's memory.
Exchange readNcclWork(const NcclLaunch& launch) {
  std::optional<Error> reason;
  for (const Layout& layout : kLayouts) {
    try {
      return WorkReader(launch, layout).read();
    } catch (const Error& error) {
      if (!reason || reason->message() == unknownLayout().message()) reason = error;
    }
  }
  throw Error(reason.value());
}

}  // namespace gpurr::inline recorder
