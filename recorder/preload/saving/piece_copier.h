// Gets pieces of one context's memory to the collector, and knows by their checksums which it holds already.
// Every call needs the context to be current, and the registry's lock on removals. The program may be writing to the
// pieces.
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
  // A server that waits for each token lets another thread into the driver only every 2 ms or so.
  static constexpr uint32_t kMostCopies = 48;

  explicit PieceCopier(Process& process);
  ~PieceCopier();

  // Pinning memory keeps other threads out of the driver, so it is done in parts. Returns false once all is pinned.
  bool pinMore();

  std::span<const uint64_t> checksum(std::span<const LivePiece> pieces);

  // Starts to copy the first few, and returns how many. That is none while the bus or the collector is behind.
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

  struct Unconfirmed {
    Transit::Label label;
    Serial allocation{};
    Nanoseconds began{};
  };

  // How long the oldest copy that is under way has taken. Throws if it will never end.
  Nanoseconds backlog() const;
  // Of one allocation, or of all.
  void awaitCopies(std::optional<Serial> allocation) const noexcept;
  void takeReceipts();
  // Throws if the stream's work has failed, or is not worth waiting for any longer.
  bool isIdle(Nanoseconds waited) const;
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
  Owned<DeviceAddress> arrivals_;
  std::vector<Owned<DeviceAddress>> pinned_;
  Owned<MemoryRegistry::Reader> reader_;

  std::deque<Unconfirmed> unconfirmed_;
  uint64_t confirmed_ = 0;
  uint64_t refusalsMatterFrom_ = 0;  // earlier ones belong to an attempt that has failed already
  std::unordered_map<Fingerprint, Held, Fingerprint::Hash> held_;
  std::vector<Serial> dropped_;
};

}  // namespace gpurr::inline recorder
