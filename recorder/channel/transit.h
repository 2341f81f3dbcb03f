// Shared memory through which the GPU's memory reaches the collector at the speed of the bus. The GPU copies pieces
// into a ring of cells, and any number of the collector's threads take them out.
#pragma once

#include <atomic>
#include <optional>

#include "recorder/channel/messages.h"
#include "support/mapping.h"

namespace gpurr::inline recorder {

class Transit : Immovable {
 public:
  static constexpr uint32_t kCells = 192;
  static constexpr uint64_t kCellBytes = message::Piece::kBytes;

  struct Label {
    message::Serial piece{};
    uint32_t size = 0;
    bool isAligned = false;  // on the GPU, where that bears on its checksum
  };
  struct Receipt {
    uint64_t checksum = 0;
    bool isKept = false;  // otherwise the collector had no room, and has said so
  };

  // For the collector, which passes it on to the program.
  static File makeFile();
  explicit Transit(const File& file);

  // Positions count the cells that were ever used.
  MutableBytes cells(uint64_t position, uint32_t count = 1) const;

  // The program hands cells over in order, as soon as it has asked for their copies. It fills one again only once it
  // has its receipt.
  void handOver(uint64_t position, const Label& label) const;
  std::optional<Receipt> receiptFor(uint64_t position) const;

  // The GPU writes here, in four bytes, how many cells it has filled. So nobody has to ask the driver, which a call of
  // the program's may keep locked for a whole step.
  MutableBytes arrivals() const { return arrivals_.bytes(); }
  bool hasArrived(uint64_t position) const;

  // Waits for the next cell to arrive. Gives nothing after close().
  struct Delivery {
    uint64_t position = 0;
    Label label;
    ByteView bytes;
  };
  std::optional<Delivery> take();
  void confirm(uint64_t position, const Receipt& receipt) const;
  void close();

 private:
  struct Control;
  Control& control() const;

  Mapping control_;
  Mapping arrivals_;
  Mapping cells_;
  std::atomic<uint64_t> taken_ = 0;
  std::atomic<bool> isClosed_ = false;
};

}  // namespace gpurr::inline recorder
