#include "recorder/channel/transit.h"

#include <semaphore.h>

#include <thread>

namespace gpurr::inline recorder {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kControlBytes = 64 * kKiB;
constexpr uint64_t kArrivalsBytes = 64 * kKiB;  // a page of any size

}  // namespace

struct Transit::Control {
  struct alignas(64) Cell {
    Label label;
    Receipt receipt;
    std::atomic<uint64_t> handedOver = 0;  // these two are the position plus one
    std::atomic<uint64_t> confirmed = 0;
  };
  sem_t waiting;
  std::array<Cell, kCells> cells;
};

File Transit::makeFile() {
  static_assert(sizeof(Control) <= kControlBytes);
  File file = File::inMemory("gpurr-transit", kControlBytes + kArrivalsBytes + kCells * kCellBytes);
  const Mapping control = Mapping::shared(file, 0, kControlBytes);
  sem_init(&(new (control.data()) Control)->waiting, /*pshared=*/1, 0);
  return file;
}

Transit::Transit(const File& file)
    : control_(Mapping::shared(file, 0, kControlBytes)),
      arrivals_(Mapping::shared(file, kControlBytes, kArrivalsBytes)),
      cells_(Mapping::shared(file, kControlBytes + kArrivalsBytes, kCells * kCellBytes)) {}

Transit::Control& Transit::control() const { return *reinterpret_cast<Control*>(control_.data()); }

MutableBytes Transit::cells(uint64_t position, uint32_t count) const {
  return cells_.bytes().subspan(position % kCells * kCellBytes, count * kCellBytes);
}

void Transit::handOver(uint64_t position, const Label& label) const {
  Control::Cell& cell = control().cells[position % kCells];
  cell.label = label;
  cell.handedOver = position + 1;
  sem_post(&control().waiting);
}

std::optional<Transit::Receipt> Transit::receiptFor(uint64_t position) const {
  const Control::Cell& cell = control().cells[position % kCells];
  return cell.confirmed == position + 1 ? std::optional(cell.receipt) : std::nullopt;
}

bool Transit::hasArrived(uint64_t position) const {
  const uint32_t filled = std::atomic_ref(*reinterpret_cast<uint32_t*>(arrivals_.data())).load();
  return static_cast<int32_t>(filled - static_cast<uint32_t>(position)) > 0;
}

std::optional<Transit::Delivery> Transit::take() {
  while (!isClosed_ && sem_wait(&control().waiting) != 0) continue;
  if (isClosed_) {
    sem_post(&control().waiting);  // for the next thread that waits
    return std::nullopt;
  }
  const uint64_t position = taken_++;
  const Control::Cell& cell = control().cells[position % kCells];
  if (cell.handedOver != position + 1) return std::nullopt;  // the program has overwritten this memory
  // After a fault it never comes.
  for (uint64_t looks = 0; !hasArrived(position); std::this_thread::sleep_for(++looks < 1000 ? 50us : 10ms)) {
    if (isClosed_) return std::nullopt;
  }
  const Label label = cell.label;
  return Delivery{position, label, cells(position).first(std::min<uint64_t>(label.size, kCellBytes))};
}

void Transit::confirm(uint64_t position, const Receipt& receipt) const {
  Control::Cell& cell = control().cells[position % kCells];
  cell.receipt = receipt;
  cell.confirmed = position + 1;
}

void Transit::close() {
  isClosed_ = true;
  sem_post(&control().waiting);
}

}  // namespace gpurr::inline recorder
