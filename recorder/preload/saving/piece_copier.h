// Gets pieces of one context's memory to the collector, and knows by their checksums which it holds already.
// The context must be current in every call. The program may be writing to the pieces, but must not free them.
#pragma once

#include <deque>
#include <unordered_map>

#include "driver/builtin_kernels.h"
#include "recorder/channel/transit.h"
#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {

struct LivePiece {
  Serial allocation{};
  AddressRange range;

  bool follows(const LivePiece& other) const {
    return allocation == other.allocation && range.start == other.range.end();
  }
};

// Names the bytes of a piece, wherever they are.
struct Fingerprint {
  uint64_t checksum = 0;
  uint64_t size = 0;

  bool operator==(const Fingerprint&) const = default;
  struct Hash {
    size_t operator()(const Fingerprint& print) const noexcept { return print.checksum; }
  };
};

class PieceCopier : Immovable {
 public:
  static constexpr size_t kMostChecksums = 16384;
  // The program's own copies wait behind these, for 160 us on PCIe 5.
  static constexpr uint32_t kMostCopies = 8;

  explicit PieceCopier(Process& process);
  ~PieceCopier();

  // Pinning memory keeps other threads out of the driver, so it is done in parts. Returns false once all is pinned.
  bool pinMore();

  std::span<const uint64_t> checksum(std::span<const LivePiece> pieces);

  // Copies the first few, and returns how many. That is none while the collector is behind.
  size_t copySome(std::span<const LivePiece> pieces);
  // Whether the collector has all that was copied.
  bool isSettled();

  // The collector's name for these bytes, if it holds them. That keeps them from the next dropUnused().
  Serial use(const Fingerprint& print);
  // Lets the collector forget what was not asked for since the last time.
  void dropUnused();
  void drop(std::span<const Fingerprint> prints);
  void dropAll();

 private:
  struct Held {
    Serial piece{};
    bool isUsed = false;
  };

  void handOverCopied();
  void takeReceipts();
  void await(Nanoseconds expected) const;
  void sendDropped();

  Process& process_;
  const Driver& driver_;
  Owned<CUstream> stream_;
  Owned<DeviceAddress> sumsOnGpu_;
  Owned<std::span<uint64_t>> sums_;
  Owned<std::span<AddressRange>> ranges_;
  BuiltinKernels kernels_;
  Serial transitSerial_ = nextSerial();
  Transit transit_;
  std::vector<Owned<DeviceAddress>> pinned_;

  // Cells are copied into, then handed over, then confirmed.
  std::deque<Transit::Label> unconfirmed_;
  uint64_t confirmed_ = 0;
  uint64_t handedOver_ = 0;
  uint64_t refusalsMatterFrom_ = 0;  // earlier ones belong to an attempt that has failed already
  std::unordered_map<Fingerprint, Held, Fingerprint::Hash> held_;
  std::vector<Serial> dropped_;
};

}  // namespace gpurr::inline recorder
